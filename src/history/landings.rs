//! Works out when each commit reached the branch that is checked out.
//!
//! A removal may wait on a side branch for weeks, while the unit is still applied from the main
//! one. Only a write after the merge suggests that something else is using the state.

use crate::git::Commit;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

/// Follows the log from HEAD backwards, and hands the time of each merge down to what it merged.
pub struct Landings {
    /// The next commit of the branch itself, which is the chain of first parents from HEAD.
    next_on_branch: String,
    /// For each commit that is still to come, the earliest landing among its children.
    inherited: FxHashMap<String, Timestamp>,
}

impl Landings {
    /// Starts at the commit with the ID `head`.
    pub fn starting_at(head: &str) -> Self {
        Self {
            next_on_branch: head.into(),
            inherited: FxHashMap::default(),
        }
    }

    /// Returns when a commit landed. Call it once for each commit, children before their parents.
    pub fn visit(&mut self, commit: &Commit) -> Timestamp {
        let inherited = self.inherited.remove(&commit.id);
        let is_on_branch = commit.id == self.next_on_branch;
        let landed = match inherited {
            Some(time_of_merge) if !is_on_branch => time_of_merge,
            _ => commit.time,
        };

        if is_on_branch && let Some(first_parent) = commit.parents.first() {
            self.next_on_branch.clone_from(first_parent);
        }
        for parent in &commit.parents {
            let earliest = self.inherited.entry(parent.clone()).or_insert(landed);
            *earliest = landed.min(*earliest);
        }
        landed
    }
}
