//! The other paths and addresses that a deleted unit had.
//!
//! A unit may be renamed without its state being moved, and be deleted later. A branch that still
//! has it under the second name is then still waiting for the state under the first.

use crate::backend::StateRef;
use crate::history::Former;
use rustc_hash::FxHashMap;

/// The former units that are one unit, by the ending that they share.
pub struct Aliases<'a>(FxHashMap<usize, Vec<&'a Former>>);

impl<'a> Aliases<'a> {
    /// Indexes those of the former units that have no successor.
    pub fn new(formers: &'a [Former]) -> Self {
        let mut by_ending = FxHashMap::<usize, Vec<&Former>>::default();
        for former in formers {
            if let Some(ending) = former.ending {
                by_ending.entry(ending).or_default().push(former);
            }
        }
        Self(by_ending)
    }

    /// Returns each later version of a former unit, with what stands for `state` there.
    pub fn later(&self, state: &StateRef, former: &Former) -> Vec<(StateRef, &'a Former)> {
        let versions = former.ending.and_then(|ending| self.0.get(&ending));
        // The most recently removed come first.
        let versions = versions.into_iter().flatten();
        versions
            .take_while(|version| !std::ptr::eq(**version, former))
            .filter_map(|&later| Some((former.unit.counterpart(state, &later.unit)?, later)))
            .collect()
    }
}
