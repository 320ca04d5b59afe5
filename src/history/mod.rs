//! Finds former units and their successors, in git and in uncommitted changes, with no checkout.
//!
//! Start at [`History::read`]. It has `walk` go back through the commits. For each one,
//! `trace_index` names the few sites that the commit could have affected, `revisions` evaluates
//! them as they were, and `renames` pairs the units that went with those that came.
//! `lineage` links those pairs into chains.
//!
//! `inheritance` looks for units that may still need an orphan. It asks `heirs` where a chain ends
//! in a deletion, `declarations` who spells out the names in the state, and `outsiders` about other
//! branches and trees.
//!
//! Units are compared by their `profile`s, in `similarity` for a rename and in `resemblance` and
//! `gains` for an heir. `census` says how rare each thing is that two units share.

mod accounts;
mod branch_renames;
mod branches;
mod census;
mod declarations;
mod definition;
mod departures;
mod edits;
mod entries;
mod evaluated;
mod fates;
mod first_names;
mod former;
mod gains;
mod heirs;
mod inheritance;
mod landings;
mod lineage;
mod marks;
mod matching;
mod module;
mod old_settings;
mod outsiders;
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
mod tracked;
mod walk;
mod wording;

pub use accounts::new_variables;
pub use branches::{BranchUnit, Branches, Tie, Trunk, units_at_merge_base};
pub use declarations::Declared;
pub use departures::Departure;
pub use former::Former;
pub use heirs::{Heir, Likeness};
pub use inheritance::Legacy;
pub use outsiders::Outsider;
pub use read::{Depth, History};
pub use timeline::LONGEST_MOVE;
pub use tracked::TrackedNames;
