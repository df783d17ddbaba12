//! Which files exist and which can match.
//!
//! A call's options become a `plan` of places to start from. The `walk` goes through `folder`s, each of which makes its
//! `listing` current when it is reached, and drops the files whose `filter` lacks what the pattern `needs`. The `index`
//! holds those filters, so that a `sieve` can test them all at once and spare the walk whole folders.

mod access;
mod budget;
mod explain;
mod fill;
mod filter;
mod folder;
mod found;
mod globs;
mod grams;
mod ignores;
mod index;
mod listing;
mod needs;
mod options;
mod ordered;
mod pick;
mod plan;
mod platform;
mod root;
mod scope;
mod sieve;
pub mod spelling;
mod table;
mod texts;
mod walk;
mod wild;
mod witnesses;

pub use access::Wildcards;
pub use budget::cache_bytes;
pub use found::{Choice, Found, Order, Select, Skip};
pub use needs::Needs;
pub use options::{Access, Cache, Rule, ScopeOptions};
pub use ordered::search_in_order;
pub use plan::{Location, locations};
pub use root::on_idle;
pub use scope::Scope;
pub use texts::{Blocks, Turn};
pub use wild::Wild;
