//! Finds lines by content.

mod options;

use std::time::Duration;

pub use options::{Case, GrepFile, GrepMatch, GrepOptions, GrepResult, OutputMode};

use crate::{cancel::Cancel, error::Result, pool::Lane};

pub const TIMEOUT: Duration = Duration::from_secs(60);

impl GrepOptions {
    pub fn lane(&self) -> Lane {
        Lane::Search
    }
}

pub fn run(_options: &GrepOptions, _cancel: &Cancel) -> Result<GrepResult> {
    unimplemented!()
}
