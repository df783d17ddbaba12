//! The file, code and web tools of a coding agent. Imports point down this list only.

pub mod binding;

pub mod tool;

pub mod render;

pub mod ast;
pub mod glob;
pub mod grep;
pub mod read;
pub mod web;

pub mod workspace;

pub mod cancel;
pub mod error;
pub mod options;
pub mod page;
pub mod paths;
pub mod pool;
pub mod text;

#[cfg(test)]
mod windows_paths;
