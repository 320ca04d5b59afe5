//! Decides who owns each state, and what to do about those that nobody does.
//!
//! Only `gather` does I/O. It hands an inventory to `classify` and `advise`, which are pure.

mod advise;
mod aliases;
mod block_versions;
mod check;
mod claimants;
mod claims;
mod classify;
mod contacts;
mod declared;
mod doubt;
mod doubts;
mod evidence;
mod expiry;
mod finding;
mod gather;
mod inventory;
mod listing;
mod merge;
mod misplaced;
mod namespace;
mod no_orphan;
mod notes;
mod outcome;
mod reused_addresses;
mod state_names;
mod status;
mod successors;
#[cfg(test)]
mod testing;

pub use crate::config::{Acknowledged, Origin};
pub use block_versions::BlockVersions;
pub use check::{Check, FailOn};
pub use contacts::Contacts;
pub use declared::declaration::{Declaration, Fate, Transfer};
pub use declared::routes::rebased;
pub use declared::validate::overlap;
pub use doubt::{Doubt, DoubtKind};
pub use evidence::Stored;
pub use finding::{Action, Finding};
pub use gather::OtherBranches;
pub use gather::{
    Breadth, Departure, Handover, Scope, forecast, gather, gather_despite_mistakes, with_aws_caller,
};
pub use misplaced::Misplaced;
pub use outcome::{Scan, Tally};
pub use status::{FormerId, Status, StatusKind};
