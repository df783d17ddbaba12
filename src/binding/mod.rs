//! The only code that knows napi. Values cross as JSON text, which costs less than building JS objects one by one.

mod route;

use std::sync::Once;

use napi::{
    Env,
    bindgen_prelude::{AbortSignal, PromiseRaw},
};
use napi_derive::napi;

use crate::{cancel::Cancel, error::Error, pool, tool};

/// The version of the binary, for the loader to compare with the package's.
#[napi]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Runs the function `name` on a JSON object. Resolves to JSON: `{ value }` or `{ error: { code, message } }`.
#[napi(catch_unwind, ts_return_type = "Promise<string>")]
pub fn call(
    env: &Env,
    name: String,
    input: String,
    signal: Option<AbortSignal>,
) -> napi::Result<PromiseRaw<'_, String>> {
    // A panic reaches the caller as ERR_INTERNAL; the default hook would also print into the host's terminal.
    static QUIET: Once = Once::new();
    QUIET.call_once(|| std::panic::set_hook(Box::new(|_| {})));

    let cancel = Cancel::default();
    if let Some(signal) = signal {
        let cancel = cancel.clone();
        signal.on_abort(move || cancel.abort());
    }
    env.spawn_future(async move {
        let task = tokio::spawn(async move { route::call(&name, &input, cancel).await });
        Ok(match task.await.unwrap_or_else(|failure| Err(pool::internal_error(failure))) {
            Ok(value) => format!(r#"{{"value":{value}}}"#),
            Err(error) => serde_json::json!({ "error": error }).to_string(),
        })
    })
}

/// The tools to register, given `[host, plugin options]` as JSON. Returns JSON, as `call` does.
#[napi(catch_unwind)]
pub fn tool_definitions(input: String) -> String {
    let input = serde_json::from_str(&input).map_err(|cause| Error::invalid_arg(cause.to_string()));
    match input.and_then(|(host, options)| tool::definitions(host, &options)) {
        Ok(value) => serde_json::json!({ "value": value }).to_string(),
        Err(error) => serde_json::json!({ "error": error }).to_string(),
    }
}
