//! Nested `AGENTS.md` files. Each host's read tool attaches them, so a replacement has to do the same.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Call, Flow,
    permit::{READ_RULES, ReadRules},
    project::slashes,
};
use crate::{
    paths,
    render::{Budget, Host, name},
    workspace::Location,
};

/// The fact that says which of some instruction files the session has not seen yet.
const UNSEEN: &str = "unseenInstructions";
/// A longer file is pointed to instead.
const MAX_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
struct Unseen {
    paths: Vec<PathBuf>,
    /// The config's `instructions`: globs for files that are in the system prompt.
    #[serde(default)]
    configured: Vec<String>,
}

/// The instruction files of the folders between a path and the working directory, nearest first.
pub struct Nearby(Vec<PathBuf>);

/// Each file's path, and its text unless that is too long.
pub struct Instructions(Vec<(String, Option<String>)>);

impl Nearby {
    pub fn needs(&self) -> Vec<(&'static str, Value)> {
        if self.0.is_empty() { Vec::new() } else { vec![(UNSEEN, self.paths()), (READ_RULES, Value::Null)] }
    }

    fn paths(&self) -> Value {
        self.0.iter().map(|path| path.to_string_lossy()).collect()
    }

    /// Leaves out a file that the agent could not read without asking, or that is a link out of the project.
    pub fn load(self, call: &Call) -> Flow<Instructions> {
        if self.0.is_empty() {
            return Ok(Instructions(Vec::new()));
        }
        let unseen: Unseen = call.fact(UNSEEN, self.paths())?;
        let rules = ReadRules::of(call)?;
        let load = |path: PathBuf| {
            let real = call.project.as_opened(&paths::real(&path));
            if !call.project.contains(&real) || rules.protect(&[&path, &real]) {
                return None;
            }
            let mut bytes = Vec::new();
            std::fs::File::open(real).ok()?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
            let text = (bytes.len() <= MAX_BYTES).then(|| encoding_rs::UTF_8.decode(&bytes).0.into_owned());
            (!bytes.is_empty()).then(|| (path.to_string_lossy().into_owned(), text))
        };
        let wanted = |path: &PathBuf| {
            unseen.paths.contains(path) && !unseen.configured.iter().any(|glob| is_configured(call, glob, path))
        };
        Ok(Instructions(self.0.into_iter().filter(wanted).filter_map(load).collect()))
    }
}

/// v1 tries a relative glob in each folder from the working directory up to the worktree.
fn is_configured(call: &Call, glob: &str, path: &Path) -> bool {
    let Ok(matcher) = globset::GlobBuilder::new(glob.trim_start_matches("./")).literal_separator(true).build() else {
        return false;
    };
    let matcher = matcher.compile_matcher();
    let bases = call.project.directory.ancestors().take_while(|base| base.starts_with(&call.project.worktree));
    matcher.is_match(path) || bases.filter_map(|base| path.strip_prefix(base).ok()).any(|below| matcher.is_match(below))
}

impl Instructions {
    pub fn near(call: &Call, location: &Location) -> Nearby {
        let names: &[&str] = match call.host {
            Host::V1 if location.is_dir => &[],
            Host::V1 if claude_files_are_off() => &["AGENTS.md", "CONTEXT.md"],
            Host::V1 => &["AGENTS.md", "CLAUDE.md", "CONTEXT.md"],
            Host::V2 => &["AGENTS.md"],
        };
        // v2 goes by where a link leads, and also looks beside the working directory, anywhere in the project.
        let project = &call.project;
        let target = if call.host == Host::V1 { location.path.clone() } else { project.as_opened(&location.real) };
        let is_nested = |folder: &&Path| match call.host {
            Host::V1 => folder.starts_with(&project.directory) && *folder != project.directory,
            Host::V2 => project.contains(folder) && !project.directory.starts_with(folder),
        };
        let folders = target.ancestors().skip(usize::from(!location.is_dir)).take_while(is_nested);
        let found = folders.filter_map(|folder| names.iter().map(|name| folder.join(name)).find(|file| file.is_file()));
        let found: Vec<_> = found.filter(|file| *file != target).collect();
        // A failed read attaches nothing, and so must not use up the one time that a file is attached.
        Nearby(if found.is_empty() || location.real.exists() { found } else { Vec::new() })
    }

    pub fn paths(&self) -> Vec<&str> {
        self.0.iter().map(|(path, _)| path.as_str()).collect()
    }

    /// Each file under a heading. One that does not fit in `room` is pointed to.
    fn blocks(&self, mut room: Budget) -> String {
        let blocks = self.0.iter().map(|(path, text)| {
            let heading = format!("Instructions from: {}\n", name(path));
            let whole = text.as_ref().map(|text| format!("{heading}{text}")).filter(|whole| room.holds(whole));
            let block = whole.unwrap_or_else(|| heading + "(Too long to attach. Read this file and follow it.)");
            room = room.without(&block).without("\n\n");
            block
        });
        blocks.collect::<Vec<_>>().join("\n\n")
    }

    /// What v1 appends to the output. It leaves a quarter of the budget for the page.
    pub fn reminder(&self, call: &Call) -> String {
        if call.host != Host::V1 || self.0.is_empty() {
            return String::new();
        }
        let Budget { lines, bytes } = call.budget;
        let room =
            Budget { lines: lines - (lines / 4).max(12).min(lines), bytes: bytes - (bytes / 4).max(600).min(bytes) };
        format!("\n\n<system-reminder>\n{}\n</system-reminder>", self.blocks(room))
    }

    /// The message that v2 sends after the output, or null.
    pub fn message(&self, call: &Call) -> Value {
        if call.host != Host::V2 || self.0.is_empty() {
            return Value::Null;
        }
        let paths = self.paths();
        let names: Vec<_> = paths.iter().map(|path| slashes(call.project.title(path.as_ref()).as_ref())).collect();
        json!({ "message": {
            "text": self.blocks(Budget { lines: usize::MAX, bytes: usize::MAX }),
            "description": format!("Loaded {}", names.join(", ")),
            "metadata": { "instruction": { "paths": paths } },
        } })
    }
}

fn claude_files_are_off() -> bool {
    let is_on = |name| std::env::var(name).is_ok_and(|value| matches!(&*value.to_lowercase(), "1" | "true"));
    is_on("OPENCODE_DISABLE_CLAUDE_CODE") || is_on("OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
}
