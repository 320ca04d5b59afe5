//! The units of some other commit, by the states that they own there.

use crate::backend::{Pattern, PatternIndex, StateGroup};
use crate::terragrunt::Unit;
use rustc_hash::FxHashMap;

/// Whether a pattern is narrow enough to show that a state which fits it is the unit's. It must
/// name some folder, and its holes must stay within one.
pub fn is_evidence(pattern: &Pattern) -> bool {
    !pattern.crosses_folders() && pattern.names_a_folder()
}

/// Finds the unit that owns a group in any environment, or that might.
pub struct Claimants<'a> {
    /// Both hold positions among the units that were given.
    exact: FxHashMap<&'a StateGroup, usize>,
    patterns: PatternIndex<'a, usize>,
}

impl<'a> Claimants<'a> {
    /// Indexes the units of one or more other commits.
    pub fn new(units: impl IntoIterator<Item = &'a Unit>) -> Self {
        let mut exact = FxHashMap::default();
        let mut patterns = Vec::new();
        for (position, unit) in units.into_iter().enumerate() {
            for state in unit.states() {
                exact.insert(&state.group, position);
            }
            for pattern in &unit.owns_in_other_environments {
                if is_evidence(pattern) {
                    patterns.push((pattern, position));
                }
            }
            if unit.is_unresolved() && !unit.blind {
                patterns.extend(unit.might_own.iter().map(|pattern| (pattern, position)));
            }
        }
        Self {
            exact,
            patterns: patterns.into_iter().collect(),
        }
    }

    /// Returns the position of a unit that claims the group, among the units that were given.
    pub fn find(&self, group: &StateGroup) -> Option<usize> {
        let exact = self.exact.get(group);
        exact.or_else(|| self.patterns.find(group)).copied()
    }
}
