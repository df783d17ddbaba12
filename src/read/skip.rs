//! Finds where a far line of a large file starts, by counting line ends in parallel and decoding nothing.

use std::{
    fs::File,
    io,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use crate::{cancel::Cancel, pool, text::count_lines};

const BLOCK_BYTES: u64 = 256 << 10;
/// A smaller file is read through sooner than a second thread wakes.
const SMALLEST_FILE: u64 = 4 * BLOCK_BYTES;

/// The start of a line.
#[derive(Clone, Copy)]
pub struct Mark {
    pub lines_before: usize,
    pub position: u64,
}

/// Line starts, one for each block that ends a line, up to about `line`. The file's lines must end in the byte LF.
pub fn marks(file: &File, size: u64, line: usize, cancel: &Cancel) -> Vec<Mark> {
    let seen = AtomicUsize::new(0);
    let blocks: Vec<_> = (0..size).step_by(BLOCK_BYTES as usize).take(1 << 22).collect();
    let proceed = || (seen.load(Relaxed) < line && !cancel.is_stopped()).then_some(());
    let counted = pool::map_while(&blocks, proceed, |&start, ()| {
        let block = scan(file, start, size.min(start + BLOCK_BYTES));
        seen.fetch_add(block.as_ref().map_or(0, |(lines, _)| *lines), Relaxed);
        block
    });
    // The reader that takes over meets an error again, and reports it.
    let ends = counted.into_iter().map_while(Result::ok).filter(|(lines, _)| *lines > 0);
    let marks = ends.scan(0, |lines_before, (lines, position)| {
        *lines_before += lines;
        Some(Mark { lines_before: *lines_before, position })
    });
    marks.collect()
}

pub fn is_worthwhile(size: u64, offset: i64) -> bool {
    size >= SMALLEST_FILE && !matches!(offset, 0 | 1)
}

/// How many lines end in a range of bytes, and where the line after them starts.
fn scan(file: &File, mut position: u64, end: u64) -> io::Result<(usize, u64)> {
    let (mut buffer, mut lines, mut next_line) = ([0; 64 << 10], 0, position);
    while position < end {
        let room = buffer.len().min((end - position) as usize);
        let length = read_at(file, &mut buffer[..room], position)?;
        if length == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Some(last) = memchr::memrchr(b'\n', &buffer[..length]) {
            lines += count_lines(&buffer[..=last]);
            next_line = position + last as u64 + 1;
        }
        position += length as u64;
    }
    Ok((lines, next_line))
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, position)
}

#[cfg(windows)]
fn read_at(file: &File, buffer: &mut [u8], position: u64) -> io::Result<usize> {
    std::os::windows::fs::FileExt::seek_read(file, buffer, position)
}
