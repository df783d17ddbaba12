//! Finds and rewrites code by its syntax tree.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{cancel::Cancel, error::Result};

pub const SEARCH_TIMEOUT: Duration = Duration::from_secs(20);
pub const EDIT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Default, Deserialize, Serialize)]
pub struct Pending {}

pub fn search(_options: &Pending, _cancel: &Cancel) -> Result<()> {
    unimplemented!()
}

pub fn edit(_options: &Pending, _cancel: &Cancel) -> Result<()> {
    unimplemented!()
}
