//! Finds files by name.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{
    cancel::Cancel,
    error::{Error, Result},
    page::{self, Note, Page, PageOptions, SortBy, SortOrder},
    paths,
    workspace::{Found, Order, Scope, ScopeOptions, Select},
};

pub const TIMEOUT: Duration = Duration::from_secs(60);
const LIMIT: usize = 500;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct GlobOptions {
    pub pattern: String,
    pub sort_by: Option<SortBy>,
    pub sort_order: Option<SortOrder>,
    #[serde(flatten)]
    pub scope: ScopeOptions,
    #[serde(flatten)]
    pub page: PageOptions,
}

#[derive(Debug, Serialize)]
pub struct GlobResult {
    pub paths: Vec<String>,
    #[serde(flatten)]
    pub page: Page,
}

impl GlobOptions {
    pub fn full_scope(&self) -> ScopeOptions {
        ScopeOptions { pattern: Some(self.pattern.clone()), ..self.scope.clone() }
    }
}

pub fn run(options: &GlobOptions, cancel: &Cancel) -> Result<GlobResult> {
    if options.pattern.trim().is_empty() {
        return Err(Error::invalid_pattern("`pattern` is required. Use * to list every file."));
    }
    let order = Order::new(options.sort_by.unwrap_or(SortBy::Mtime), options.sort_order);
    let scope = options.full_scope();
    let mut scope = Scope::open(&scope, Select { mtimes: order.by_mtime, ..Select::default() }, cancel)?;
    let files = scope.files()?;
    let window = options.page.window(LIMIT);

    // Only the page is sorted, not all that matches.
    let mut keys: Vec<_> = files.iter().enumerate().map(|(place, file)| order.key(place, file)).collect();
    let first_beyond = (window.0.end < keys.len()).then(|| *keys.select_nth_unstable(window.0.end).1);
    keys.truncate(window.0.end);
    keys.sort_unstable();
    let paths = keys.iter().skip(window.0.start).map(|&(_, place)| files[place].path_text()).collect();

    let timed_out = scope.timed_out();
    let mut notes = scope.notes(files.is_empty() && !timed_out);
    notes.extend(timed_out.then(|| Note::timed_out(cancel)));
    let mut page = window.exact(files.len(), timed_out, notes);
    if let Some(first_beyond) = first_beyond {
        let mut places = 0..;
        page.rest = page::rest(files.chunk_by(Found::is_beside).map(|run| {
            let beyond = run.iter().zip(&mut places).filter(|&(file, place)| order.key(place, file) >= first_beyond);
            (paths::text(run[0].folder().join("")), beyond.count())
        }));
    }
    Ok(GlobResult { paths, page })
}
