//! Compares what an orphan tracks with what other states do.

use super::identity::Identity;
use super::index::Index;
use super::instance::Instance;
use super::sameness::Sameness;
use super::state::State;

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
        let shared = self.count_tracked_by(others);
        if shared == self.instances.len() {
            return Comparison::Same;
        }
        let mut instances = self.instances.iter();
        if shared == 0 && instances.all(|own| is_replaced_in(others, own)) {
            Comparison::Different
        } else {
            Comparison::CannotTell { shared }
        }
    }

    /// Counts the instances whose real resource another state tracks too, at any address.
    pub fn shared_with(&self, other: &Self) -> usize {
        self.count_tracked_by(&[other])
    }

    fn count_tracked_by(&self, others: &[&Self]) -> usize {
        let theirs = Index::new(others.iter().flat_map(|other| other.instances.iter()));
        let instances = self.instances.iter();
        instances.filter(|own| theirs.tracks(own)).count()
    }

    /// Whether this is a copy of another state from before that one's latest changes.
    pub fn is_older_copy_of(&self, other: &Self) -> bool {
        !self.lineage.is_empty() && self.lineage == other.lineage && self.serial < other.serial
    }
}

/// Whether other states have something at an instance's address, and it is surely another resource.
fn is_replaced_in(others: &[&State], own: &Instance) -> bool {
    let identity = Identity::of(own);
    let is_different = |theirs| identity.sameness(&Identity::of(theirs)) == Sameness::Different;
    let counterparts = others
        .iter()
        .flat_map(|other| other.objects_at(&own.address));
    let mut counterparts = counterparts.peekable();
    counterparts.peek().is_some() && counterparts.all(is_different)
}
