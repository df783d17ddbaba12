//! The ast_grep_search and ast_grep_edit tools.

use std::sync::Arc;

use serde_json::json;

use super::{
    Ask, Call, Flow, Kind, Output, Param, Tool,
    params::{ENCODING, GLOB_ALIASES, LIMIT, OFFSET, PATH_ALIASES, WALK},
};
use crate::{
    ast::{self, AstEditOptions, AstEditResult, AstOptions, AstSearchOptions, Plan},
    pool::Lane,
    render,
};

pub const TOOLS: &[Tool] = &[
    Tool {
        name: "ast_grep_search",
        v1_id: "ast_grep_search",
        permission: "grep",
        description: || {
            "Search code by syntax. Prefer it to grep when the question is about the shape of code: calls of a \
             function, definitions, imports, a missing guard. It ignores formatting, comments and strings. A pattern \
             is one whole piece of code in which $A stands for one node and $$$A for any number: \
             `fetch($URL, $$$)`, `if err != nil { $$$ }`, `def $F($$$): $$$`. It is not a regex. Add rule for context: \
             `{inside: {kind: for_statement, stopBy: end}}` or `{not: {inside: {kind: try_statement, stopBy: end}}}`."
                .into()
        },
        params: &[FIND, SEARCH, WALK],
        rewordings: &[],
        timeout: ast::SEARCH_TIMEOUT,
        run: |call| Box::pin(search(call)),
    },
    Tool {
        name: "ast_grep_edit",
        v1_id: "ast_grep_edit",
        permission: "edit",
        description: || {
            "Rewrite every match of an ast_grep_search pattern, in all files at once. Prefer it to repeated edits or \
             sed to rename a call, add or reorder arguments, wrap, unwrap or delete: pattern `log($$$A)`, rewrite \
             `logger.info($$$A)`. Formatting and comments are kept, and a match that would lose or break code is \
             skipped and listed. It only shows a diff until you repeat the call with apply: true."
                .into()
        },
        params: &[FIND, EDIT, WALK],
        rewordings: &[],
        timeout: ast::EDIT_TIMEOUT,
        run: |call| Box::pin(edit(call)),
    },
];

const LEVELS: &[&str] = &["cst", "smart", "ast", "relaxed", "signature", "template"];

const FIND: &[Param] = &[
    Param::new("pattern", Kind::Verbatim).advertised("").aliases("pat query -p"),
    Param::new("lang", Kind::Text).advertised("Default: each file's own").aliases("language -l"),
    Param::new("paths", Kind::List).advertised("Files or folders").aliases(PATH_ALIASES),
    Param::new("globs", Kind::List).advertised("A leading ! excludes").aliases(GLOB_ALIASES),
    Param::new("rule", Kind::Text)
        .advertised("ast-grep YAML (kind, regex, inside, has, not, any, constraints), alone or with pattern")
        .aliases("yaml rules inline_rules"),
    Param::new("selector", Kind::Text).advertised("Kind of the node in pattern to match"),
    Param::new("strictness", Kind::Choice(LEVELS)).advertised("Default smart"),
    ENCODING,
];

const SEARCH: &[Param] = &[
    Param::new("context", Kind::Count).advertised("Lines to show around each match").aliases("context_lines -C"),
    LIMIT.advertised("Default 100"),
    OFFSET.advertised("Matches to skip"),
];

const EDIT: &[Param] = &[
    Param::new("rewrite", Kind::Verbatim)
        .required()
        .advertised("Code with the pattern's metavariables. Empty deletes")
        .aliases("replacement replace fix out -r"),
    Param::new("apply", Kind::Flag).advertised("Write the files").aliases("write update_all"),
    Param::new("dry_run", Kind::Flag).aliases("preview"),
];

/// The fact that holds the digest of the session's last preview with the same arguments.
const PREVIEW: &str = "previewDigest";

/// What to look for and where, once the host has allowed the search.
async fn permitted(call: &Arc<Call>) -> Flow<AstOptions> {
    let args = &call.args;
    let mut options = AstOptions {
        pattern: args.get::<String>("pattern").filter(|pattern| !pattern.trim().is_empty()),
        rule: args.get("rule"),
        lang: args.get("lang"),
        selector: args.get("selector"),
        strictness: args.get("strictness").unwrap_or_default(),
        encoding: args.get("encoding"),
        scope: call.scope(args.list("paths"), args.list("globs")),
    };
    let (pattern, scope) = (title(&options), &options.scope);
    let metadata = json!({ "pattern": pattern, "path": scope.paths.first(), "include": scope.globs.first() });
    options.scope.access = Some(call.permit_search(Ask::new("grep", vec![pattern], metadata), scope).await?);
    Ok(options)
}

fn title(options: &AstOptions) -> String {
    options.pattern.clone().or(options.rule.clone()).unwrap_or_default()
}

async fn search(call: Arc<Call>) -> Flow<Output> {
    let find = permitted(&call).await?;
    let options = AstSearchOptions { context: call.args.count("context").unwrap_or(0), find, page: call.args.page() };
    call.work(Lane::Search, move |call, cancel| {
        let result = ast::search(&options, cancel)?;
        let listed = render::ast::search(&result, &call.project.directory, &call.listing(&result.page));
        let metadata = json!({ "matches": listed.shown, "truncated": listed.more });
        Ok(Output { output: listed.output, title: title(&options.find), metadata, ..Output::default() })
    })
    .await
}

async fn edit(call: Arc<Call>) -> Flow<Output> {
    let find = permitted(&call).await?;
    let dry_run = call.args.get::<bool>("dry_run");
    let apply = call.args.get("apply").unwrap_or(dry_run == Some(false)) && dry_run != Some(true);
    let mut options = AstEditOptions { rewrite: call.args.get("rewrite"), apply, expect: None, find };
    let key = key(&options);
    let previewed: Option<String> = if apply { call.fact(PREVIEW, json!(key))? } else { None };
    if apply {
        // The user's approval, like the model's, holds only for the edit that was shown.
        options.expect = call.token("edit").map(String::from).or(previewed.clone());
    }
    call.work(Lane::Search, move |call, cancel| {
        let plan = Plan::new(&options, cancel)?;
        let result = if apply && !plan.preview.files.is_empty() {
            call.require(vec![edit_ask(call, &plan)], &[])?;
            plan.apply(cancel)?
        } else {
            plan.preview
        };
        let is_seen = previewed.as_ref() == Some(&result.digest);
        let mut metadata = json!({
            "applied": result.applied,
            "replacements": result.replacements,
            "files": result.files.len(),
            "skipped": result.skipped.len(),
        });
        if result.applied {
            metadata["diff"] = whole_diff(&result).into();
        }
        let notes = call.notes(&result.notes);
        Ok(Output {
            output: render::ast::edit(&result, is_seen, &call.project.directory, notes, call.budget),
            title: title(&options.find),
            metadata,
            extra: json!({ "key": key, "digest": (!apply).then_some(result.digest) }),
            ..Output::default()
        })
    })
    .await
}

/// The same for a preview and its apply.
fn key(options: &AstEditOptions) -> String {
    let mut options = AstEditOptions { apply: false, ..options.clone() };
    options.find.scope.access = None;
    format!("{:032x}", xxhash_rust::xxh3::xxh3_128(format!("{options:?}").as_bytes()))
}

fn whole_diff(result: &AstEditResult) -> String {
    result.files.iter().map(|file| file.diff.as_str()).collect()
}

/// It has no `files`: given those, v2's prompt would show only the first one's patch.
fn edit_ask(call: &Call, plan: &Plan) -> Ask {
    let AstEditResult { files, digest, .. } = &plan.preview;
    let patterns = plan.paths().flat_map(|(path, real)| call.project.resources(path, real)).collect();
    let paths: Vec<_> = files.iter().map(|file| file.path.as_str()).collect();
    let ask = Ask::new("edit", patterns, json!({ "filepath": paths.join(", "), "diff": whole_diff(&plan.preview) }));
    Ask { token: Some(digest.clone()), ..ask }
}
