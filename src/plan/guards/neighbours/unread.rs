//! The `unread-states` guard.

use crate::base::Notice;
use crate::base::text::some_of;
use crate::plan::objection::{Guard, Objection};
use std::collections::{BTreeMap, BTreeSet};

/// Why something could not be read. Each cause has a remedy of its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// A bucket could not be listed, or an object could not be fetched.
    NotFetched,
    /// A wrong name or endpoint looks the same as a bucket that has not been made yet.
    NoSuchBucket,
    Encrypted,
    Damaged,
    /// A live unit's bucket cannot be worked out.
    UnknownBucket,
    /// Git could not show a deployed branch.
    Branches,
}

/// All that may be alive, and that could not be read.
#[derive(Default)]
pub struct Unread(BTreeMap<Cause, BTreeSet<String>>);

impl Unread {
    /// Adds one thing, by the raw text that a message calls it.
    pub fn add(&mut self, cause: Cause, name: impl Into<String>) {
        self.0.entry(cause).or_default().insert(name.into());
    }

    /// Returns one objection for each cause.
    pub fn objections(&self) -> impl Iterator<Item = Objection> {
        self.0.iter().map(|(cause, names)| {
            let (what, remedy) = wording(*cause);
            let names = some_of(names, 5);
            let reason = format!("{what}, and may track the same resources: {names}.");
            Guard::UnreadStates.objects(reason, remedy)
        })
    }

    /// Returns the warning for a change that destroys nothing. That can be undone, so it goes on.
    pub fn warning(&self) -> Option<Notice> {
        if self.0.is_empty() {
            return None;
        }
        let names = some_of(self.0.values().flatten(), 5);
        Some(Notice::warning(format!(
            "These were not searched for a terraform_remote_state that reads what is to be \
             removed: {names}."
        )))
    }
}

fn wording(cause: Cause) -> (&'static str, &'static str) {
    match cause {
        Cause::NotFetched => (
            "These could not be read",
            "Use credentials and keys that can read them.",
        ),
        Cause::NoSuchBucket => (
            "These are in buckets that were not found",
            "If nothing is deployed there yet, add each bucket to ignore_states.",
        ),
        Cause::Encrypted => (
            "These are encrypted by OpenTofu",
            "Check them with `terragrunt state list` in their units.",
        ),
        Cause::Damaged => (
            "These are cut short or are no states",
            "Put back an earlier version of each, or remove it.",
        ),
        Cause::UnknownBucket => (
            "These units keep their states in buckets that cannot be worked out",
            "`tgorphan units` says why. Pass --render-unresolved, name their buckets in `buckets`, \
             or add a unit that is not deployed to ignore_units.",
        ),
        Cause::Branches => (
            "These could not be read from git",
            "Fetch the deployed branches in full.",
        ),
    }
}
