//! Turns a JSON object into an options type, with errors that name the option at fault.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::error::{Error, Result};

/// `T` must have `#[serde(default)]` and serialize every option it accepts. `null` means "not given".
pub fn parse<T: Default + Serialize + DeserializeOwned>(mut given: Map<String, Value>) -> Result<T> {
    given.retain(|_, value| !value.is_null());
    // `deny_unknown_fields` and error paths do not work through `#[serde(flatten)]`.
    if let Ok(Value::Object(known)) = serde_json::to_value(T::default())
        && let Some(name) = given.keys().find(|name| !known.contains_key(*name))
    {
        let known: Vec<_> = known.keys().map(String::as_str).collect();
        return Err(Error::invalid_arg(format!("Unknown option `{name}`. The options are: {}.", known.join(", "))));
    }
    T::deserialize(&given).map_err(|whole| {
        let alone = given.iter().find_map(|(name, value)| {
            let cause = T::deserialize(Map::from_iter([(name.clone(), value.clone())])).err()?.to_string();
            let cause =
                cause.replace("a nonzero usize", "a whole number from 1").replace("usize", "a whole number from 0");
            Some(format!("Invalid `{name}`: {cause}."))
        });
        Error::invalid_arg(alone.unwrap_or_else(|| whole.to_string()))
    })
}
