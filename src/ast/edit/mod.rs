//! Structural rewrite that loses no code.
//!
//! Each match is `trace`d against the pattern and becomes a `step`, whose `layout` changes only what the rewrite
//! changes. The steps are written (`write`), the result is parsed and compared with the old tree (`verify`), and
//! `settle` repairs or skips those that would change anything else. Only an `island` or an `excerpt` is parsed where
//! that gives a sure answer. `apply` then replaces all files or none.

mod apply;
mod diff;
mod excerpt;
mod gap;
mod indent;
mod island;
mod layout;
mod misread;
mod pen;
mod quirks;
mod recipe;
mod settle;
mod step;
mod survey;
mod trace;
mod verify;
mod write;

use std::{collections::HashSet, path::PathBuf, sync::OnceLock};

use apply::Change;
use recipe::{Recipe, Rewrite};
use xxhash_rust::xxh3::Xxh3;

use super::{
    explain,
    language::Lang,
    options::{AstEditOptions, AstEditResult, EditedFile, Skipped},
    query::{Query, check_length},
    scan::{File, Quota, scan},
    source::Locator,
};
use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
    page::{Note, counted, listed},
    paths,
};

pub fn edit(options: &AstEditOptions, cancel: &Cancel) -> Result<AstEditResult> {
    let plan = Plan::new(options, cancel)?;
    if options.apply { plan.apply(cancel) } else { Ok(plan.preview) }
}

/// An edit, worked out in full and not yet written.
pub struct Plan {
    pub preview: AstEditResult,
    changes: Vec<Change>,
}

/// What becomes of one file.
#[derive(Default)]
struct Outcome {
    change: Option<(EditedFile, Change)>,
    skipped: Vec<Skipped>,
    /// Matches that the rewrite leaves as they are.
    unchanged: usize,
}

impl Plan {
    pub fn new(options: &AstEditOptions, cancel: &Cancel) -> Result<Self> {
        let rewrite = options.rewrite.as_deref();
        let rewrite =
            rewrite.ok_or_else(|| Error::invalid_arg("`rewrite` is required. An empty one deletes each match."))?;
        check_length("rewrite", rewrite)?;
        let cwd = paths::cwd(options.find.scope.cwd.as_deref())?;
        let query = Query::new(&options.find, cancel)?;
        let rewrite = Rewrite::new(rewrite, &query)?;
        let scanned = explain::find(&options.find, cancel, |query| {
            let editor =
                Editor { query, rewrite: &rewrite, recipes: [const { OnceLock::new() }; _], cwd: &cwd, cancel };
            scan(query, Quota { kept: usize::MAX, counted: usize::MAX }, cancel, |file| editor.file(file))
        })?;
        if scanned.timed_out || cancel.is_stopped() {
            let Error { code, message } = cancel.error();
            return Err(Error::new(code, format!("{message} Nothing was changed.")));
        }

        let mut preview = AstEditResult { notes: scanned.notes, ..AstEditResult::default() };
        let (mut changes, mut known, mut digest, mut unchanged) = (Vec::new(), HashSet::new(), Xxh3::new(), 0);
        for (_, _, outcome) in scanned.files {
            let outcome = outcome?;
            if let Some((file, change)) = outcome.change {
                // A link and its target are one file.
                if !known.insert(change.real.clone()) {
                    continue;
                }
                for part in [change.real.as_os_str().as_encoded_bytes(), &change.old, &change.new] {
                    digest.update(&part.len().to_le_bytes());
                    digest.update(part);
                }
                preview.replacements += file.replacements;
                preview.files.push(file);
                changes.push(change);
            }
            preview.skipped.extend(outcome.skipped);
            unchanged += outcome.unchanged;
        }
        preview.digest = format!("{:032x}", digest.digest128());
        if changes.is_empty() && rewrite.is_unbalanced() && !preview.skipped.is_empty() {
            return Err(Error::invalid_pattern("Invalid `rewrite`: its brackets do not pair up, so no result parses."));
        }
        if options.expect.as_ref().is_some_and(|expected| *expected != preview.digest) {
            let message = "The files have changed since the preview, so nothing was written. Preview the edit again.";
            return Err(Error::new(Code::Stale, message));
        }

        if changes.is_empty() && unchanged > 0 {
            let message = format!("The rewrite equals the code in {}.", counted(unchanged, "match"));
            preview.notes.insert(0, Note::new("unchanged", message));
        }
        if query.rule.as_ref().is_some_and(|rule| rule.has_fix) {
            preview.notes.push(Note::new("fix-ignored", "The rule's fix was ignored in favour of `rewrite`."));
        }
        let obstacle = |change: &Change| Some(format!("{} ({})", paths::shown(&cwd, &change.path), change.obstacle?));
        let obstacles: Vec<_> = changes.iter().filter_map(obstacle).collect();
        if !obstacles.is_empty() {
            let message =
                format!("Cannot be replaced: {}. Fix that, or exclude with `globs`.", listed(obstacles.iter()));
            if options.apply {
                return Err(Error::new(Code::Io, format!("{message} Nothing was changed.")));
            }
            preview.notes.insert(0, Note::new("unwritable", message));
        }
        Ok(Self { preview, changes })
    }

    /// Each file to be replaced: its path, and where that leads.
    pub fn paths(&self) -> impl Iterator<Item = (&PathBuf, &PathBuf)> {
        self.changes.iter().map(|change| (&change.path, &change.real))
    }

    pub fn apply(self, cancel: &Cancel) -> Result<AstEditResult> {
        apply::apply(&self.changes, cancel)?;
        Ok(AstEditResult { applied: true, ..self.preview })
    }
}

struct Editor<'e> {
    query: &'e Query<'e>,
    rewrite: &'e Rewrite,
    recipes: [OnceLock<Result<Recipe<'e>>>; Lang::all_langs().len()],
    cwd: &'e std::path::Path,
    cancel: &'e Cancel,
}

impl Editor<'_> {
    fn file(&self, file: &File) -> Result<Outcome> {
        let File { source, found, .. } = file;
        let old = &*source.text;
        let (mut new, mut at) = (String::new(), 0);
        let (mut rewritten, mut skipped, mut edits, mut matches) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for unit in &file.units {
            let (syntax, offset) = (unit.document.syntax(), unit.offset);
            let Some(program) = self.query.program(syntax.lang) else { continue };
            let recipe = self.recipes[syntax.lang as usize]
                .get_or_init(|| self.rewrite.recipe(syntax.lang, program, self.cancel));
            let recipe = recipe.as_ref().map_err(Error::clone)?;
            let settled = settle::settle(unit, recipe, self.query.rule.is_some(), file.trees, self.cancel);
            matches += unit.matches.len();
            skipped.extend(settled.skipped.into_iter().map(|(start, reason)| (offset + start, reason)));
            let starts = settled.rewritten.iter().map(|start| offset + start);
            if offset < at {
                skipped.extend(
                    starts.map(|start| (start, "the markup around it is rewritten; run the edit again".into())),
                );
            } else if offset > 0 && settled.text.to_ascii_lowercase().contains("</script") {
                skipped.extend(starts.map(|start| (start, "</script would end the script".into())));
            } else if !settled.rewritten.is_empty() {
                rewritten.extend(starts);
                new.push_str(&old[at..offset]);
                let changes = settled.changes.into_iter();
                edits.extend(changes.map(|(old, start)| (old.start + offset..old.end + offset, start + new.len())));
                new.push_str(&settled.text);
                at = offset + syntax.text.len();
            }
        }
        new.push_str(&old[at..]);

        let mut outcome =
            Outcome { unchanged: matches.saturating_sub(rewritten.len() + skipped.len()), ..Outcome::default() };
        if new != old {
            match source.encode_in_place(&new) {
                Ok(bytes) => {
                    let path = found.path();
                    let diff = diff::unified(&paths::shown(self.cwd, &path), source, &new, &edits);
                    let edited = EditedFile { path: found.path_text(), replacements: rewritten.len(), diff };
                    outcome.change = Some((edited, Change::new(path, source.bytes.to_vec(), bytes)));
                }
                Err(reason) => skipped.extend(rewritten.into_iter().map(|start| (start, reason.into()))),
            }
        }
        skipped.sort();
        let mut locator = Locator::new(old);
        let place = |(start, reason): (usize, String)| Skipped {
            path: found.path_text(),
            line: locator.seek(start).0,
            reason: source.shown(&reason).into(),
        };
        outcome.skipped = skipped.into_iter().map(place).collect();
        Ok(outcome)
    }
}
