//! What a file must hold for a pattern to match in it. It may ask too little, never too much.
//!
//! `fn main\(.*(args|argv)` needs the grams of `fn main(`, and those of either word.

use bstr::ByteSlice;
use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use super::grams::{self, Probe, SYMBOL};

/// Past these, checking costs more than it saves.
const MOST_PROBES: usize = 96;
const MOST_CHOICES: usize = 128;
/// How many strings a part of a regex may stand for and still be joined to its neighbours.
const MOST_STRINGS: usize = 16;

/// The default needs nothing, so it rules out no file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    probes: Vec<Probe>,
    /// One alternative of each must hold too.
    choices: Vec<Vec<Needs>>,
}

impl Needs {
    /// This text, in any ASCII case.
    pub fn text(text: &str) -> Self {
        Self::symbols(&symbols(text.as_bytes()))
    }

    fn symbols(symbols: &[u8]) -> Self {
        let ends: Vec<_> = grams::all(symbols).collect();
        // Neighbours overlap and so tend to pass together: spread the first probes over the text.
        let spread = [0, 2, 1].into_iter().flat_map(|phase| ends.iter().rev().skip(phase).step_by(3));
        let grams = spread.filter_map(|[four, _]| *four).chain(ends.iter().filter_map(|[_, three]| *three));
        let probes = grams.flat_map(grams::required).take(MOST_PROBES).flat_map(Probe::all);
        Self::all([Self { probes: probes.collect(), choices: Vec::new() }])
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            part.probes.into_iter().for_each(|probe| add(&mut all.probes, probe, MOST_PROBES));
            part.choices.into_iter().for_each(|choice| add(&mut all.choices, choice, MOST_PROBES));
        }
        all
    }

    /// With no alternatives it needs nothing.
    pub fn any(alternatives: impl IntoIterator<Item = Self>) -> Self {
        let mut choice = Vec::new();
        for alternative in alternatives {
            if alternative.is_nothing() || choice.len() == MOST_CHOICES {
                return Self::default();
            }
            add(&mut choice, alternative, MOST_CHOICES);
        }
        let [first, _, ..] = &choice[..] else { return choice.pop().unwrap_or_default() };
        let mut probes = first.probes.clone();
        probes.retain(|probe| choice.iter().all(|alternative| alternative.probes.contains(probe)));
        choice.iter_mut().for_each(|alternative| alternative.probes.retain(|probe| !probes.contains(probe)));
        Self { probes, choices: if choice.iter().any(Self::is_nothing) { Vec::new() } else { vec![choice] } }
    }

    pub fn regex(hir: &Hir) -> Self {
        Part::of(hir).needs()
    }

    pub fn is_nothing(&self) -> bool {
        self.probes.is_empty() && self.choices.is_empty()
    }

    /// False only if the pattern cannot match in `text`, which should be short.
    pub fn are_met_by(&self, text: &[u8]) -> bool {
        let symbols = symbols(text);
        let with_blurred = |gram| grams::blur(gram).into_iter().flat_map(grams::copies).chain([gram]);
        let grams = grams::all(&symbols).flatten().flatten().flat_map(with_blurred);
        let held: Vec<_> = grams.flat_map(Probe::all).collect();
        self.narrow([1], &|_, probe| held.contains(&probe).into()) == [1]
    }

    /// Those of `lanes` whose filters meet the needs. `passing` gives the lanes of one word that pass a probe.
    pub(super) fn narrow<const N: usize>(
        &self,
        mut lanes: [u64; N],
        passing: &impl Fn(usize, Probe) -> u64,
    ) -> [u64; N] {
        // A list of the words with lanes left, kept without a branch, which would be mispredicted.
        let (mut alive, mut count) = ([0; N], 0);
        for (at, &word) in lanes.iter().enumerate() {
            alive[count] = at;
            count += usize::from(word != 0);
        }
        for &probe in &self.probes {
            if count == 0 {
                return lanes;
            }
            for index in 0..std::mem::take(&mut count) {
                let at = alive[index];
                lanes[at] &= passing(at, probe);
                alive[count] = at;
                count += usize::from(lanes[at] != 0);
            }
        }
        self.choices.iter().fold(lanes, |lanes, choice| {
            choice.iter().fold([0; N], |met, alternative| {
                let more = alternative.narrow::<N>(std::array::from_fn(|at| lanes[at] & !met[at]), passing);
                std::array::from_fn(|at| met[at] | more[at])
            })
        })
    }
}

fn add<T: PartialEq>(items: &mut Vec<T>, item: T, most: usize) {
    if items.len() < most && !items.contains(&item) {
        items.push(item);
    }
}

fn symbols(text: &[u8]) -> Vec<u8> {
    grams::fold_to_ascii(text).iter().map(|&byte| SYMBOL[usize::from(byte)]).collect()
}

/// What is known of the text that a part of a regex matches.
#[derive(Clone)]
enum Part {
    /// It is one of these strings of symbols.
    OneOf(Vec<Vec<u8>>),
    Holds(Needs),
}

impl Part {
    fn of(hir: &Hir) -> Self {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => Self::OneOf(vec![Vec::new()]),
            // A byte of a wider character could be part of one that is read as ASCII.
            HirKind::Literal(literal) if literal.0.is_utf8() => Self::OneOf(vec![symbols(&literal.0)]),
            HirKind::Class(Class::Unicode(class)) => {
                let members = class.ranges().iter().flat_map(|range| range.start()..=range.end());
                let members = members.map(|c| symbols(c.encode_utf8(&mut [0; 4]).as_bytes()));
                if members.clone().all(|member| matches!(member[..], [symbol] if grams::DIGITS.contains(&symbol))) {
                    return Self::OneOf(vec![vec![grams::ANY_DIGIT]]);
                }
                Self::one_of(members, 6)
            }
            HirKind::Literal(_) | HirKind::Class(_) => Self::Holds(Needs::default()),
            HirKind::Capture(capture) => Self::of(&capture.sub),
            HirKind::Repetition(repeat) => match (repeat.min, repeat.max) {
                (0, Some(1)) => Self::either(vec![Self::of(&repeat.sub), Self::OneOf(vec![Vec::new()])]),
                (0, _) => Self::Holds(Needs::default()),
                _ => Self::sequence(std::slice::from_ref(hir)),
            },
            HirKind::Alternation(branches) => Self::either(branches.iter().map(Self::of).collect()),
            HirKind::Concat(parts) => Self::sequence(parts),
        }
    }

    fn one_of(strings: impl Iterator<Item = Vec<u8>>, most: usize) -> Self {
        let mut distinct = Vec::new();
        for string in strings {
            add(&mut distinct, string, usize::MAX);
            if distinct.len() > most {
                return Self::Holds(Needs::default());
            }
        }
        Self::OneOf(distinct)
    }

    fn strings(&self) -> Option<&[Vec<u8>]> {
        if let Self::OneOf(strings) = self { Some(strings) } else { None }
    }

    fn either(branches: Vec<Self>) -> Self {
        match branches.iter().map(Self::strings).collect::<Option<Vec<_>>>().map(|strings| strings.concat()) {
            Some(strings) if strings.len() <= MOST_STRINGS => Self::OneOf(strings),
            _ => Self::Holds(Needs::any(branches.into_iter().map(Self::needs))),
        }
    }

    /// A repetition is spelled out as far as its ends reach into the grams around it.
    fn in_sequence(hir: &Hir) -> Vec<Self> {
        let HirKind::Repetition(repeat @ Repetition { min: 1.., .. }) = hir.kind() else { return vec![Self::of(hir)] };
        let once = Self::of(&repeat.sub);
        if once.strings().is_none_or(|strings| strings.iter().any(|string| string.len() > 4)) {
            return vec![Self::Holds(once.needs())];
        }
        let end = vec![once; repeat.min.min(4) as usize];
        if repeat.max == Some(end.len() as u32) {
            end
        } else {
            [&end[..], &[Self::Holds(Needs::default())], &end].concat()
        }
    }

    fn sequence(parts: &[Hir]) -> Self {
        let mut ended = Vec::new();
        let mut run = vec![Vec::new()];
        for part in parts.iter().flat_map(Self::in_sequence) {
            match part {
                Self::OneOf(next) if next.len() == 1 => run.iter_mut().for_each(|head| head.extend(&next[0])),
                Self::OneOf(next) if run.len() * next.len() <= MOST_STRINGS => {
                    run = run.iter().flat_map(|head| next.iter().map(move |tail| [&head[..], tail].concat())).collect();
                }
                Self::OneOf(next) => ended.push(Self::OneOf(std::mem::replace(&mut run, next))),
                Self::Holds(_) => ended.extend([Self::OneOf(std::mem::replace(&mut run, vec![Vec::new()])), part]),
            }
        }
        if ended.is_empty() {
            return Self::OneOf(run);
        }
        Self::Holds(Needs::all(ended.into_iter().chain([Self::OneOf(run)]).map(Self::needs)))
    }

    fn needs(self) -> Needs {
        match self {
            Self::OneOf(strings) => Needs::any(strings.iter().map(|string| Needs::symbols(string))),
            Self::Holds(needs) => needs,
        }
    }
}
