//! Who owns an address, or might, or did. What a live unit might own always outranks history.

use super::{Finding, Status};
use crate::backend::{Address, Location, Pattern, PatternIndex, StateGroup};
use crate::hcl::ANY_TEXT;
use crate::history::Former;
use crate::terragrunt::{Role, Tree, Unit, is_within};
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Claims<'a> {
    tree: &'a Tree,
    formers: &'a [Former],
    owned: FxHashSet<StateGroup>,
    owns_in_other_environments: PatternIndex<'a, &'a str>,
    might_own: PatternIndex<'a, &'a str>,
    /// The old homes of units that may well be live, though they no longer resolve or cannot be seen.
    kept: FxHashMap<StateGroup, &'a str>,
    /// Indexes into `formers`.
    former_homes: FxHashMap<StateGroup, usize>,
    former_variants: PatternIndex<'a, usize>,
}

/// Only a pattern that names some folder, and whose holes stay within one, is evidence that a state was a unit's.
fn is_evidence(pattern: &Pattern) -> bool {
    !pattern.address().object.contains(ANY_TEXT) && pattern.names_a_folder()
}

/// The units of some other commit, by the addresses that they have there in any environment, or might have.
pub struct Claimants<'a> {
    homes: FxHashMap<StateGroup, usize>,
    patterns: PatternIndex<'a, usize>,
}

impl<'a> Claimants<'a> {
    pub fn new(units: impl IntoIterator<Item = &'a Unit>) -> Self {
        let (mut homes, mut patterns) = (FxHashMap::default(), Vec::new());
        for (index, unit) in units.into_iter().enumerate() {
            homes.extend(unit.addresses().map(|address| (address.home(), index)));
            let might_own = unit
                .might_own
                .iter()
                .filter(|_| unit.is_unresolved() && !unit.blind);
            patterns.extend(
                unit.owns_in_other_environments
                    .iter()
                    .filter(|pattern| is_evidence(pattern))
                    .chain(might_own)
                    .map(|pattern| (pattern, index)),
            );
        }
        Self {
            homes,
            patterns: patterns.into_iter().collect(),
        }
    }

    /// A claimant's place among the units.
    pub fn find(&self, address: &Address) -> Option<usize> {
        let home = address.home();
        self.homes
            .get(&home)
            .or_else(|| self.patterns.find(&home))
            .copied()
    }
}

/// The path of a live unit, stack or unseen folder that may well still be this former unit, at its old address.
fn keeper<'a>(tree: &'a Tree, unread_in_stacks: &[&'a Unit], old: &Unit) -> Option<&'a str> {
    let may_be_unchanged = |live: &&Unit| match &live.location {
        Location::Unresolved(..) => {
            live.blind
                || old
                    .addresses()
                    .any(|address| live.might_own.iter().any(|p| p.fits(&address.home())))
        }
        Location::NoBackend => !live.might_own.is_empty(),
        _ => false,
    };
    let declares_it = |live: &&Unit| {
        live.declared_in == old.declared_in
            && format!("{}/", old.block).starts_with(&format!("{}/", live.block))
    };
    let live = tree
        .unit(&old.path)
        .filter(may_be_unchanged)
        .or_else(|| unread_in_stacks.iter().copied().find(declares_it));
    let unseen = || {
        tree.unseen
            .iter()
            .map(|folder| folder.path.as_str())
            .find(|folder| is_within(&old.path, folder))
    };
    live.map(|live| live.path.as_str()).or_else(unseen)
}

impl<'a> Claims<'a> {
    pub fn new(tree: &'a Tree, formers: &'a [Former]) -> Self {
        let (mut owns_in_other_environments, mut might_own) = (Vec::new(), Vec::new());
        for unit in tree.owners() {
            // What a template or a parent might own is vague enough to hide real orphans.
            let counts = |pattern: &&Pattern| unit.may_be_deployed() || is_evidence(pattern);
            owns_in_other_environments.extend(
                unit.owns_in_other_environments
                    .iter()
                    .filter(counts)
                    .map(|pattern| (pattern, unit.path.as_str())),
            );
            might_own.extend(
                unit.might_own
                    .iter()
                    .filter(counts)
                    .map(|pattern| (pattern, unit.path.as_str())),
            );
        }
        might_own.extend(tree.unseen.iter().flat_map(|folder| {
            folder
                .might_own
                .iter()
                .map(|pattern| (pattern, folder.path.as_str()))
        }));

        let unread_in_stacks: Vec<&Unit> = tree
            .units
            .iter()
            .filter(|unit| unit.blind && (unit.is_whole_stack || !unit.block.is_empty()))
            .collect();
        let (mut kept, mut former_homes, mut former_variants) =
            (FxHashMap::default(), FxHashMap::default(), Vec::new());
        for (index, Former { unit, .. }) in formers.iter().enumerate() {
            if let Some(path) = keeper(tree, &unread_in_stacks, unit) {
                kept.extend(unit.addresses().map(|address| (address.home(), path)));
                might_own.extend(
                    unit.owns_in_other_environments
                        .iter()
                        .filter(|pattern| is_evidence(pattern))
                        .map(|pattern| (pattern, path)),
                );
            }
            // That a parent or a stack's source resolved to an address does not say that it ever wrote there.
            if !matches!(unit.role, Role::Parent | Role::StackSource) {
                for address in unit.addresses() {
                    former_homes.entry(address.home()).or_insert(index);
                }
                former_variants.extend(
                    unit.owns_in_other_environments
                        .iter()
                        .filter(|pattern| is_evidence(pattern))
                        .map(|pattern| (pattern, index)),
                );
            }
        }
        Self {
            tree,
            formers,
            owned: tree
                .owners()
                .flat_map(Unit::addresses)
                .map(Address::home)
                .collect(),
            owns_in_other_environments: owns_in_other_environments.into_iter().collect(),
            might_own: might_own.into_iter().collect(),
            kept,
            former_homes,
            former_variants: former_variants.into_iter().collect(),
        }
    }

    pub fn is_owned(&self, home: &StateGroup) -> bool {
        self.owned.contains(home)
    }

    /// The finding for a state that no live unit owns, if the live tree or its history has anything to say.
    pub fn judge(&self, address: &Address, home: &StateGroup) -> Option<Finding> {
        if let Some(unit) = self.owns_in_other_environments.find(home) {
            return Some(Finding::new(address, Status::OtherEnvironment, Some(unit)));
        }
        if let Some(unit) = self.kept.get(home).or_else(|| self.might_own.find(home)) {
            return Some(Finding::new(address, Status::Uncertain, Some(unit)));
        }
        let index = *self
            .former_homes
            .get(home)
            .or_else(|| self.former_variants.find(home))?;
        let Former {
            unit, successor, ..
        } = &self.formers[index];
        let status = if successor.is_some() {
            Status::Renamed
        } else {
            Status::Deleted
        };
        let live = successor.as_ref().and_then(|path| self.tree.unit(path));
        Some(Finding {
            successor: successor.clone(),
            successor_address: live
                .and_then(|live| unit.counterpart(&address.state_ref(), live))
                .map(|state| state.address),
            former: Some(index),
            ..Finding::new(address, status, Some(&unit.path))
        })
    }
}
