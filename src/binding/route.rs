//! Maps a function's name to its engine: options in, JSON out.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::{
    ast,
    cancel::Cancel,
    error::{Code, Error, Result},
    glob, grep,
    options::parse,
    pool::{self, Lane},
    read, tool, web,
};

/// Half of the longest string that V8 can hold.
const LARGEST_RESULT: usize = 256 << 20;

pub async fn call(name: &str, input: &str, cancel: Cancel) -> Result<String> {
    let malformed = |cause| Error::invalid_arg(format!("The options must be an object of well-formed text: {cause}."));
    if name == "tool" {
        return to_json(&tool::run(serde_json::from_str(input).map_err(malformed)?, cancel.clone()).await?, &cancel);
    }
    let mut input: Map<String, Value> = serde_json::from_str(input).map_err(malformed)?;
    let timeout = timeout(input.remove("timeoutMs"))?;
    let within = |default| cancel.with_timeout(timeout.unwrap_or(default));
    match name {
        "glob" => on_pool(Lane::Search, within(glob::TIMEOUT), parse(input)?, glob::run).await,
        "grep" => {
            let options: grep::GrepOptions = parse(input)?;
            on_pool(options.lane(), within(grep::TIMEOUT), options, grep::run).await
        }
        "read" => on_pool(Lane::Quick, within(read::TIMEOUT), parse(input)?, read::run).await,
        "astSearch" => on_pool(Lane::Search, within(ast::SEARCH_TIMEOUT), parse(input)?, ast::search).await,
        "astEdit" => on_pool(Lane::Search, within(ast::EDIT_TIMEOUT), parse(input)?, ast::edit).await,
        "webSearch" => {
            let (options, cancel) = (parse(input)?, within(web::TIMEOUT));
            let search = async move { to_json(&web::run(&options, &cancel).await?, &cancel) };
            tokio::spawn(search).await.map_err(pool::internal_error)?
        }
        _ => Err(Error::new(Code::Internal, format!("The addon has no function {name}."))),
    }
}

async fn on_pool<O: Send + 'static, R: Serialize + 'static>(
    lane: Lane,
    cancel: Cancel,
    options: O,
    engine: fn(&O, &Cancel) -> Result<R>,
) -> Result<String> {
    pool::run(lane, cancel, move |cancel| to_json(&engine(&options, cancel)?, cancel)).await
}

fn to_json(result: &impl Serialize, cancel: &Cancel) -> Result<String> {
    let json = serde_json::to_string(result).map_err(|cause| Error::new(Code::Internal, cause.to_string()))?;
    if json.len() <= LARGEST_RESULT {
        return Ok(json);
    }
    let remedy = if cancel.is_committed() {
        "The edit was applied in full."
    } else {
        "Ask for less at a time: a lower `limit`, less context or fewer files."
    };
    let (size, most) = (json.len() >> 20, LARGEST_RESULT >> 20);
    Err(Error::new(Code::TooLarge, format!("The result is {size} MiB, and at most {most} can be returned. {remedy}")))
}

fn timeout(given: Option<Value>) -> Result<Option<Duration>> {
    let Some(given) = given.filter(|value| !value.is_null()) else { return Ok(None) };
    match given.as_f64() {
        Some(ms) if ms > 0.0 => Ok(Some(Duration::from_micros((ms * 1000.0) as u64))),
        _ => Err(Error::invalid_arg(format!("Invalid `timeoutMs`: {given}, expected a number above 0."))),
    }
}
