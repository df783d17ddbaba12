//! The glob tool.

use std::sync::Arc;

use serde_json::json;

use super::{
    Ask, Call, Flow, Kind, Output, Param, Tool,
    params::{EXCLUDE, FOLLOW, LIMIT, NO_IGNORE, OFFSET, PATH_ALIASES, SORT_BY, SORT_ORDER, WALK},
};
use crate::{
    glob::{self, GlobOptions},
    paths,
    pool::Lane,
    render::{self, Host},
};

pub const TOOL: Tool = Tool {
    name: "glob",
    v1_id: "glob",
    permission: "glob",
    description: || {
        "Find files by name or path. Use it instead of find or ls -R; it is much faster. Lists absolute \
         paths, newest first. Hidden files are included; git-ignored ones only where the pattern or path names them."
            .into()
    },
    params: &[PARAMS, WALK],
    rewordings: &[],
    timeout: glob::TIMEOUT,
    run: |call| Box::pin(run(call)),
};

const PARAMS: &[Param] = &[
    Param::new("pattern", Kind::Verbatim)
        .required()
        .advertised("Glob such as *.ts (any depth) or src/**/*.{ts,tsx} (from path)")
        .aliases("glob glob_pattern file_pattern query name"),
    Param::new("path", Kind::OneOrMore)
        .advertised("Folder to search. Default: the working directory")
        .option("paths")
        .aliases(PATH_ALIASES),
    LIMIT.advertised("Default 500"),
    OFFSET.advertised("Files to skip"),
    SORT_BY.advertised(""),
    SORT_ORDER,
    NO_IGNORE.advertised("Also list git-ignored files"),
    EXCLUDE.advertised(""),
    FOLLOW.advertised(""),
    Param::new("globs", Kind::List).aliases("include"),
];

async fn run(call: Arc<Call>) -> Flow<Output> {
    let args = &call.args;
    let (sort_by, sort_order) = args.order();
    let pattern = args.text("pattern").unwrap_or_default().to_string();
    let scope = call.scope(args.list("path"), args.list("globs"));
    let mut options = GlobOptions { pattern, sort_by, sort_order, scope, page: args.page() };

    let path = options.scope.paths.first().cloned();
    let metadata = match call.host {
        Host::V1 => json!({ "pattern": options.pattern, "path": path }),
        Host::V2 => json!({
            "root": path.as_deref().unwrap_or("."),
            "path": path,
            "hidden": options.scope.hidden,
            "limit": options.page.limit,
        }),
    };
    let ask = Ask::new("glob", vec![options.pattern.clone()], metadata);
    let scope = options.full_scope();
    call.announce(&ask, &scope)?;

    call.work(Lane::Search, move |call, cancel| {
        let _links = paths::Resolved::hold();
        options.scope.access = Some(call.listing_access(ask, &scope)?);
        let result = glob::run(&options, cancel)?;
        let listed = render::search::glob(&result, &call.listing(&result.page));
        Ok(Output {
            output: listed.output,
            title: call.project.title(&paths::resolve(&call.project.directory, &path.unwrap_or_default())),
            metadata: json!({ "count": listed.shown, "truncated": listed.more }),
            ..Output::default()
        })
    })
    .await
}
