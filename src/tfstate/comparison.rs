//! Compares what an orphan tracks with what other states do.

use super::instance::{Identity, Instance};
use super::state::State;
use rustc_hash::FxHashSet;

/// Whether other states track an orphan's resources. Only `Different` can justify a destroy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// Between them, they track every one of its resources.
    Same,
    /// They track none of its resources, and a different resource at each of its addresses.
    Different,
    /// They track this many of its instances, and some of the rest may or may not be theirs.
    CannotTell { shared: usize },
}

impl State {
    /// Compares this state's resources with those that other states track between them.
    pub fn compare_with(&self, others: &[&Self]) -> Comparison {
        let theirs: FxHashSet<Identity<'_>> =
            others.iter().flat_map(|other| other.identities()).collect();
        let shared = self.count_among(&theirs);
        if shared == self.instances.len() {
            return Comparison::Same;
        }

        let identified = others.iter().flat_map(|other| other.instances.iter());
        let their_addresses: FxHashSet<&str> = identified
            .filter(|instance| instance.has_identity())
            .map(|instance| instance.address.as_str())
            .collect();
        // An ID that counts only within one lineage proves no sameness in another, but two that
        // are equal prove no difference either.
        let their_ids: FxHashSet<(&str, &str)> =
            theirs.iter().map(|each| (each.kind, each.id)).collect();
        let is_replaced = |own: &Instance| {
            let mut identities = own.identities(&self.lineage);
            let has_equal_id = identities.any(|each| their_ids.contains(&(each.kind, each.id)));
            own.has_identity() && !has_equal_id && their_addresses.contains(own.address.as_str())
        };
        if self.instances.iter().all(is_replaced) {
            Comparison::Different
        } else {
            Comparison::CannotTell { shared }
        }
    }

    /// Counts the instances whose real resource another state tracks too, at any address.
    pub fn shared_with(&self, other: &Self) -> usize {
        self.count_among(&other.identities().collect())
    }

    fn count_among(&self, identities: &FxHashSet<Identity<'_>>) -> usize {
        let is_among = |own: &&Instance| {
            own.identities(&self.lineage)
                .any(|each| identities.contains(&each))
        };
        self.instances.iter().filter(is_among).count()
    }

    /// Whether this is a copy of another state from before that one's latest changes.
    pub fn is_older_copy_of(&self, other: &Self) -> bool {
        !self.lineage.is_empty() && self.lineage == other.lineage && self.serial < other.serial
    }
}
