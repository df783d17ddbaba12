//! Understands arguments as models type them. Whatever is not understood is named, never dropped.

use std::{num::NonZeroUsize, path::Path};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{
    Kind, Param, Tool,
    params::{same_word, values},
};
use crate::{
    error::{Error, Result},
    page::{PageOptions, SortBy, SortOrder, listed},
    render::Host,
};

/// The arguments by their names in the tool's table, each of the type that its kind stands for.
pub struct Args {
    values: Map<String, Value>,
    /// What to tell the caller about them.
    pub notes: Vec<String>,
}

impl Args {
    pub fn parse(tool: &Tool, host: Host, given: Value, directory: &Path) -> Result<Self> {
        let given = match given {
            Value::String(json) => serde_json::from_str(&json).ok(),
            Value::Object(given) => Some(given),
            Value::Null => Some(Map::new()),
            _ => None,
        };
        let given = given.ok_or_else(|| Error::invalid_arg("The arguments must be an object of names and values."))?;
        let mut args = Self { values: Map::new(), notes: Vec::new() };
        let mut unknown = Vec::new();
        // A table's own name goes first, so that it wins over an alias.
        let is_own = |key: &str| tool.params().any(|param| param.name_in(host) == key);
        let (own, others): (Vec<_>, Vec<_>) = given.iter().partition(|(key, _)| is_own(key));
        for (key, value) in own.into_iter().chain(others) {
            let by_name = tool.params().find(|param| param.name == key);
            let Some(param) = by_name.or_else(|| tool.params().find(|param| param.answers_to(key))) else {
                unknown.extend((!is_blank(value)).then(|| format!("`{key:.40}`")));
                continue;
            };
            let value = understand(param, value, directory).map_err(|expected| {
                Error::invalid_arg(format!("Invalid `{key}`: {:.80}, expected {expected}.", value.to_string()))
            })?;
            match (value, args.values.get_mut(param.name)) {
                (None, _) => {}
                (Some(value), None) => drop(args.values.insert(param.name.into(), value)),
                (Some(Value::Array(more)), Some(Value::Array(list))) => {
                    let new: Vec<_> = more.into_iter().filter(|item| !list.contains(item)).collect();
                    list.extend(new);
                }
                (Some(value), Some(kept)) if value == *kept => {}
                (Some(_), Some(kept)) => {
                    let (name, kept) = (param.name_in(host), kept.to_string());
                    args.notes.push(format!("Ignored `{key}`: `{name}` is already {kept:.80}."));
                }
            }
        }
        if !unknown.is_empty() {
            let known: Vec<_> = tool.params().filter(|p| p.is_advertised()).map(|p| p.name_in(host)).collect();
            let (unknown, known) = (listed(unknown.iter()), known.join(", "));
            args.notes.push(format!("Ignored unknown argument {unknown}. The main ones are: {known}."));
        }
        match tool.params().find(|param| param.required && !args.values.contains_key(param.name)) {
            Some(param) => {
                args.notes.insert(0, format!("`{}` is required.", param.name_in(host)));
                Err(Error::invalid_arg(args.notes.join(" ")))
            }
            None => Ok(args),
        }
    }

    /// A call has few arguments and a tool asks for dozens, so a scan beats hashing each name.
    fn value(&self, name: &str) -> Option<&Value> {
        self.values.iter().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// `None` if it was not given. A `Choice` becomes any enum that spells its values the same way.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        T::deserialize(self.value(name)?).ok()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.value(name)?.as_str()
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        self.get(name).unwrap_or_default()
    }

    /// False unless given.
    pub fn flag(&self, name: &str) -> bool {
        self.get(name).unwrap_or(false)
    }

    pub fn count(&self, name: &str) -> Option<usize> {
        self.get(name)
    }

    /// Models fill in 0 for a limit that they do not mean to set.
    pub fn positive(&self, name: &str) -> Option<NonZeroUsize> {
        self.get(name)
    }

    pub fn page(&self) -> PageOptions {
        PageOptions { limit: self.positive("limit"), offset: self.count("offset").unwrap_or(0) }
    }

    /// "none" is path order, which costs nothing and is the same on every run.
    pub fn order(&self) -> (Option<SortBy>, Option<SortOrder>) {
        (self.text("sort_by").map(|_| self.get("sort_by").unwrap_or(SortBy::Path)), self.get("sort_order"))
    }

    /// Everything that was understood, by its name in the table.
    pub fn all(&self) -> &Map<String, Value> {
        &self.values
    }

    /// Whether `text` is part of what the caller wrote.
    pub(super) fn quotes(&self, text: &str) -> bool {
        let items = self.values.values().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), |l| l));
        items.filter_map(Value::as_str).any(|given| given.contains(text))
    }
}

/// Whether `given` may hold a word such as "null", which stands for nothing unless a file has that name.
pub(super) fn may_name_a_file(given: &Value) -> bool {
    let is_json = |text: &str| text.trim_start().starts_with(['[', '{']) && text.contains('"');
    match given {
        Value::String(text) => !text.is_empty() && (is_blank(given) || is_json(text)),
        Value::Array(items) => items.iter().any(may_name_a_file),
        Value::Object(fields) => fields.values().any(may_name_a_file),
        _ => false,
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => matches!(text.trim(), "" | "null" | "undefined"),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

/// The value in the type of its kind, `None` if it stands for "not given", or else what was expected.
fn understand(param: &Param, value: &Value, directory: &Path) -> Result<Option<Value>, String> {
    let is_absent = |value: &Value| match (param.kind, value.as_str()) {
        (Kind::Verbatim, Some(text)) => text.is_empty() && !param.required,
        (Kind::Text | Kind::List | Kind::OneOrMore, Some(text)) if !text.is_empty() => {
            is_blank(value) && directory.join(text).symlink_metadata().is_err()
        }
        _ => is_blank(value),
    };
    if is_absent(value) {
        return Ok(None);
    }
    if let Kind::List | Kind::OneOrMore | Kind::Words = param.kind {
        let quoted = value.as_str().and_then(|json| serde_json::from_str::<Vec<String>>(json).ok()).map(Value::from);
        let value = quoted.as_ref().unwrap_or(value);
        let items = value.as_array().map_or(std::slice::from_ref(value), |items| items);
        let items = items.iter().filter(|item| !is_absent(item)).map(text);
        let mut items = items.collect::<Option<Vec<_>>>().ok_or("a string or a list of strings")?;
        if let Kind::Words = param.kind {
            let words = items.iter().flat_map(|item| item.split([',', ' '])).filter(|word| !word.is_empty());
            items = words.map(String::from).collect();
        }
        return Ok((!items.is_empty()).then(|| items.into()));
    }
    let value = match value.as_array().map(Vec::as_slice) {
        Some([only]) => only,
        _ => value,
    };
    if let (Kind::Verbatim | Kind::Text, Value::String(_)) | (Kind::Flag, Value::Bool(_)) = (param.kind, value) {
        return Ok(Some(value.clone()));
    }
    let word = text(value).unwrap_or_default().trim().to_lowercase();
    Ok(Some(match param.kind {
        Kind::Flag => match word.as_str() {
            "true" | "yes" | "on" | "1" => true.into(),
            "false" | "no" | "off" | "0" => false.into(),
            _ => return Err("true or false".into()),
        },
        Kind::Count => integer(&word).filter(|number| *number >= 0).ok_or("a whole number from 0")?.into(),
        Kind::Integer => integer(&word).ok_or("a whole number")?.into(),
        Kind::Size => size(value).ok_or("a number of bytes, or a size such as \"500K\" or \"1M\"")?.into(),
        Kind::Choice(choices) => {
            let at = choices.iter().position(|spellings| spellings.split(' ').any(|choice| same_word(choice, &word)));
            let values = values(choices);
            values[at.ok_or_else(|| format!("one of {}", values.join(", ")))?].into()
        }
        _ => text(value).ok_or("one string")?.into(),
    }))
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Larger numbers mean "all", and are cut so that sums of them cannot overflow.
fn integer(word: &str) -> Option<i64> {
    const LARGEST: f64 = (1u64 << 52) as f64;
    word.parse::<f64>().ok().filter(|number| number.fract() == 0.0).map(|n| n.clamp(-LARGEST, LARGEST) as i64)
}

/// Bytes from 2048, "2048", "2K", "1.5 MB" or "1GiB". The units are powers of 1,024, as in ripgrep.
pub fn size(value: &Value) -> Option<u64> {
    let text = text(value)?.trim().to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let units = [["", "b", "bytes"], ["k", "kb", "kib"], ["m", "mb", "mib"], ["g", "gb", "gib"]];
    let power = units.iter().position(|spellings| spellings.contains(&unit))?;
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0)?;
    Some((number * 1024f64.powi(power as i32)) as u64)
}
