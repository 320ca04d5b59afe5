//! Tells a deleted unit on another branch from the live unit that has taken its address since.
//!
//! The two look alike, so no trace leads there. But only the deleted one may be waiting for a state
//! that it left under an earlier name.

use crate::backend::StateGroup;
use crate::git::{Commit, Repository};
use crate::history::former::Former;
use crate::history::timeline::Whereabouts;
use crate::terragrunt::{Site, Tree, Unit};
use rustc_hash::FxHashMap;

/// The live units whose addresses a deleted unit once had.
pub struct ReusedAddresses<'a> {
    tree: &'a Tree,
    /// By the live unit's path, the deleted units that had one of its addresses.
    predecessors: FxHashMap<&'a str, Vec<&'a Former>>,
}

impl<'a> ReusedAddresses<'a> {
    /// Looks for them among all of a tree's units.
    pub fn new(tree: &'a Tree, formers: &'a [Former]) -> Self {
        let mut deleted = FxHashMap::<&StateGroup, Vec<&Former>>::default();
        for former in formers.iter().filter(|former| former.ending.is_some()) {
            for state in former.unit.states() {
                deleted.entry(&state.group).or_default().push(former);
            }
        }
        let mut predecessors = FxHashMap::<&str, Vec<&Former>>::default();
        for unit in &tree.units {
            for earlier in unit.states().filter_map(|state| deleted.get(&state.group)) {
                predecessors.entry(&unit.path).or_default().extend(earlier);
            }
        }
        Self { tree, predecessors }
    }

    /// Returns the sites of those live units.
    pub fn sites(&self) -> Vec<Site> {
        let units = self
            .predecessors
            .keys()
            .filter_map(|path| self.tree.unit(path));
        units
            .map(|unit| Whereabouts::of(self.tree, unit).site)
            .collect()
    }

    /// Whether a branch's unit has the path and the addresses of one of those live units.
    pub fn looks_like_newcomer(&self, unit: &Unit) -> bool {
        let owns_the_same = |live: &Unit| {
            live.states().eq(unit.states())
                && live.workspace == unit.workspace
                && live.owns_in_other_environments == unit.owns_in_other_environments
                && live.might_own == unit.might_own
        };
        self.predecessors.contains_key(unit.path.as_str())
            && self.tree.unit(&unit.path).is_some_and(owns_the_same)
    }

    /// Whether it looks so, and its branch has seen every predecessor leave the address.
    pub fn is_newcomer(&self, unit: &Unit, repository: &Repository, tip: &str) -> bool {
        let is_on_branch = |removal: &Commit| repository.contains(tip, &removal.id);
        let has_left = |former: &&Former| former.removal.as_ref().is_some_and(is_on_branch);
        self.looks_like_newcomer(unit) && self.predecessors[unit.path.as_str()].iter().all(has_left)
    }
}
