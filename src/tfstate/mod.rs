//! Reads a state file, and decides whether two resources are the same.
//!
//! Start at [`State::read`]. A state holds secrets, so only what [`Detail`] asks for is kept.

mod address;
mod comparison;
mod content;
mod file;
mod instance;
mod keep;
mod provider;
pub mod resource_types;
mod selector;
mod state;
mod version3;
mod version4;

pub use comparison::Comparison;
pub use content::Content;
pub use file::Detail;
pub use instance::{Identity, Instance};
pub use provider::ProviderRef;
pub use selector::Selector;
pub use state::State;

#[cfg(test)]
mod tests;
