//! Finds former units and their successors, in git and in uncommitted changes, with no checkout.
//!
//! Start at [`History::read`]. It has `walk` go back through the commits. For each one,
//! `trace_index` names the few sites that the commit could have affected, `revisions` evaluates
//! them as they were, and `renames` pairs the units that went with those that came.
//! `lineage` links those pairs into chains. `heirs` looks further where a chain ends in a deletion.
//!
//! Units are compared by their `profile`s, in `similarity` for a rename and in `resemblance` and
//! `gains` for an heir. `census` says how rare each thing is that two units share.

mod branches;
mod census;
mod definition;
mod edits;
mod fates;
mod first_names;
mod former;
mod gains;
mod heirs;
mod landings;
mod lineage;
mod marks;
mod matching;
mod module;
mod past;
mod profile;
mod read;
mod remnants;
mod renames;
mod resemblance;
mod revisions;
mod shared_addresses;
mod similarity;
mod sources;
#[cfg(test)]
mod tests;
mod timeline;
mod trace_index;
mod walk;
mod wording;

pub use branches::{BranchUnit, Branches, Tie, Trunk, units_at_merge_base};
pub use former::Former;
pub use heirs::Likeness;
pub use read::{Depth, History};
