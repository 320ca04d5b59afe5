//! Backends, addresses and patterns; what a state file holds; when two resources are the same.

mod address;
mod backend;
mod content;
mod file;
mod instance;
mod pattern;
mod resources;
mod selector;

pub use address::{Address, Bucket, DEFAULT_WORKSPACE, Home, Scheme};
pub use backend::{Backend, Location, Setting};
pub use content::{Content, State};
pub use file::Detail;
pub use instance::{Identity, Instance, ProviderRef};
pub use pattern::{Pattern, PatternIndex};
pub use selector::Selector;

#[cfg(test)]
mod tests;
