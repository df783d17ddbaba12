//! Rules in ast-grep's YAML: a whole rule file, or only what goes under its `rule` key.

use std::sync::Arc;

use ast_grep_config::{DeserializeEnv, RuleCore, SerializableRuleCore};
use ast_grep_core::{
    Language, Pattern, PatternError,
    matcher::{PatternBuilder, PatternNode},
    tree_sitter::StrDoc,
};
use serde_json::{Map, Value, json};

use super::{
    reading::{Reader, Reading},
    required::Required,
};
use crate::{
    ast::{
        language::Lang,
        options::{AstOptions, Strictness},
    },
    error::{Error, Result},
};

const MAX_DEPTH: usize = 48;
/// ast-grep follows every use of a util anew, and cannot be stopped while it compiles.
const MAX_USES: usize = 1000;
const CORE_KEYS: [&str; 4] = ["rule", "constraints", "utils", "transform"];
/// Keys of a rule file that do not affect what matches.
const IDLE_KEYS: [&str; 8] = ["id", "message", "note", "severity", "url", "metadata", "labels", "fix"];
const RELATIONS: [&str; 4] = ["inside", "has", "precedes", "follows"];
const TESTS: [&str; 9] = ["pattern", "kind", "regex", "nthChild", "range", "all", "any", "not", "matches"];

pub struct Rule {
    core: Map<String, Value>,
    pub language: Option<String>,
    pub has_fix: bool,
}

/// A rule compiled for one language.
pub struct Compiled {
    pub matcher: RuleCore,
    pub required: Required,
    /// The patterns that can describe the matched node itself.
    pub own: Vec<Reading>,
    pub is_flawed: bool,
}

impl Rule {
    pub fn parse(yaml: &str, options: &AstOptions) -> Result<Self> {
        let invalid = |why: &str| {
            let example = "{pattern: 'f($A)', inside: {kind: for_statement, stopBy: end}}";
            Error::invalid_pattern(format!("Invalid `rule`: {why}. Give one YAML mapping, such as {example}."))
        };
        let value: Value = ast_grep_config::from_str(yaml).map_err(|cause| {
            let cause = cause.to_string();
            invalid(cause.lines().next().unwrap_or_default().trim_start_matches("error: "))
        })?;
        if depth(&value) > MAX_DEPTH {
            return Err(invalid(&format!("it is nested more than {MAX_DEPTH} levels deep")));
        }
        let Value::Object(mut given) = value else { return Err(invalid("it is not a mapping")) };
        let language = given.remove("language").and_then(|name| name.as_str().map(String::from));
        let has_fix = given.contains_key("fix");
        given.retain(|key, _| !IDLE_KEYS.contains(&key.as_str()));
        if let Some(key) = ["files", "ignores"].iter().find(|key| given.contains_key(**key)) {
            return Err(Error::invalid_pattern(format!("Invalid `rule`: pass `globs` in place of its \"{key}\".")));
        }
        let (mut core, bare): (Map<_, _>, Map<_, _>) =
            given.into_iter().partition(|(key, _)| CORE_KEYS.contains(&key.as_str()));
        let pattern = options.pattern.as_ref().map(|pattern| match &options.selector {
            Some(selector) => json!({ "pattern": { "context": pattern, "selector": selector } }),
            None => json!({ "pattern": pattern }),
        });
        let parts = [pattern, core.remove("rule"), (!bare.is_empty()).then(|| bare.into())];
        core.insert("rule".into(), json!({ "all": parts.into_iter().flatten().collect::<Vec<_>>() }));
        if core["rule"]["all"][0].is_null() {
            return Err(invalid("it has no pattern, kind or other test"));
        }
        if let Some(key) = core.values().find_map(stray_key) {
            return Err(invalid(&format!("\"{key}\" is not a test, \"stopBy\" or \"field\"")));
        }
        let mut uses = Uses { utils: core.get("utils").unwrap_or(&Value::Null), open: Vec::new(), count: 0 };
        core.values().for_each(|value| uses.follow(value));
        if uses.count > MAX_USES {
            return Err(invalid(&format!("written out, it would use its utils more than {MAX_USES} times")));
        }
        Ok(Self { core, language, has_fix })
    }

    /// The same rule with each relation reaching any distance, if that is a change.
    pub fn unbounded(&self) -> Option<String> {
        fn widen(value: &mut Value) {
            match value {
                Value::Array(items) => items.iter_mut().for_each(widen),
                Value::Object(entries) => entries.iter_mut().for_each(|(key, value)| {
                    widen(value);
                    if let Some(relation) = value.as_object_mut().filter(|_| RELATIONS.contains(&key.as_str())) {
                        relation.entry("stopBy").or_insert("end".into());
                    }
                }),
                _ => {}
            }
        }
        let mut core = Value::from(self.core.clone());
        widen(&mut core);
        (core.as_object() != Some(&self.core)).then(|| {
            core["language"] = json!(self.language);
            core.to_string()
        })
    }

    /// The names that `transform` defines.
    pub fn derived(&self) -> impl Iterator<Item = &str> {
        self.core.get("transform").and_then(Value::as_object).into_iter().flat_map(Map::keys).map(String::as_str)
    }

    pub fn compile(&self, reader: &Reader) -> Result<Compiled, String> {
        let mut core = self.core.clone();
        let mut walk = Walk { reader, own: Vec::new(), ready: Vec::new(), is_flawed: false };
        let mut required = vec![walk.rule(&mut core["rule"], true)];
        // A constraint holds only where its metavariable took one node.
        let first = &self.core["rule"]["all"][0]["pattern"];
        let is_bound = |name: &str, own: &[Reading]| {
            first.as_str().is_some_and(|text| !text.contains(&format!("$${name}")))
                && own.first().is_some_and(|reading| reading.pattern.defined_vars().contains(name))
        };
        let is_simple = walk.own.len() == 1;
        for key in ["constraints", "utils"] {
            for (name, rule) in core.get_mut(key).and_then(Value::as_object_mut).into_iter().flatten() {
                let own = walk.rule(rule, key == "utils");
                required.extend((key == "constraints" && is_simple && is_bound(name, &walk.own)).then_some(own));
            }
        }
        let core: SerializableRuleCore = serde_json::from_value(core.into()).map_err(|cause| cause.to_string())?;
        let lang = Prepared { lang: reader.lang, ready: walk.ready.into() };
        let matcher = core.get_matcher(DeserializeEnv::new(lang)).map_err(|error| {
            let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
            causes.last().map(ToString::to_string).unwrap_or_default()
        })?;
        Ok(Compiled { matcher, required: Required::All(required), own: walk.own, is_flawed: walk.is_flawed })
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(entries) => 1 + entries.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Counts the uses of utils, those within utils included, until they are too many.
struct Uses<'r> {
    utils: &'r Value,
    open: Vec<&'r str>,
    count: usize,
}

impl<'r> Uses<'r> {
    fn follow(&mut self, value: &'r Value) {
        if let Some(name) = value["matches"].as_str() {
            self.count += 1;
            if self.count <= MAX_USES && !self.open.contains(&name) {
                self.open.push(name);
                self.follow(&self.utils[name]);
                self.open.pop();
            }
        }
        let inner = value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(Map::values));
        inner.for_each(|inner| self.follow(inner));
    }
}

/// A key that means nothing in a relation, where ast-grep would pass over it in silence.
fn stray_key(value: &Value) -> Option<&str> {
    let is_known = |key: &&str| TESTS.contains(key) || RELATIONS.contains(key) || ["stopBy", "field"].contains(key);
    match value {
        Value::Array(items) => items.iter().find_map(stray_key),
        Value::Object(entries) => entries.iter().find_map(|(key, value)| {
            let relation = value.as_object().filter(|_| RELATIONS.contains(&key.as_str()));
            let mut keys = relation.into_iter().flat_map(Map::keys).map(String::as_str);
            keys.find(|key| !is_known(key)).or_else(|| stray_key(value))
        }),
        _ => None,
    }
}

/// Reads each pattern of a rule as it would be read alone, and gathers what they require.
struct Walk<'a> {
    reader: &'a Reader<'a>,
    own: Vec<Reading>,
    ready: Vec<Pattern>,
    is_flawed: bool,
}

impl Walk<'_> {
    fn rule(&mut self, rule: &mut Value, is_own: bool) -> Required {
        let mut all = Vec::new();
        for (key, value) in rule.as_object_mut().into_iter().flatten() {
            match (key.as_str(), value) {
                ("pattern", value) => all.push(self.pattern(value, is_own)),
                ("regex", Value::String(regex)) => all.push(Required::regex(regex)),
                ("all", Value::Array(rules)) => all.extend(rules.iter_mut().map(|rule| self.rule(rule, is_own))),
                ("any", Value::Array(rules)) => {
                    all.push(Required::Any(rules.iter_mut().map(|rule| self.rule(rule, is_own)).collect()));
                }
                ("not" | "stopBy" | "nthChild" | "ofRule", value) => drop(self.rule(value, false)),
                (key, value) if RELATIONS.contains(&key) => all.push(self.rule(value, false)),
                _ => {}
            }
        }
        Required::All(all)
    }

    fn pattern(&mut self, pattern: &mut Value, is_own: bool) -> Required {
        if pattern.is_string() {
            *pattern = json!({ "context": pattern.take() });
        }
        let Some(text) = pattern.get("context").and_then(Value::as_str) else { return Required::NOTHING };
        let strictness = serde_json::from_value::<Option<Strictness>>(pattern["strictness"].clone());
        let Ok(strictness) = strictness.map(|given| given.unwrap_or(self.reader.strictness)) else {
            return Required::NOTHING;
        };
        let reader = Reader { strictness, ..*self.reader };
        let readings = reader.read(text, pattern["selector"].as_str());
        let Some(reading) = readings.into_iter().next() else { return Required::NOTHING };
        let needs_selector =
            strictness == Strictness::Template || matches!(reading.pattern.node, PatternNode::MetaVar { .. });
        if needs_selector && pattern["selector"].is_string() {
            pattern["strictness"] = json!(strictness);
        } else {
            let name = format!("{READY}{}", self.ready.len());
            *pattern = json!(name);
            self.ready.push(reading.pattern.clone());
        }
        self.is_flawed |= reading.is_flawed;
        let required = Required::all(Required::texts(&reading, strictness));
        self.own.extend(is_own.then_some(reading));
        required
    }
}

/// Starts the text that stands in a rule for a pattern read already, and is followed by its number.
const READY: char = '\0';

/// A language that hands ast-grep the patterns read already.
#[derive(Clone)]
struct Prepared {
    lang: Lang,
    ready: Arc<[Pattern]>,
}

impl Language for Prepared {
    fn pre_process_pattern<'q>(&self, query: &'q str) -> std::borrow::Cow<'q, str> {
        self.lang.pre_process_pattern(query)
    }

    fn kind_to_id(&self, kind: &str) -> u16 {
        self.lang.kind_to_id(kind)
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.lang.field_to_id(field)
    }

    fn build_pattern(&self, builder: &PatternBuilder) -> Result<Pattern, PatternError> {
        // The builder shows its text only to the function that is to parse it.
        let mut ready = None;
        let built = builder.build(|text| {
            ready = text.strip_prefix(READY).and_then(|number| self.ready.get(number.parse::<usize>().ok()?));
            StrDoc::try_new(if ready.is_some() { "" } else { text }, self.lang)
        });
        ready.cloned().map_or(built, Ok)
    }
}
