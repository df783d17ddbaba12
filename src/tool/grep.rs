//! The grep tool.

use std::sync::Arc;

use serde_json::json;

use super::{
    Ask, Call, Flow, Kind, Output, Param, Tool,
    params::{
        ENCODING, EXCLUDE, FOLLOW, GLOB_ALIASES, LIMIT, NO_IGNORE, OFFSET, PATH_ALIASES, SORT_BY, SORT_ORDER, WALK,
    },
};
use crate::{
    grep::{self, Case, GrepOptions, OutputMode},
    paths,
    render::{self, Host},
};

pub const TOOL: Tool = Tool {
    name: "grep",
    v1_id: "grep",
    permission: "grep",
    description: || {
        "Search file contents by regular expression (ripgrep syntax, plus look-around and back-references). Use it \
         instead of grep or rg in a shell; it is much faster and sees every edit. Lists matching lines by \
         file, with a total. Hidden files are included; git-ignored ones only where path names them. To survey a \
         common term, start with output_mode count."
            .into()
    },
    params: &[PARAMS, WALK],
    rewordings: &[
        ("case: \"insensitive\"", "case_sensitive: false"),
        ("case: \"sensitive\"", "case_sensitive: true"),
        ("case: \"smart\"", "smart_case: true"),
        ("outputMode: \"files\"", "output_mode: \"files_with_matches\""),
    ],
    timeout: grep::TIMEOUT,
    run: |call| Box::pin(run(call)),
};

const MODES: &[&str] = &["content lines matches", "files_with_matches files paths filenames", "count counts"];

const PARAMS: &[Param] = &[
    Param::new("pattern", Kind::Verbatim).required().advertised("").aliases("query regex regexp search text -e"),
    Param::new("path", Kind::OneOrMore)
        .advertised("File or folder to search. Default: the working directory")
        .option("paths")
        .aliases(PATH_ALIASES),
    Param::new("include", Kind::OneOrMore)
        .advertised("Only files matching this glob, such as *.{ts,tsx}. A leading ! excludes")
        .option("globs")
        .aliases(GLOB_ALIASES),
    Param::new("output_mode", Kind::Choice(MODES)).advertised("Default content").aliases("mode"),
    Param::new("case_sensitive", Kind::Flag).advertised("Default true"),
    Param::new("fixed_strings", Kind::Flag)
        .advertised("The pattern is plain text")
        .option("literal")
        .aliases("fixed_string fixed -F"),
    Param::new("word_regexp", Kind::Flag).advertised("Whole words only").option("word").aliases("whole_word -w"),
    Param::new("multiline", Kind::Flag).advertised("A match may span lines").aliases("-U"),
    Param::new("context", Kind::Count).advertised("Lines to show around each match").aliases("context_lines -C"),
    Param::new("before_context", Kind::Count).advertised("").option("before").aliases("context_before -B"),
    Param::new("after_context", Kind::Count).advertised("").option("after").aliases("context_after -A"),
    LIMIT.advertised("Default 100"),
    OFFSET.advertised("Results to skip"),
    NO_IGNORE.advertised("Also search git-ignored files"),
    EXCLUDE.advertised(""),
    FOLLOW.advertised(""),
    ENCODING.advertised("For files that are not UTF-8"),
    Param::new("ignore_case", Kind::Flag).aliases("case_insensitive -i"),
    Param::new("smart_case", Kind::Flag).aliases("-S"),
    Param::new("case", Kind::Choice(&["sensitive", "insensitive", "smart"])),
    Param::new("is_regex", Kind::Flag).aliases("is_regexp use_regex"),
    Param::new("invert_match", Kind::Flag).advertised("").option("invert").aliases("-v"),
    Param::new("multiline_dotall", Kind::Flag).option("dotAll"),
    Param::new("pcre2", Kind::Flag).aliases("-P"),
    Param::new("max_count_per_file", Kind::Count).advertised("").aliases("max_count -m"),
    Param::new("max_filesize", Kind::Size),
    Param::new("file_types", Kind::Words)
        .advertised("As in ripgrep: ts, py, rust")
        .option("types")
        .aliases("file_type type -t"),
    Param::new("exclude_file_types", Kind::Words).option("excludeTypes").aliases("exclude_file_type type_not -T"),
    Param::new("files_with_matches", Kind::Flag).aliases("files_only -l"),
    // Lines are always numbered.
    Param::new("line_numbers", Kind::Flag).aliases("line_number -n"),
    SORT_BY,
    SORT_ORDER,
];

fn options(call: &Call) -> GrepOptions {
    let args = &call.args;
    let (sort_by, sort_order) = args.order();
    let context = |side| args.positive(side).or(args.positive("context")).map_or(0, usize::from);
    let sensitive = args.get::<bool>("case_sensitive");
    GrepOptions {
        pattern: args.text("pattern").unwrap_or_default().into(),
        output_mode: match args.text("output_mode") {
            Some("count") => OutputMode::Count,
            Some("files_with_matches") => OutputMode::Files,
            _ if args.flag("files_with_matches") => OutputMode::Files,
            _ => OutputMode::Content,
        },
        case: match sensitive {
            _ if args.flag("smart_case") => Case::Smart,
            _ if args.flag("ignore_case") => Case::Insensitive,
            Some(false) => Case::Insensitive,
            _ => args.get("case").unwrap_or_default(),
        },
        literal: args.flag("fixed_strings") || args.get("is_regex") == Some(false),
        word: args.flag("word_regexp"),
        invert: args.flag("invert_match"),
        multiline: args.flag("multiline") || args.flag("multiline_dotall"),
        dot_all: args.flag("multiline_dotall"),
        pcre2: args.flag("pcre2"),
        before: context("before_context"),
        after: context("after_context"),
        max_count_per_file: args.positive("max_count_per_file"),
        max_file_size: args.get("max_filesize").filter(|bytes| *bytes > 0),
        types: args.list("file_types"),
        exclude_types: args.list("exclude_file_types"),
        encoding: args.get("encoding"),
        sort_by,
        sort_order,
        scope: call.scope(args.list("path"), args.list("include")),
        page: args.page(),
    }
}

fn ask(call: &Call, options: &GrepOptions) -> Ask {
    let (path, include) = (options.scope.paths.first(), call.args.list("include").into_iter().next());
    let metadata = match call.host {
        Host::V1 => json!({ "pattern": options.pattern, "path": path, "include": include }),
        Host::V2 => json!({
            "root": ".",
            "path": path,
            "include": include,
            "literal": call.args.get::<bool>("fixed_strings"),
            "caseSensitive": call.args.get::<bool>("case_sensitive"),
            "limit": options.page.limit,
        }),
    };
    Ask::new("grep", vec![options.pattern.clone()], metadata)
}

async fn run(call: Arc<Call>) -> Flow<Output> {
    let mut options = options(&call);
    let ask = ask(&call, &options);
    call.announce(&ask, &options.scope)?;
    call.work(options.lane(), move |call, cancel| {
        let _links = paths::Resolved::hold();
        options.scope.access = Some(call.search_access(ask, &options.scope)?);
        let result = grep::run(&options, cancel)?;
        let listed = render::search::grep(&result, options.output_mode, call.host, &call.listing(&result.page));
        Ok(Output {
            output: listed.output,
            title: options.pattern,
            metadata: json!({ "matches": result.total_matches.unwrap_or(listed.shown), "truncated": listed.more }),
            ..Output::default()
        })
    })
    .await
}
