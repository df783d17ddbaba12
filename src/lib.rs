//! The file, code and web tools of a coding agent. Imports point down this list only.
//!
//! Beside `binding`, a module is public only if a fuzz target needs it, so that the compiler can report dead code.

pub mod binding;

mod tool;

mod render;

pub mod ast;
mod glob;
pub mod grep;
mod read;
pub mod web;

pub mod workspace;

pub mod cancel;
pub mod error;
mod options;
mod page;
mod paths;
mod pool;
mod text;

#[cfg(test)]
mod windows_paths;
