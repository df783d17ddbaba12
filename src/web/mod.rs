//! Searches the web through a model provider.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{cancel::Cancel, error::Result};

pub const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Default, Deserialize, Serialize)]
pub struct Pending {}

pub async fn run(_options: &Pending, _cancel: &Cancel) -> Result<()> {
    unimplemented!()
}
