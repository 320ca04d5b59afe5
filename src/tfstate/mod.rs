//! Reads a state file, and decides whether two resources are the same.
//!
//! Start at [`State::read`]. A state holds secrets, so only what [`Detail`] asks for is kept.
//! [`Index`] applies the rules of docs/resources.md to the facts in `resource_types.hcl`.

mod address;
mod attributes;
mod comparison;
mod content;
mod file;
mod full_name;
mod grant;
mod identity;
mod index;
mod instance;
mod keep;
mod other_names;
mod protection;
mod provider;
mod record;
mod reference;
mod resource_types;
mod sameness;
mod scope;
mod selector;
mod state;
mod version3;
mod version4;
mod whereabouts;

pub use address::{Step as AddressStep, steps as address_steps};
pub use comparison::Comparison;
pub use content::Content;
pub use file::Detail;
pub use index::{Index, Proof, Tie};
pub use instance::Instance;
pub use provider::ProviderRef;
pub use record::Record;
pub use reference::Relation;
pub use selector::Selector;
pub use state::State;
pub use whereabouts::Whereabouts;

#[cfg(test)]
mod tests;
