//! What live units' modules refer to outside their own states: the resources that they import, and
//! the states that they read. Until a unit is applied, only its configuration shows these.
//!
//! `units` goes through the tree. For each unit, `modules` reads the files that have such blocks,
//! `variables` finds the values that the engine would be given, and `blocks` evaluates the blocks
//! in a `scope`.

mod blocks;
mod modules;
mod scope;
mod units;
mod variables;

pub use blocks::Import;
pub use units::{UnitReferences, references_in};
