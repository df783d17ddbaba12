//! Reads a page of a file or folder, or an image or PDF.

mod folder;
mod lines;
mod media;
mod notebook;
mod options;
mod skip;

use std::{
    fs::File,
    io::{self, Read, Seek},
    path::Path,
    time::Duration,
};

use encoding_rs::UTF_8;
pub use options::{Content, Next, ReadOptions, ReadResult, Span};

use crate::{
    cancel::Cancel,
    error::{Code, Error, Result},
    page::{Note, quoted},
    paths,
    text::{self, LineEnds, Reader},
    workspace::Location,
};

pub const TIMEOUT: Duration = Duration::from_secs(60);
const LIMIT: usize = 2000;
const MAX_BYTES: usize = 51_200;
/// A page must fit in one JavaScript string, even with every byte escaped.
const LARGEST_PAGE: usize = 64 << 20;

impl ReadOptions {
    fn line_limit(&self) -> usize {
        if self.limit == 0 { LIMIT } else { self.limit }
    }

    fn byte_limit(&self) -> usize {
        self.max_bytes.map_or(MAX_BYTES, usize::from).min(LARGEST_PAGE)
    }

    /// The number of the first line or entry, where `total` is only asked for a negative offset.
    fn first(&self, total: impl FnOnce() -> Result<usize>) -> Result<usize> {
        let distance = usize::try_from(self.offset.unsigned_abs()).unwrap_or(usize::MAX);
        Ok(if self.offset < 0 { total()?.saturating_sub(distance) + 1 } else { distance.max(1) })
    }
}

/// What `run` would open, or the path as given if there is nothing there.
pub fn locate(options: &ReadOptions) -> Result<Location> {
    if options.path.is_empty() {
        return Err(Error::invalid_arg("`path` is required."));
    }
    let cwd = paths::cwd(options.cwd.as_deref())?;
    let asked = paths::resolve(&cwd, &options.path);
    let meant = (options.lenient && !paths::exists(&asked)).then(|| paths::repair(&cwd, &options.path)).flatten();
    Ok(Location::new(meant.unwrap_or(asked), true))
}

pub fn run(options: &ReadOptions, cancel: &Cancel) -> Result<ReadResult> {
    cancel.check()?;
    let Location { path, .. } = locate(options)?;
    let mut notes = Vec::new();
    if options.lenient && path != paths::resolve(&paths::cwd(options.cwd.as_deref())?, &options.path) {
        let said = format!("There is no {}, so this is {}.", quoted(&options.path), quoted(&path.to_string_lossy()));
        notes.push(Note::new("path-repaired", said));
    }
    let kind = path.metadata().map_err(|cause| paths::unreachable("File", &path, &cause))?;
    let content = if kind.is_dir() {
        folder::read(&path, options, cancel)?
    } else if kind.is_file() {
        file(&path, options, &mut notes, cancel)?
    } else {
        return Err(paths::not_regular(&path));
    };
    Ok(ReadResult { path: paths::text(path), content, notes })
}

fn file(path: &Path, options: &ReadOptions, notes: &mut Vec<Note>, cancel: &Cancel) -> Result<Content> {
    let failed = |cause: io::Error| Error::io("read", path, &cause);
    let encoding = text::encoding(options.encoding.as_deref())?;
    let (file, metadata) = text::open(path).map_err(failed)?;
    let size = metadata.len();
    let mut head = Vec::with_capacity(media::SIGNATURE_BYTES);
    (&file).take(media::SIGNATURE_BYTES as u64).read_to_end(&mut head).map_err(failed)?;
    let open = |encoding| Reader::new(rewound(&file)?, size, encoding, LineEnds::Unify);
    if let Some(format) = media::Format::of(&head, || open(UTF_8).is_ok_and(|reader| reader.binary || reader.malformed))
    {
        return media::read(format, path, rewound(&file).map_err(failed)?, size, notes);
    }
    if options.encoding.is_none() && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ipynb")) {
        let cells = notebook::cells(open(UTF_8).map_err(failed)?, notes, cancel);
        if let Some(cells) = cells {
            let open = || Reader::new(io::Cursor::new(&cells), cells.len() as u64, UTF_8, LineEnds::Unify);
            let (lines, span) = lines::page(path, open, &[], options, notes, cancel)?;
            return Ok(Content::Notebook { lines, span });
        }
    }
    let mut marks = Vec::new();
    if skip::is_worthwhile(size, options.offset) && open(encoding).is_ok_and(|reader| reader.can_jump()) {
        marks = skip::marks(&file, size, usize::try_from(options.offset).unwrap_or(usize::MAX), cancel);
    }
    let (lines, span) = lines::page(path, || open(encoding), &marks, options, notes, cancel)?;
    if size > 0 && media::is_promised_by(path) {
        notes
            .push(Note::new("not-media", "Shown as text: the content is not the image or PDF that the name suggests."));
    }
    Ok(Content::Text { lines, span })
}

fn rewound(mut file: &File) -> io::Result<&File> {
    file.rewind().map(|()| file)
}

fn out_of_range(offset: usize, what: &str, has: String) -> Error {
    Error::new(Code::InvalidArg, format!("Offset {offset} is out of range: the {what} has {has}."))
}
