//! A page of a folder's entries.

use std::{fs, io, path::Path};

use super::{Content, Next, ReadOptions, Span, out_of_range};
use crate::{
    cancel::Cancel,
    error::{Error, Result},
    page::counted,
};

pub fn read(path: &Path, options: &ReadOptions, cancel: &Cancel) -> Result<Content> {
    let failed = |cause: io::Error| Error::io("read", path, &cause);
    // One string holds every name, since most of a large folder's are never shown.
    let (mut names, mut ends) = (String::new(), Vec::new());
    for entry in fs::read_dir(path).map_err(failed)? {
        if ends.len() % 1024 == 0 {
            cancel.check()?;
        }
        let entry = entry.map_err(failed)?;
        let is_folder =
            entry.file_type().is_ok_and(|kind| kind.is_dir() || (kind.is_symlink() && entry.path().is_dir()));
        names.push_str(&entry.file_name().to_string_lossy());
        names.extend(is_folder.then_some('/'));
        ends.push(names.len());
    }
    let mut start = 0;
    let mut all: Vec<_> = ends.into_iter().map(|end| &names[std::mem::replace(&mut start, end)..end]).collect();
    let total = all.len();
    let offset = options.first(|| Ok(total))?;
    if offset > total.max(1) {
        return Err(out_of_range(offset, "folder", counted(total, "entry")));
    }
    // Bytes sort as UTF-16 does, except that what lies beyond U+FFFF comes before U+E000.
    let same_as_bytes = names.bytes().max() < Some(0xF0);
    let order = |a: &&str, b: &&str| if same_as_bytes { a.cmp(b) } else { a.encode_utf16().cmp(b.encode_utf16()) };
    let end = (offset - 1).saturating_add(options.line_limit());
    if end < total {
        all.select_nth_unstable_by(end, order);
        all.truncate(end);
    }
    all.sort_unstable_by(order);
    let mut used = 0;
    let fits = |(index, name): &(usize, &str)| {
        used += name.len() + 1;
        *index == 0 || used <= options.byte_limit()
    };
    let entries: Vec<_> =
        all.into_iter().skip(offset - 1).enumerate().take_while(fits).map(|(_, name)| name.into()).collect();
    let next = Some(Next { offset: offset + entries.len(), column: None }).filter(|next| next.offset <= total);
    Ok(Content::Directory { entries, span: Span { offset, total: Some(total), next } })
}
