//! The plugin's options.

use serde::Deserialize;
use serde_json::Value;

use super::{Tool, args::size, find, params::same_word, table};
use crate::{
    error::{Error, Result},
    render::Budget,
    workspace::Cache,
};

const NAMES: [&str; 4] = ["tools", "tool_output", "cache", "cache_size"];

pub struct Settings {
    pub tools: Vec<&'static Tool>,
    pub budget: Budget,
    pub cache: Cache,
    pub cache_bytes: Option<usize>,
}

impl Settings {
    /// `host_limits` is the host's own `tool_output`, or null where it neither shows nor applies it.
    pub fn parse(options: &Value, host_limits: &Value) -> Result<Self> {
        let given = || options.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        if let Some((name, _)) = given().find(|(name, _)| !NAMES.iter().any(|known| same_word(known, name))) {
            return Err(Error::invalid_arg(format!("Unknown option `{name}`. The options are: {}.", NAMES.join(", "))));
        }
        let [tools, limits, cache, cache_size] =
            NAMES.map(|known| given().find(|(name, _)| same_word(known, name)).map(|(_, value)| value));
        let cache = cache
            .map(|mode| Cache::deserialize(mode).map_err(|_| invalid("cache", mode, r#""auto", "stat" or "off""#)));
        let cache_bytes = cache_size.map(|bytes| {
            let parsed = size(bytes).and_then(|bytes| usize::try_from(bytes).ok());
            parsed.ok_or_else(|| invalid("cache_size", bytes, r#"a number of bytes or a size such as "200M""#))
        });
        Ok(Self {
            tools: tools.map_or_else(|| Ok(table().collect()), selected)?,
            budget: budget(limits.unwrap_or(&Value::Null), host_limits),
            cache: cache.transpose()?.unwrap_or_default(),
            cache_bytes: cache_bytes.transpose()?,
        })
    }
}

fn invalid(name: &str, value: &Value, expected: &str) -> Error {
    Error::invalid_arg(format!("Invalid option `{name}`: {value}, expected {expected}."))
}

/// A list names the tools to register. In an object, `false` leaves a tool out.
fn selected(tools: &Value) -> Result<Vec<&'static Tool>> {
    let bad = || invalid("tools", tools, r#"a list such as ["grep"] or an object such as {"read": false}"#);
    let switches: Option<Vec<_>> = match tools {
        Value::Array(names) => names.iter().map(|name| Some((name.as_str()?, true))).collect(),
        Value::Object(switches) => switches.iter().map(|(name, on)| Some((name.as_str(), on.as_bool()?))).collect(),
        _ => None,
    };
    let switches = switches.ok_or_else(bad)?.into_iter().map(|(name, on)| Ok((find(name)?.name, on)));
    let switches = switches.collect::<Result<Vec<_>>>()?;
    let switch = |tool: &Tool| switches.iter().find(|(name, _)| *name == tool.name).map(|(_, on)| *on);
    Ok(table().filter(|tool| switch(tool).unwrap_or(tools.is_object())).collect())
}

/// A host that applies its limits would cut a larger output, so there the option can only lower them.
fn budget(option: &Value, host: &Value) -> Budget {
    let limit = |name: &str, default: usize| {
        let valid = |limits: &Value| limits[name].as_u64().filter(|n| *n > 0).and_then(|n| usize::try_from(n).ok());
        let ceiling = (!host.is_null()).then(|| valid(host).unwrap_or(default));
        valid(option).into_iter().chain(ceiling).min().unwrap_or(default)
    };
    let default = Budget::default();
    Budget { lines: limit("max_lines", default.lines), bytes: limit("max_bytes", default.bytes) }
}
