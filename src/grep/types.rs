//! File types, from ripgrep's table.

use std::sync::LazyLock;

use ignore::types::{FileTypeDef, TypesBuilder};

use super::GrepOptions;
use crate::{
    error::{Error, Result},
    page::quoted,
    workspace::{Choice, Wild},
};

static TABLE: LazyLock<Vec<FileTypeDef>> = LazyLock::new(|| TypesBuilder::new().add_defaults().definitions());
/// Names of languages that the table knows otherwise.
const ALIASES: [(&str, &str); 6] =
    [("javascript", "js"), ("golang", "go"), ("c++", "cpp"), ("c#", "csharp"), ("shell", "sh"), ("text", "txt")];

pub struct Types {
    wanted: Vec<Wild>,
    excluded: Vec<Wild>,
}

impl Types {
    pub fn new(options: &GrepOptions) -> Result<Option<Self>> {
        let all = |names: &[String]| -> Result<Vec<Wild>> {
            let globs = names.iter().map(|name| globs(name, options.scope.lenient)).collect::<Result<Vec<_>>>()?;
            Ok(globs.concat().iter().filter_map(|glob| Wild::glob(glob).ok()).collect())
        };
        let (wanted, excluded) = (all(&options.types)?, all(&options.exclude_types)?);
        Ok((!wanted.is_empty() || !excluded.is_empty()).then_some(Self { wanted, excluded }))
    }

    pub fn choose(&self, name: &[u8]) -> Choice {
        let any = |globs: &[Wild]| globs.iter().any(|glob| glob.matches(name));
        if (self.wanted.is_empty() || any(&self.wanted)) && !any(&self.excluded) { Choice::Take } else { Choice::Leave }
    }
}

fn globs(typed: &str, lenient: bool) -> Result<Vec<String>> {
    let bare = typed.trim().trim_start_matches(['*', '.']).to_lowercase();
    let name =
        if lenient { ALIASES.iter().find(|(alias, _)| *alias == bare).map_or(&*bare, |alias| alias.1) } else { typed };
    if let Some(known) = TABLE.iter().find(|known| known.name() == name) {
        return Ok(known.globs().to_vec());
    }
    let extension = format!("*.{name}");
    if lenient && TABLE.iter().any(|known| known.globs().contains(&extension)) {
        return Ok(vec![extension]);
    }
    let near = TABLE
        .iter()
        .map(FileTypeDef::name)
        .min_by_key(|known| strsim::osa_distance(known, &bare[..bare.floor_char_boundary(40)]));
    Err(Error::invalid_arg(format!(
        "Unknown file type {}. Use one of ripgrep's, such as {}, or narrow with `globs`.",
        quoted(typed),
        near.unwrap_or("js")
    )))
}
