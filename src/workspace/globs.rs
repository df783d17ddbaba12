//! Globs matched one folder at a time, so that a walk enters only what can match and tests only a file's name.

use std::path::{Path, PathBuf};

use bstr::ByteVec;

use super::{needs::Needs, wild::Wild};
use crate::paths;

/// One glob with no braces.
#[derive(Clone)]
pub struct Glob {
    /// Its literal start, which is all of it when there are no steps.
    pub start: PathBuf,
    pub steps: Vec<Step>,
    /// It begins with `**`, so it applies wherever the search is.
    floats: bool,
}

#[derive(Clone)]
pub enum Step {
    /// `**`: any number of folders. Never last.
    Deep,
    Name(Wild),
}

impl Glob {
    /// A glob with no slash matches at any depth; one with a slash is anchored at `base`. The error says what is wrong.
    pub fn parse(text: &str, base: &Path) -> Result<Self, String> {
        let body = text.trim_end_matches('/');
        let anywhere = !body.contains('/') && !["", ".", "..", "~"].contains(&body);
        let mut start =
            String::from(if text.starts_with("//") { "//" } else { &text[..usize::from(text.starts_with('/'))] });
        let mut steps = if anywhere { vec![Step::Deep] } else { Vec::new() };
        let inside = text.ends_with('/').then_some("**");
        for segment in body.split('/').chain(inside).filter(|segment| !segment.is_empty() && *segment != ".") {
            let wild = Wild::glob(segment)?;
            match wild.literal() {
                Some(name) if steps.is_empty() => start += &format!("{name}/"),
                Some("..") => return Err(".. may only come before the first wildcard".into()),
                _ if segment != "**" => steps.push(Step::Name(wild)),
                _ if matches!(steps.last(), Some(Step::Deep)) => {}
                _ => steps.push(Step::Deep),
            }
        }
        if matches!(steps.last(), Some(Step::Deep)) {
            steps.push(Step::Name(Wild::glob("*")?));
        }
        let floats = start.is_empty() && matches!(steps.first(), Some(Step::Deep));
        Ok(Self { start: paths::resolve(base, &start), steps, floats })
    }

    pub fn everything_in(folder: PathBuf) -> Self {
        let any = Wild::rule("*");
        Self { start: folder, steps: vec![Step::Deep, Step::Name(any)], floats: false }
    }

    pub fn last(&self) -> Option<&Wild> {
        if let Step::Name(wild) = self.steps.last()? { Some(wild) } else { None }
    }
}

/// Several sets of globs. A file must match one glob of each set, and none of the exclusions.
#[derive(Default)]
pub struct Globs {
    nodes: Vec<Node>,
    /// A bit for each set.
    sets: u8,
}

struct Node {
    step: Step,
    last: bool,
    /// The bit of its set, or zero for an exclusion.
    set: u8,
}

/// The nodes that the next name is tested against.
pub type Position = Vec<u32>;

impl Globs {
    /// Also gives the position inside `folder`, unless nothing there can match.
    pub fn new(sets: &[&[Glob]], exclusions: &[Glob], folder: &Path) -> (Self, Option<Position>) {
        let mut globs = Self::default();
        let mut firsts = Vec::new();
        let bits = (0..sets.len()).map(|index| 1 << index).zip(sets.iter().copied());
        for (set, members) in bits.chain([(0, exclusions)]) {
            globs.sets |= set;
            for glob in members {
                let start = if glob.floats && !folder.starts_with(&glob.start) { folder } else { &glob.start };
                let names = start.iter().map(|name| Step::Name(Wild::Exact(Vec::from_os_str_lossy(name).into())));
                firsts.push(globs.nodes.len());
                globs.nodes.extend(names.chain(glob.steps.iter().cloned()).map(|step| Node { step, last: false, set }));
                globs.nodes.last_mut().expect("a start is absolute").last = true;
            }
        }
        let mut top = Position::new();
        firsts.into_iter().for_each(|first| globs.reach(first, &mut top));
        let position =
            folder.iter().try_fold(top, |position, name| globs.enter(&position, &Vec::from_os_str_lossy(name)));
        (globs, position)
    }

    fn reach(&self, node: usize, position: &mut Position) {
        // Nodes are reached in order, so a repeat can only be among the last two.
        let deep = matches!(self.nodes[node].step, Step::Deep);
        for node in (node..=node + usize::from(deep)).map(|node| node as u32) {
            if position.last().is_none_or(|&last| last < node) {
                position.push(node);
            }
        }
    }

    /// The position inside the folder `name`, unless nothing there can match.
    pub fn enter(&self, position: &Position, name: &[u8]) -> Option<Position> {
        let mut next = Position::with_capacity(position.len());
        let mut alive = 0;
        for &index in position {
            let node = &self.nodes[index as usize];
            match &node.step {
                Step::Deep => self.reach(index as usize, &mut next),
                Step::Name(wild) if node.last && node.set == 0 && wild.matches(name) => return None,
                Step::Name(wild) if !node.last && wild.matches(name) => self.reach(index as usize + 1, &mut next),
                Step::Name(_) => continue,
            }
            alive |= node.set;
        }
        (alive == self.sets).then_some(next)
    }

    /// What the name of every file that matches holds.
    pub fn needs(&self) -> Needs {
        let of_set = |set| {
            let lasts = self.nodes.iter().filter(move |node| node.last && node.set == set);
            Needs::any(
                lasts.map(|node| if let Step::Name(wild) = &node.step { wild.needs() } else { Needs::default() }),
            )
        };
        Needs::all((0..self.sets.count_ones()).map(|set| of_set(1 << set)))
    }

    /// Tests the names of the files at `position`.
    pub fn selector<'a>(&'a self, position: &Position) -> impl Fn(&[u8]) -> bool + 'a {
        let nodes = position.iter().map(|&index| &self.nodes[index as usize]);
        let lasts = nodes.filter_map(|node| match &node.step {
            Step::Name(wild) if node.last => Some((wild, node.set)),
            _ => None,
        });
        let lasts: Vec<_> = lasts.collect();
        move |name| {
            let mut matching = lasts.iter().filter(|(wild, _)| wild.matches(name));
            matching.try_fold(0, |sets, &(_, set)| (set != 0).then_some(sets | set)) == Some(self.sets)
        }
    }
}
