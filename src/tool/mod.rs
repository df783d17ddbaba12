//! A model's tool call, from its raw arguments to the text it reads.
//!
//! A call takes steps, and nothing is kept between them. Each step starts over and runs until it needs a permission
//! or a fact that only the host has; the plugin gets those and calls again. So what is checked is always what is used.

mod args;
mod ast;
mod call;
mod glob;
mod grep;
mod instructions;
mod params;
mod permit;
mod project;
mod read;
mod settings;
mod web;

use std::{pin::Pin, sync::Arc, time::Duration};

pub use call::{Ask, Attachment, Call, Flow, Output, Request, Step, Stop};
pub use params::{Kind, Param};
use serde_json::{Value, json};
use settings::Settings;

use crate::{
    cancel::Cancel,
    error::{Error, Result},
    pool::{self, Lane},
    render::Host,
};

pub type Running = Pin<Box<dyn Future<Output = Flow<Output>> + Send>>;

pub struct Tool {
    /// Its ID in v2, and its name in the plugin's options and the command.
    pub name: &'static str,
    pub v1_id: &'static str,
    /// The host permission that decides which agents are offered the tool.
    pub permission: &'static str,
    pub description: fn() -> String,
    pub params: &'static [&'static [Param]],
    /// How to word an engine's `option: value` where renaming the option is not enough.
    pub rewordings: &'static [(&'static str, &'static str)],
    /// Holds unless the call has a `timeout_ms`.
    pub timeout: Duration,
    pub run: fn(Arc<Call>) -> Running,
}

impl Tool {
    fn id(&self, host: Host) -> &'static str {
        if host == Host::V1 { self.v1_id } else { self.name }
    }

    fn params(&self) -> impl Iterator<Item = &'static Param> + Clone + use<> {
        self.params.iter().copied().flatten()
    }
}

fn table() -> impl Iterator<Item = &'static Tool> {
    [&glob::TOOL, &grep::TOOL, &read::TOOL].into_iter().chain(ast::TOOLS).chain(web::TOOLS)
}

fn find(name: &str) -> Result<&'static Tool> {
    table().find(|tool| tool.name == name || tool.v1_id == name).ok_or_else(|| {
        let names: Vec<_> = table().map(|tool| tool.name).collect();
        Error::invalid_arg(format!("There is no tool {name:?}. The tools are: {}.", names.join(", ")))
    })
}

/// The tools that the plugin's `options` select, as `host` should register them.
pub fn definitions(host: Host, options: &Value) -> Result<Value> {
    let settings = Settings::parse(options, &Value::Null)?;
    let definition = |tool: &Tool| {
        json!({
            "name": tool.name,
            "id": tool.id(host),
            "permission": tool.permission,
            "description": (tool.description)(),
            "schema": params::schema(tool, host),
            "flags": params::flags(tool),
        })
    };
    Ok(settings.tools.into_iter().map(definition).collect())
}

/// Takes one step. It may be polled on the JS thread, so whatever touches the disk goes to the pool.
pub async fn run(request: Request, cancel: Cancel) -> Result<Step> {
    let call = Arc::new(if request.needs_disk() {
        pool::run(Lane::Quick, cancel.with_timeout(read::TOOL.timeout), |_| Call::new(request, cancel)).await?
    } else {
        Call::new(request, cancel)?
    });
    match (call.tool.run)(call.clone()).await {
        Ok(output) => Ok(Step::Done(call.finish(output))),
        Err(Stop::Wait(wanted)) => Ok(Step::Wait(wanted)),
        Err(Stop::Failed(error)) => Err(call.explain(error)),
    }
}
