//! Decides who owns each state, and what to do about those that nobody does.
//!
//! Only `gather` does I/O. It hands an inventory to `classify` and `advise`, which are pure.

mod advise;
mod aliases;
mod check;
mod claimants;
mod claims;
mod classify;
mod doubts;
mod evidence;
mod finding;
mod gather;
mod inventory;
mod listing;
mod merge;
mod namespace;
mod no_orphan;
mod notes;
mod outcome;
mod reused_addresses;
mod status;
mod successors;
#[cfg(test)]
mod testing;

pub use check::{Check, FailOn};
pub use doubts::{Doubt, DoubtKind};
pub use evidence::Stored;
pub use finding::{Action, Finding};
pub use gather::{Breadth, Scope, gather};
pub use outcome::{Scan, Tally};
pub use status::{FormerId, Status, StatusKind};
