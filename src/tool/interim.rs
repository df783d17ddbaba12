//! Stand-ins for workspace functions that are about to land.
#![allow(missing_docs)]
use std::path::{Path, PathBuf};

use crate::{
    error::Result,
    page::Place,
    read::ReadOptions,
    workspace::{Access, ScopeOptions},
};

pub struct Location {
    pub path: PathBuf,
    pub real: PathBuf,
    pub is_dir: bool,
    pub named: bool,
}
fn at(path: PathBuf) -> Location {
    Location { real: dunce::canonicalize(&path).unwrap_or(path.clone()), is_dir: path.is_dir(), path, named: true }
}
pub fn locations(scope: &ScopeOptions) -> Result<Vec<Location>> {
    let cwd = scope.cwd.clone().unwrap_or_default();
    Ok(if scope.paths.is_empty() { vec![at(cwd)] } else { scope.paths.iter().map(|path| at(cwd.join(path))).collect() })
}
pub fn locate(options: &ReadOptions) -> Result<Location> {
    Ok(at(options.cwd.clone().unwrap_or_default().join(&options.path)))
}
pub fn rest(_paths: Vec<&str>) -> Vec<Place> {
    Vec::new()
}
pub struct Wildcards;
impl Wildcards {
    pub fn new(_: &Access) -> Self {
        Self
    }
    pub fn deciding_rule(&self, _: &Path) -> Option<usize> {
        None
    }
}
