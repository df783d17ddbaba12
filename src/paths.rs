//! Paths as callers write them: made absolute, matched with look-alikes, or answered with near names.

use std::{
    borrow::Cow,
    cell::RefCell,
    fs,
    path::{Component, Path, PathBuf},
};

use unicode_normalization::UnicodeNormalization;

use crate::error::{Code, Error, Result};

const SUGGESTIONS: usize = 3;

pub fn cwd(given: Option<&Path>) -> Result<PathBuf> {
    let given = given.filter(|path| !path.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::path::absolute(given).map(|path| normalize(&path)).map_err(|cause| Error::io("use", given, &cause))
}

/// Expands `~` and resolves against `base` by spelling alone, as both hosts do.
pub fn resolve(base: &Path, text: &str) -> PathBuf {
    let text = if cfg!(windows) { Cow::Owned(from_windows(text)) } else { Cow::Borrowed(text) };
    let in_home = text.strip_prefix("~/").or((text == "~").then_some(""));
    match in_home.and_then(|rest| Some(std::env::home_dir()?.join(rest))) {
        Some(path) => normalize(&path),
        None => normalize(&base.join(&*text)),
    }
}

/// One spelling, with forward slashes, for the ways a Windows path is typed: native, verbatim, Git Bash and WSL.
pub fn from_windows(text: &str) -> String {
    let text = text.replace('\\', "/");
    if let Some(rest) = text.strip_prefix("//?/") {
        return rest.strip_prefix("UNC/").map_or_else(|| rest.to_owned(), |share| format!("//{share}"));
    }
    let mounted = ["/mnt/", "/cygdrive/", "/"].iter().find_map(|mount| text.strip_prefix(mount));
    match (mounted.map(str::as_bytes), text.as_bytes()) {
        (Some([drive] | [drive, b'/', ..]), _) | (_, [drive, b':', b'/', ..]) if drive.is_ascii_alphabetic() => {
            let rest = mounted.map_or(text.get(3..), |mounted| mounted.get(2..));
            format!("{}:/{}", drive.to_ascii_uppercase() as char, rest.unwrap_or(""))
        }
        _ => text,
    }
}

pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            Component::CurDir => {}
            _ => normal.push(component),
        }
    }
    normal
}

thread_local! {
    static RESOLVED: RefCell<Option<Vec<(PathBuf, PathBuf)>>> = const { RefCell::new(None) };
}

/// While this lives, `real` resolves the first few paths on this thread only once. A permission check and the search
/// that follows it ask about the same ones.
pub struct Resolved(());

impl Resolved {
    const MOST: usize = 8;

    pub fn hold() -> Self {
        RESOLVED.set(Some(Vec::new()));
        Self(())
    }
}

impl Drop for Resolved {
    fn drop(&mut self) {
        RESOLVED.set(None);
    }
}

/// Resolves the links in as much of `path` as exists.
pub fn real(path: &Path) -> PathBuf {
    RESOLVED.with_borrow_mut(|held| {
        if let Some((_, real)) = held.iter().flatten().find(|(known, _)| known.as_os_str() == path.as_os_str()) {
            return real.clone();
        }
        let real = resolve_links(path);
        if let Some(held) = held.as_mut().filter(|held| held.len() < Resolved::MOST) {
            held.push((path.to_owned(), real.clone()));
        }
        real
    })
}

/// `path` and the folders above it, apart from those too long to exist. Asking for each would take quadratic time.
fn reachable(path: &Path) -> impl Iterator<Item = &Path> {
    const LONGEST: usize = if cfg!(windows) { 32 << 10 } else { 4 << 10 };
    path.ancestors().filter(|part| part.as_os_str().len() <= LONGEST)
}

fn resolve_links(path: &Path) -> PathBuf {
    let resolved = reachable(path).find_map(|part| {
        let mut real = dunce::canonicalize(part).ok()?;
        real.extend(path.strip_prefix(part).ok()?);
        Some(real)
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

pub fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn text(path: PathBuf) -> String {
    path.into_os_string().into_string().unwrap_or_else(|path| path.to_string_lossy().into_owned())
}

/// As short as it can be said from `cwd`.
pub fn shown(cwd: &Path, path: &Path) -> String {
    let inside = path.strip_prefix(cwd).ok().filter(|rest| !rest.as_os_str().is_empty());
    inside.unwrap_or(path).to_string_lossy().into_owned()
}

/// The same text for names that look the same: composed or not, any kind of space, quote or dash.
pub fn looks(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        return Cow::Borrowed(name);
    }
    let plain = |c| match c {
        '\u{2018}' | '\u{2019}' | '\u{2BC}' => '\'',
        '\u{201C}' | '\u{201D}' => '"',
        '\u{2010}'..='\u{2015}' => '-',
        _ => c,
    };
    name.nfkc().map(plain).collect()
}

fn names(folder: &Path) -> impl Iterator<Item = std::ffi::OsString> {
    fs::read_dir(folder).into_iter().flatten().map_while(|entry| Some(entry.ok()?.file_name()))
}

/// The one existing path that a missing `text` evidently means.
pub fn repair(base: &Path, text: &str) -> Option<PathBuf> {
    let bare = text.trim().trim_matches(['"', '\'', '`']);
    let url = url::Url::parse(bare).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
    let url = url.map(self::text).unwrap_or_default();
    let mention = without_position(bare.strip_prefix('@').unwrap_or(bare)).0;
    let spellings = [text, bare, &url, mention, &unescaped(bare), &bare.replace('\\', "/")];
    let spelled = spellings.iter().filter(|text| !text.is_empty()).find_map(|text| look_alike(&resolve(base, text)));
    spelled.or_else(|| rebased(base, mention))
}

/// Splits off the line in `a.ts:12`, `a.ts:12:5`, `a.ts:12-20` or `a.ts#L12`.
pub fn without_position(text: &str) -> (&str, Option<i64>) {
    let is_position = |rest: &str| rest.chars().all(|c| c.is_ascii_digit() || ":-LC".contains(c));
    let splits = text.match_indices([':', '#']).map(|(at, _)| (&text[..at], &text[at + 1..]));
    let line = |rest: &str| rest.trim_start_matches('L').split([':', '-', 'C']).next()?.parse().ok();
    let mut splits = splits.filter(|(path, rest)| !path.is_empty() && rest.len() < 40 && is_position(rest));
    splits.find_map(|(path, rest)| Some((path, Some(line(rest)?)))).unwrap_or((text, None))
}

/// Undoes the backslashes that a shell or a glob needs, as in `app/\[id\]/my\ page.tsx`.
fn unescaped(text: &str) -> String {
    let escapes = |at: usize| text[at + 1..].starts_with(|c| " []()&$'".contains(c));
    text.char_indices().filter(|&(at, c)| c != '\\' || !escapes(at)).map(|(_, c)| c).collect()
}

/// A path in `base` that was given the wrong start: `/src/a.ts`, or the name of `base` under a folder that is not there.
fn rebased(base: &Path, text: &str) -> Option<PathBuf> {
    let path = resolve(base, text);
    let is_wrong_start = |start: &&Path| {
        let top_is_missing = || reachable(&path).any(|top| top.parent() == Some(start) && !exists(top));
        if start.parent().is_none() {
            top_is_missing()
        } else {
            start.file_name() == base.file_name() && !exists(start)
        }
    };
    let mut starts = reachable(&path).filter(is_wrong_start);
    starts.find_map(|start| Some(normalize(&base.join(path.strip_prefix(start).ok()?))).filter(|meant| exists(meant)))
}

fn look_alike(path: &Path) -> Option<PathBuf> {
    let mut found = reachable(path).find(|part| exists(part))?.to_owned();
    for wanted in path.strip_prefix(&found).ok()? {
        if exists(&found.join(wanted)) {
            found.push(wanted);
            continue;
        }
        let wanted = wanted.to_string_lossy();
        let wanted = looks(&wanted);
        let alike: Vec<_> = names(&found).filter(|name| looks(&name.to_string_lossy()) == wanted).collect();
        let [only] = &alike[..] else { return None };
        found.push(only);
    }
    Some(found)
}

/// Existing paths close to a missing one, the closest first.
pub fn near(path: &Path) -> Vec<PathBuf> {
    let Some(folder) = reachable(path.parent().unwrap_or(Path::new(""))).find(|part| part.is_dir()) else {
        return Vec::new();
    };
    let mut rest = path.strip_prefix(folder).unwrap_or(path).iter();
    let key = |name: &std::ffi::OsStr| looks(&name.to_string_lossy()).to_lowercase();
    let Some(wanted) = rest.next().map(key).filter(|name| name.len() < 1024) else { return Vec::new() };
    let stem = |name: &str| name.split('.').find(|part| !part.is_empty()).unwrap_or(name).to_owned();
    let (wanted_stem, slips) = (stem(&wanted), (wanted.len() / 4).clamp(1, 3));
    let mut close: Vec<_> = names(folder)
        .filter_map(|name| {
            let known = key(&name);
            let holds = |outer: &str, inner: &str| inner.len() > 2 && outer.contains(inner);
            let related = holds(&known, &wanted) || holds(&wanted, &known) || stem(&known) == wanted_stem;
            let distance = (related || known.len().abs_diff(wanted.len()) <= slips)
                .then(|| strsim::osa_distance(&known, &wanted))
                .filter(|&distance| related || distance <= slips)?;
            let mut whole = folder.join(&name);
            whole.extend(rest.clone());
            Some(if exists(&whole) { (false, distance, whole) } else { (true, distance, folder.join(name)) })
        })
        .collect();
    close.sort();
    close.into_iter().take(SUGGESTIONS).map(|(.., path)| path).collect()
}

/// `what` is "File" or "Path".
pub fn not_found(what: &str, path: &Path) -> Error {
    let mut message = format!("{what} not found: {}", path.display());
    let near = near(path);
    if let Ok(target) = path.read_link() {
        message += &format!("\nIt is a link to {}, which leads nowhere.", target.display());
    } else if !near.is_empty() {
        message += "\n\nDid you mean one of these?";
        near.iter().for_each(|path| message += &format!("\n{}", path.display()));
    } else if let Some(folder) = reachable(path).find(|part| part.is_dir()) {
        message += &format!("\nThe nearest folder that exists is {}. Find the file with glob.", folder.display());
    }
    Error::new(Code::NotFound, message)
}

/// Why `path` could not be looked at.
pub fn unreachable(what: &str, path: &Path, cause: &std::io::Error) -> Error {
    use std::io::ErrorKind::{InvalidInput, NotADirectory, NotFound};
    match cause.kind() {
        NotFound | NotADirectory => not_found(what, path),
        InvalidInput => Error::invalid_arg(format!("Invalid path {path:?}: {cause}.")),
        _ => Error::io("open", path, cause),
    }
}

pub fn not_regular(path: &Path) -> Error {
    Error::new(Code::NotText, format!("Not a regular file: {} is a pipe, socket or device.", path.display()))
}

#[cfg(test)]
mod tests {
    use super::from_windows;

    #[test]
    fn windows_spellings_of_one_path_agree() {
        let drive = [r"C:\proj\src", "c:/proj/src", "/c/proj/src", "/mnt/c/proj/src", r"\\?\C:\proj\src"];
        assert_eq!(drive.map(from_windows), ["C:/proj/src"; 5]);
        let share = [r"\\wsl$\Ubuntu\home", r"\\?\UNC\wsl$\Ubuntu\home", "//wsl$/Ubuntu/home"];
        assert_eq!(share.map(from_windows), ["//wsl$/Ubuntu/home"; 3]);
        assert_eq!([r"src\*.ts", "/c", "/code/a", "c"].map(from_windows), ["src/*.ts", "C:/", "/code/a", "c"]);
    }
}
