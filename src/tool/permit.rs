//! The permission checks of the built-in tools, and the two that they lack: read rules in a search, and links that
//! lead out of the project.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Ask, Call, Flow, project::slashes};
use crate::{
    error::Result,
    render::Host,
    workspace::{self, Access, Location, Rule, ScopeOptions, Wildcards},
};

/// The fact that holds the active agent's and session's `read` rules, in order.
pub const READ_RULES: &str = "readRules";
/// Likewise for `external_directory`.
const FOLDER_RULES: &str = "folderRules";

#[derive(Deserialize)]
struct HostRule {
    pattern: String,
    action: String,
}

impl HostRule {
    fn is_catch_all(&self) -> bool {
        !self.pattern.is_empty() && self.pattern.bytes().all(|byte| byte == b'*')
    }
}

fn access(call: &Call, rules: Vec<HostRule>, allows: fn(&str) -> bool) -> Access {
    let rules = rules.into_iter().map(|rule| Rule { allow: allows(&rule.action), pattern: rule.pattern });
    Access { root: call.project.rule_root().into(), rules: rules.collect(), ..Access::default() }
}

/// The folders that a call may go into.
pub struct Approved {
    /// With links resolved, the project's included.
    within: Vec<PathBuf>,
    /// As they were asked for.
    outside: Vec<PathBuf>,
}

impl Approved {
    /// Keeps a walk to these folders, and out of any subfolder that has a stricter `external_directory` rule.
    fn confine(self, call: &Call, mut files: Access, allows: fn(&str) -> bool) -> Flow<Access> {
        if !self.outside.is_empty() {
            let folders = access(call, call.fact(FOLDER_RULES, Value::Null)?, allows);
            let wildcards = Wildcards::new(&folders);
            let deciding = self.outside.iter().map(|folder| wildcards.deciding_rule(&folder.join("*"))).min().flatten();
            let later = folders.rules.into_iter().skip(deciding.map_or(0, |at| at + 1));
            files.rules.extend(later.filter(|rule| !rule.allow && rule.pattern.ends_with('*')));
        }
        Ok(Access { within: Some(self.within), ..files })
    }
}

fn needs_no_prompt(action: &str) -> bool {
    action == "allow"
}

fn is_not_denied(action: &str) -> bool {
    action != "deny"
}

pub struct ReadRules {
    access: Access,
    /// Reading anything at all needs approval.
    asks_for_all: bool,
}

impl ReadRules {
    pub fn of(call: &Call) -> Flow<Self> {
        let mut rules: Vec<HostRule> = call.fact(READ_RULES, Value::Null)?;
        let catch_all = rules.iter().rposition(HostRule::is_catch_all);
        let asks_for_all = catch_all.is_none_or(|at| rules[at].action == "ask");
        if asks_for_all {
            // One approval of a folder stands in for the catch-all. It does not stand for `.env`, whose rule the
            // catch-all may have overridden with the same answer.
            rules.retain(|rule| !rule.is_catch_all());
        }
        Ok(Self { access: access(call, rules, needs_no_prompt), asks_for_all })
    }

    /// Whether a rule keeps a walk from the file under any of its `names`.
    pub fn protect(&self, names: &[&Path]) -> bool {
        let wildcards = Wildcards::new(&self.access);
        names.iter().any(|name| wildcards.deciding_rule(name).is_some_and(|at| !self.access.rules[at].allow))
    }
}

impl Call {
    /// The files to look at, from `paths`, `globs`, the arguments in `params::WALK` and the plugin's options.
    pub fn scope(&self, paths: Vec<String>, mut globs: Vec<String>) -> ScopeOptions {
        let args = &self.args;
        globs.extend(args.list("exclude_globs").iter().map(|glob| format!("!{}", glob.trim_start_matches('!'))));
        ScopeOptions {
            cwd: Some(self.project.directory.clone()),
            paths,
            globs,
            hidden: args.get("hidden"),
            no_ignore: args.flag("no_ignore") || args.get("respect_gitignore") == Some(false),
            follow_symlinks: args.flag("follow_symlinks"),
            access: None,
            cache: self.settings.cache,
            cache_bytes: self.settings.cache_bytes,
            lenient: true,
            pattern: None,
        }
    }

    /// Raises a search's own `ask` with no look at the disk, if no other ask can come before it.
    pub fn announce(&self, ask: &Ask, scope: &ScopeOptions) -> Flow<()> {
        if self.asks_outside_first(ask) && !starts_in_directory(scope) {
            return Ok(());
        }
        let asks = Vec::from_iter((!self.is_granted(ask)).then(|| ask.clone()));
        self.require(asks, &[(READ_RULES, Value::Null)])
    }

    /// `announce`, then `search_access` on the pool.
    pub async fn permit_search(self: &Arc<Self>, ask: Ask, scope: &ScopeOptions) -> Flow<Access> {
        self.announce(&ask, scope)?;
        let scope = scope.clone();
        self.look_up(move |call| call.search_access(ask, &scope)).await
    }

    /// Raises `ask` and every other ask that a search of the content of `scope` needs, and says what it may see.
    pub fn search_access(&self, ask: Ask, scope: &ScopeOptions) -> Flow<Access> {
        let locations = self.locations(scope)?;
        let approved = self.enter(ask, &locations, &[(READ_RULES, Value::Null)])?;
        let rules = ReadRules::of(self)?;
        let (mut patterns, mut granted) = (Vec::new(), Vec::new());
        let is_under_path = |real: &Path| locations.iter().any(|at| at.named && real.starts_with(&at.real));
        for Location { path, real, is_dir, named } in &locations {
            let named_file = *named && !is_dir;
            // v2 also has policies, which only an ask brings out.
            let needs_ask = || self.host == Host::V2 || rules.protect(&[path, &self.project.as_opened(real)]);
            if rules.asks_for_all && (*named || !is_under_path(real)) || named_file && needs_ask() {
                let resources = self.project.resources(path, real).into_iter();
                patterns.extend(resources.map(|resource| if resource.is_empty() { ".".into() } else { resource }));
                granted.extend([path, real].into_iter().filter(|_| named_file).cloned());
            }
        }
        if !patterns.is_empty() {
            self.require(vec![self.read_ask(distinct(patterns))], &[])?;
        }
        approved.confine(self, Access { granted, ..rules.access }, needs_no_prompt)
    }

    /// As `search_access`, for a walk that looks at names alone. Only a `deny` hides a name: an agent that may ask to
    /// read `.env` has to be able to find it.
    pub fn listing_access(&self, ask: Ask, scope: &ScopeOptions) -> Flow<Access> {
        let approved = self.enter(ask, &self.locations(scope)?, &[(READ_RULES, Value::Null)])?;
        let rules = self.fact(READ_RULES, Value::Null)?;
        approved.confine(self, access(self, rules, is_not_denied), is_not_denied)
    }

    /// Spares the commonest calls compiling their globs twice.
    fn locations(&self, scope: &ScopeOptions) -> Result<Vec<Location>> {
        if !starts_in_directory(scope) {
            return workspace::locations(scope);
        }
        let (path, real) = (self.project.directory.clone(), self.project.real_folders()[0].clone());
        Ok(vec![Location { path, real, is_dir: true, named: true }])
    }

    /// The order of the built-in that the tool replaces.
    fn asks_outside_first(&self, ask: &Ask) -> bool {
        ask.permission == "read" || self.host == Host::V2 && ask.permission == self.tool.name
    }

    /// Raises the tool's own `ask`, and those for `locations` outside the project.
    pub(super) fn enter(&self, ask: Ask, locations: &[Location], needs: &[(&str, Value)]) -> Flow<Approved> {
        let mut within = self.project.real_folders().to_vec();
        let mut outside: Vec<(PathBuf, PathBuf)> = Vec::new();
        for location in locations.iter().filter(|location| location.path != self.project.directory) {
            let folder = |path: &Path| path.parent().filter(|_| !location.is_dir).unwrap_or(path).to_path_buf();
            let opened = self.project.as_opened(&location.real);
            for path in [&location.path, &opened] {
                if !self.project.contains(path) && outside.iter().all(|(_, known)| *known != folder(path)) {
                    outside.push((path.clone(), folder(path)));
                }
            }
            if !self.project.contains(&opened) {
                within.push(folder(&location.real));
            }
        }
        let mut asks = self.external_asks(&outside);
        asks.insert(if self.asks_outside_first(&ask) { asks.len() } else { 0 }, ask);
        self.require(asks, needs)?;
        Ok(Approved { within, outside: outside.into_iter().map(|(_, folder)| folder).collect() })
    }

    pub(super) fn read_ask(&self, patterns: Vec<String>) -> Ask {
        Ask::new("read", patterns, if self.host == Host::V1 { json!({}) } else { Value::Null })
    }

    /// `outside` holds each path with the folder to approve for it.
    fn external_asks(&self, outside: &[(PathBuf, PathBuf)]) -> Vec<Ask> {
        let all_of = |folder: &Path| slashes(&folder.join("*"));
        let ask = |patterns, always, metadata| Ask { always, ..Ask::new("external_directory", patterns, metadata) };
        if self.host == Host::V1 {
            let asks = outside.iter().map(|(path, folder)| {
                let metadata = json!({ "filepath": path.to_string_lossy(), "parentDir": folder.to_string_lossy() });
                ask(vec![all_of(folder)], vec![all_of(folder)], metadata)
            });
            return asks.collect();
        }
        let is_repository = |folder: &&Path| [".git", ".hg"].iter().any(|name| folder.join(name).exists());
        let folders = outside.iter().map(|(_, folder)| folder.as_path());
        let always = folders.clone().map(|folder| all_of(folder.ancestors().find(is_repository).unwrap_or(folder)));
        let ask = ask(folders.map(all_of).collect(), always.collect(), Value::Null);
        Vec::from_iter((!outside.is_empty()).then_some(ask))
    }
}

/// Whether the spelling alone shows that a walk starts in the working directory and nowhere else.
fn starts_in_directory(scope: &ScopeOptions) -> bool {
    scope.paths.is_empty() && scope.pattern.iter().chain(&scope.globs).all(|glob| is_one_floating_glob(glob))
}

/// It starts with a star, and has nothing that could make it a list, whose other members might start elsewhere.
fn is_one_floating_glob(glob: &str) -> bool {
    let has_class = glob.contains('[');
    let mut depth = 0;
    let is_harmless = |byte: u8| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        match byte {
            b'{' | b'}' => !has_class && depth >= 0,
            b',' => depth > 0,
            _ => byte.is_ascii_alphanumeric() || b"*?[]._-/".contains(&byte),
        }
    };
    glob.starts_with('*') && glob.bytes().all(is_harmless)
}

fn distinct(mut patterns: Vec<String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    patterns.retain(|pattern| seen.insert(pattern.clone()));
    patterns
}
