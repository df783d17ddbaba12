//! One step of a call: what the plugin sends, what a tool can ask of it, and what goes back.

use std::{path::PathBuf, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{
    Tool,
    args::{self, Args},
    params,
    project::Project,
    settings::Settings,
};
use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
    page::{Note, Page},
    pool::{self, Lane},
    render::{self, Budget, Host, Text, search::Listing},
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    tool: String,
    #[serde(default)]
    args: Value,
    host: Host,
    directory: PathBuf,
    worktree: PathBuf,
    /// The plugin's options.
    #[serde(default)]
    options: Value,
    /// The host's `tool_output`, where it can be seen.
    #[serde(default)]
    host_limits: Value,
    /// The asks of earlier steps, which the host has let through.
    #[serde(default)]
    granted: Vec<Ask>,
    /// The answers to the `needs` of earlier steps.
    #[serde(default)]
    facts: Map<String, Value>,
}

impl Request {
    /// Understanding the arguments takes a look at the disk.
    pub(super) fn needs_disk(&self) -> bool {
        args::may_name_a_file(&self.args)
    }
}

/// A permission request, in v1's terms.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Ask {
    pub permission: String,
    pub patterns: Vec<String>,
    /// What an answer of "always" approves.
    #[serde(skip_deserializing)]
    pub always: Vec<String>,
    #[serde(skip_deserializing)]
    pub metadata: Value,
    /// Says what exactly was approved, to the steps that follow: see `Call::token`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

impl Ask {
    /// Null fields of `metadata` are left out.
    pub fn new(permission: &str, patterns: Vec<String>, mut metadata: Value) -> Self {
        if let Some(fields) = metadata.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        Self { permission: permission.into(), patterns, always: vec!["*".into()], metadata, token: None }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Output {
    pub output: String,
    pub title: String,
    /// An object, for the host's UI.
    pub metadata: Value,
    pub attachments: Vec<Attachment>,
    /// For the plugin alone.
    pub extra: Value,
}

#[derive(Debug, Serialize)]
pub struct Attachment {
    pub mime: &'static str,
    /// A data URL.
    pub url: String,
    pub name: String,
}

/// What the plugin must get before the next step: first the asks in order, then the facts.
#[derive(Debug, Serialize)]
pub struct Wanted {
    asks: Vec<Ask>,
    /// The name of each fact, and the argument for the function that looks it up.
    needs: Map<String, Value>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Step {
    Wait(Wanted),
    Done(Output),
}

/// Why a step ended without an output. A tool passes both on with `?`.
#[derive(Debug)]
pub enum Stop {
    Wait(Wanted),
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub type Flow<T> = std::result::Result<T, Stop>;

pub struct Call {
    pub tool: &'static Tool,
    pub host: Host,
    pub args: Args,
    pub project: Project,
    pub budget: Budget,
    pub(super) settings: Settings,
    signal: Cancel,
    granted: Vec<Ask>,
    facts: Map<String, Value>,
}

impl Call {
    pub(super) fn new(request: Request, signal: Cancel) -> Result<Self> {
        let Request { tool, args, host, directory, worktree, options, host_limits, granted, facts } = request;
        let tool = super::find(&tool)?;
        let settings = Settings::parse(&options, &host_limits)?;
        let budget = settings.budget;
        let args = Args::parse(tool, host, args, &directory)
            .map_err(|error| Error::new(error.code, budget.cut(&error.message)))?;
        let project = Project::new(host, directory, worktree);
        Ok(Self { tool, host, args, project, budget, settings, signal, granted, facts })
    }

    /// Goes on only once the host has let all of `asks` through and every fact in `needs` is known.
    pub fn require(&self, mut asks: Vec<Ask>, needs: &[(&str, Value)]) -> Flow<()> {
        asks.retain(|ask| !self.is_granted(ask));
        // Both hosts let an empty list through, even where the permission is denied.
        if let Some(ask) = asks.iter().find(|ask| ask.patterns.is_empty()) {
            return Err(Error::new(Code::Internal, format!("An ask for {} names nothing.", ask.permission)).into());
        }
        let unknown = needs.iter().filter(|(name, _)| !self.facts.contains_key(*name));
        let needs: Map<_, _> = unknown.map(|(name, argument)| (name.to_string(), argument.clone())).collect();
        if asks.is_empty() && needs.is_empty() { Ok(()) } else { Err(Stop::Wait(Wanted { asks, needs })) }
    }

    pub(super) fn is_granted(&self, ask: &Ask) -> bool {
        self.granted.iter().any(|granted| {
            (&granted.permission, &granted.patterns, &granted.token) == (&ask.permission, &ask.patterns, &ask.token)
        })
    }

    /// What the plugin's function `facts[name]` returns for `argument`. It is looked up once in a call.
    pub fn fact<T: DeserializeOwned>(&self, name: &str, argument: Value) -> Flow<T> {
        self.require(Vec::new(), &[(name, argument)])?;
        T::deserialize(&self.facts[name])
            .map_err(|cause| Error::new(Code::Internal, format!("Cannot understand the host's {name}: {cause}")).into())
    }

    /// The token of the last ask for `permission` that was let through.
    pub fn token(&self, permission: &str) -> Option<&str> {
        self.granted.iter().rfind(|ask| ask.permission == permission)?.token.as_deref()
    }

    /// The caller's signal, with the call's deadline counted from now. Time spent at a prompt is thus not charged.
    pub fn cancel(&self) -> Cancel {
        let given = self.args.positive("timeout_ms").map(|ms| Duration::from_millis(ms.get() as u64));
        self.signal.with_timeout(given.unwrap_or(self.tool.timeout))
    }

    /// Runs an engine on the pool, under the call's deadline.
    pub async fn work<T: Send + 'static>(
        self: &Arc<Self>,
        lane: Lane,
        work: impl FnOnce(&Self, &Cancel) -> Flow<T> + Send + 'static,
    ) -> Flow<T> {
        let call = self.clone();
        pool::run(lane, self.cancel(), move |cancel| Ok(work(&call, cancel))).await?
    }

    /// Runs a few file look-ups on the pool. A short `timeout_ms` is meant for the search, so it does not apply.
    pub async fn look_up<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Flow<T> + Send + 'static,
    ) -> Flow<T> {
        let call = self.clone();
        pool::run(Lane::Quick, self.signal.with_timeout(self.tool.timeout), move |_| Ok(work(&call))).await?
    }

    /// The lines to print for an engine's notes, in the tool's argument names, after any about the arguments.
    pub fn notes(&self, notes: &[Note]) -> Vec<String> {
        let engine = notes.iter().map(|note| self.reword(&note.message));
        self.args.notes.iter().cloned().chain(engine).map(|note| render::remark(&note)).collect()
    }

    /// For a tool with an `offset` that counts skipped entries.
    pub fn listing<'a>(&self, page: &'a Page) -> Listing<'a> {
        let offset = self.args.count("offset").unwrap_or(0);
        Listing { page, offset, notes: self.notes(&page.notes), budget: self.budget, remainder: "the rest" }
    }

    fn reword(&self, message: &str) -> String {
        params::reword(self.tool, self.host, message, |quoted| self.args.quotes(quoted))
    }

    /// Renderers fit their own output. This is the guarantee for a budget too small to hold even a frame.
    pub(super) fn finish(&self, mut output: Output) -> Output {
        if !self.budget.holds(&output.output) {
            output.output = self.budget.cut(&output.output);
        }
        output
    }

    pub(super) fn explain(&self, error: Error) -> Error {
        let body = render::without_tags(self.reword(&error.message));
        let text = Text { body, notes: self.notes(&[]), footer: None };
        Error::new(error.code, self.budget.fit(text))
    }
}
