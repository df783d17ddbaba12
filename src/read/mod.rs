//! Reads a page of a file or folder, or an image or PDF.

mod options;

use std::time::Duration;

pub use options::{Content, Next, ReadOptions, ReadResult, Span};

use crate::{cancel::Cancel, error::Result};

pub const TIMEOUT: Duration = Duration::from_secs(60);

pub fn run(_options: &ReadOptions, _cancel: &Cancel) -> Result<ReadResult> {
    unimplemented!()
}
