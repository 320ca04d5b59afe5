//! The units of some other commit, by the states that they own there.

use crate::backend::{Pattern, PatternIndex, StateGroup, StateRef};
use crate::terragrunt::{ChosenWorkspace, Unit};
use rustc_hash::FxHashMap;

/// Whether a pattern is narrow enough to show that a state which fits it is the unit's. It must
/// name some folder, and its holes must stay within one.
pub fn is_evidence(pattern: &Pattern) -> bool {
    !pattern.crosses_folders() && pattern.names_a_folder()
}

/// Whether a unit chooses this state's workspace through `TF_WORKSPACE`. The default workspace is
/// no choice, since every unit's `init` makes it.
pub fn chooses_workspace(unit: &Unit, state: &StateRef) -> bool {
    let is_chosen =
        matches!(&unit.workspace, ChosenWorkspace::Named(name) if *name == state.workspace);
    is_chosen && !state.is_default_workspace()
}

/// Finds the unit that owns a state in any environment, or that might.
pub struct Claimants<'a> {
    units: Vec<&'a Unit>,
    /// These three hold positions in `units`.
    exact: FxHashMap<&'a StateGroup, Vec<usize>>,
    patterns: PatternIndex<'a, usize>,
    unresolved_by_path: FxHashMap<&'a str, usize>,
}

impl<'a> Claimants<'a> {
    /// Indexes the units of one or more other commits.
    pub fn new(units: impl IntoIterator<Item = &'a Unit>) -> Self {
        let units: Vec<&Unit> = units.into_iter().collect();
        let mut exact = FxHashMap::<&StateGroup, Vec<usize>>::default();
        let mut patterns = Vec::new();
        let mut unresolved_by_path = FxHashMap::default();
        for (position, &unit) in units.iter().enumerate() {
            for state in unit.states() {
                exact.entry(&state.group).or_default().push(position);
            }
            for pattern in &unit.owns_in_other_environments {
                if is_evidence(pattern) {
                    patterns.push((pattern, position));
                }
            }
            if unit.is_unresolved() {
                unresolved_by_path.insert(unit.path.as_str(), position);
            }
            if unit.is_unresolved() && !unit.blind {
                patterns.extend(unit.might_own.iter().map(|pattern| (pattern, position)));
            }
        }
        Self {
            units,
            exact,
            patterns: patterns.into_iter().collect(),
            unresolved_by_path,
        }
    }

    /// Returns the position of a unit that claims a state, among the units that were given.
    ///
    /// `former` is the unit that had the state in our history. A unit at its path that does not
    /// resolve may well still have it. If it chose the state's workspace, sharing the group is not
    /// enough for a claim.
    pub fn find_for(&self, state: &StateRef, former: Option<&Unit>) -> Option<usize> {
        let was_chosen = former.is_some_and(|former| chooses_workspace(former, state));
        let may_use_workspace = |position: &&usize| {
            let unit = self.units[**position];
            !was_chosen
                || unit.workspace == ChosenWorkspace::Unknown
                || chooses_workspace(unit, state)
        };
        let on_group = self.exact.get(&state.group).into_iter().flatten();
        let mut claimants = on_group.chain(self.patterns.find(&state.group));
        let at_same_path = || self.unresolved_by_path.get(former?.path.as_str());
        claimants
            .find(may_use_workspace)
            .or_else(at_same_path)
            .copied()
    }
}
