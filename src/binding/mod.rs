//! The only code that knows napi. Values cross as JSON text, which costs less than building JS objects one by one.

mod orphans;
mod route;
mod task;

use std::sync::Once;

use napi::{
    Env,
    bindgen_prelude::{Either, Object},
};
use napi_derive::napi;

use self::task::Started;
use crate::{
    cancel::Cancel,
    error::{Error, Result},
    tool,
};

/// The version of the binary, for the loader to compare with the package's.
#[napi]
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Stops the call that it was given to.
#[napi]
#[derive(Default)]
pub struct Stopper {
    cancel: Cancel,
}

#[napi]
impl Stopper {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind)]
    pub fn stop(&self) {
        self.cancel.abort();
    }
}

/// Runs the function `name` on a JSON object. Gives JSON, `{ value }` or `{ error: { code, message } }`, and gives it
/// at once if there was nothing to wait for.
#[napi(catch_unwind, ts_return_type = "string | Promise<string>")]
pub fn call<'env>(
    env: &'env Env,
    name: String,
    input: String,
    stopper: Option<&Stopper>,
) -> napi::Result<Either<String, Object<'env>>> {
    silence_panics();
    let cancel = stopper.map_or_else(Cancel::default, |stopper| stopper.cancel.clone());
    orphans::stop_with(env, cancel.clone())?;
    match task::start(async move { route::call(&name, &input, cancel).await }) {
        Started::Done(result) => Ok(Either::A(reply(result))),
        Started::Pending(pending) => {
            let (deferred, promise) = env.create_deferred()?;
            pending.then(move |result| {
                let reply = reply(result);
                deferred.resolve(move |_| Ok(reply));
            });
            Ok(Either::B(promise))
        }
    }
}

/// A panic reaches the caller as an error; the default hook would also print into the host's terminal.
fn silence_panics() {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| std::panic::set_hook(Box::new(|_| {})));
}

fn reply(json: Result<String>) -> String {
    match json {
        Ok(value) => [r#"{"value":"#, &value, "}"].concat(),
        Err(error) => serde_json::json!({ "error": error }).to_string(),
    }
}

/// The tools to register, given `[host, plugin options]` as JSON. Returns JSON, as `call` does.
#[napi(catch_unwind)]
pub fn tool_definitions(input: String) -> String {
    silence_panics();
    let input = serde_json::from_str(&input).map_err(|cause| Error::invalid_arg(cause.to_string()));
    reply(input.and_then(|(host, options)| tool::definitions(host, &options)).map(|tools| tools.to_string()))
}
