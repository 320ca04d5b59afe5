//! What a state file holds, and when two resources are the same.

mod content;
mod file;
mod instance;
mod resources;
mod selector;

pub use content::{Content, State};
pub use file::Detail;
pub use instance::{Identity, Instance, ProviderRef};
pub use selector::Selector;

#[cfg(test)]
mod tests;
