//! A model's tool call, from its raw arguments to the text it reads.

use serde::{Deserialize, Serialize};

use crate::{cancel::Cancel, error::Result};

#[derive(Default, Deserialize, Serialize)]
pub struct Pending {}

pub async fn run(_request: Pending, _cancel: Cancel) -> Result<()> {
    unimplemented!()
}
