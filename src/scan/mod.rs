//! Decides who owns each state, and what to do about those that nobody does.
//!
//! Only `gather` does I/O. It hands an inventory to `classify` and `advise`, which are pure.

mod advise;
mod check;
mod claimants;
mod claims;
mod classify;
mod finding;
mod gather;
mod inventory;
mod listing;
mod namespace;
mod notes;
mod outcome;
mod status;
#[cfg(test)]
mod testing;

pub use check::{Check, FailOn};
pub use claimants::Claimants;
pub use finding::{Action, Finding, Stored};
pub use gather::{Breadth, gather};
pub use outcome::{Scan, Tally};
pub use status::{FormerId, Status, StatusKind};
