//! Indexes of who owns each group, who might, and who did.

use super::claimants::is_evidence;
use super::inventory::Inventory;
use super::status::FormerId;
use crate::backend::{DEFAULT_WORKSPACE, Location, Pattern, PatternIndex, StateGroup, StateRef};
use crate::terragrunt::{CHECKOUT_NAME, ChosenWorkspace, Role, Unit, is_within};
use rustc_hash::{FxHashMap, FxHashSet};

/// Finds what was filed under a group, or under a pattern that fits it. The first entry wins, and
/// an exact one wins over any pattern.
pub struct ClaimIndex<'a, T> {
    exact: FxHashMap<&'a StateGroup, T>,
    patterns: PatternIndex<'a, T>,
}

impl<T: Copy> ClaimIndex<'_, T> {
    /// Returns whoever claims a group.
    pub fn find(&self, group: &StateGroup) -> Option<T> {
        let exact = self.exact.get(group);
        exact.or_else(|| self.patterns.find(group)).copied()
    }

    /// Returns whoever claims a group by its very address.
    pub fn find_exact(&self, group: &StateGroup) -> Option<T> {
        self.exact.get(group).copied()
    }
}

/// The entries of a [`ClaimIndex`] while they are being collected.
struct Entries<'a, T> {
    exact: FxHashMap<&'a StateGroup, T>,
    patterns: Vec<(&'a Pattern, T)>,
}

impl<'a, T: Copy> Entries<'a, T> {
    fn new() -> Self {
        Self {
            exact: FxHashMap::default(),
            patterns: Vec::new(),
        }
    }

    fn add_states_of(&mut self, unit: &'a Unit, claimant: T) {
        for state in unit.states() {
            self.exact.entry(&state.group).or_insert(claimant);
        }
    }

    fn add_patterns(&mut self, patterns: impl IntoIterator<Item = &'a Pattern>, claimant: T) {
        let entries = patterns.into_iter().map(|pattern| (pattern, claimant));
        self.patterns.extend(entries);
    }

    /// Adds the states that a former unit had, in every environment that can be told.
    fn add_former(&mut self, unit: &'a Unit, claimant: T) {
        self.add_states_of(unit, claimant);
        let patterns = unit.owns_in_other_environments.iter();
        self.add_patterns(patterns.filter(|pattern| is_evidence(pattern)), claimant);
    }

    fn into_index(self) -> ClaimIndex<'a, T> {
        ClaimIndex {
            exact: self.exact,
            patterns: self.patterns.into_iter().collect(),
        }
    }
}

/// Indexes the path of the live unit that owns each group.
pub fn owners<'a>(inventory: &Inventory<'a>) -> ClaimIndex<'a, &'a str> {
    let mut entries = Entries::new();
    for unit in &inventory.owners {
        entries.add_states_of(unit, unit.path.as_str());
    }
    entries.into_index()
}

/// Indexes the path of the live unit that would own each group with other variables.
pub fn owners_in_other_environments<'a>(inventory: &Inventory<'a>) -> ClaimIndex<'a, &'a str> {
    let mut entries = Entries::new();
    for unit in &inventory.owners {
        if !varies_only_with_checkout(unit) {
            let patterns = believable(unit, &unit.owns_in_other_environments);
            entries.add_patterns(patterns, unit.path.as_str());
        }
    }
    entries.into_index()
}

/// Indexes the path of the live unit that would own each group in a checkout of another name.
pub fn owners_in_other_checkouts<'a>(inventory: &Inventory<'a>) -> ClaimIndex<'a, &'a str> {
    let mut entries = Entries::new();
    for unit in &inventory.owners {
        if varies_only_with_checkout(unit) {
            let patterns = believable(unit, &unit.owns_in_other_environments);
            entries.add_patterns(patterns, unit.path.as_str());
        }
    }
    entries.into_index()
}

/// Indexes the path of a live unit that has no backend in sight, and that each group is named
/// like. Its backend may be in its remote module.
pub fn namesakes_without_backend<'a>(inventory: &Inventory<'a>) -> ClaimIndex<'a, &'a str> {
    let mut entries = Entries::new();
    for unit in &inventory.owners {
        if has_no_backend(unit) {
            entries.add_patterns(believable(unit, &unit.might_own), unit.path.as_str());
        }
    }
    entries.into_index()
}

/// Indexes the path of the unit or folder that cannot be read in full, and might own each group.
pub fn possible_owners<'a>(inventory: &Inventory<'a>) -> ClaimIndex<'a, &'a str> {
    let mut entries = Entries::new();
    for unit in &inventory.owners {
        if !has_no_backend(unit) {
            entries.add_patterns(believable(unit, &unit.might_own), unit.path.as_str());
        }
    }
    for folder in inventory.unseen {
        entries.add_patterns(&folder.might_own, folder.path.as_str());
    }
    let units = inventory.units.iter();
    let unread_stack_parts: Vec<&Unit> = units.filter(|unit| is_unread_stack_part(unit)).collect();
    for former in inventory.formers {
        if let Some(path) = possible_survivor(inventory, &unread_stack_parts, &former.unit) {
            entries.add_former(&former.unit, path);
        } else if former.remnant.is_some() {
            entries.add_former(&former.unit, former.unit.path.as_str());
        }
    }
    entries.into_index()
}

/// Indexes the former unit that had each group most recently.
pub fn former_owners<'a>(inventory: &Inventory<'a>) -> ClaimIndex<'a, FormerId> {
    let mut entries = Entries::new();
    for (position, former) in inventory.formers.iter().enumerate() {
        // That a parent or a stack's source resolved to an address does not say that it wrote
        // there.
        if !matches!(former.unit.role, Role::Parent | Role::StackSource) {
            entries.add_former(&former.unit, FormerId(position));
        }
    }
    entries.into_index()
}

/// The workspaces that a unit once chose through `TF_WORKSPACE`, and that no live unit chooses now.
/// Such a state is an orphan, even where a live unit owns the rest of its group.
pub struct DroppedWorkspaces<'a>(FxHashMap<(&'a StateGroup, &'a str), FormerId>);

impl<'a> DroppedWorkspaces<'a> {
    /// Indexes the former unit that chose each such workspace most recently.
    pub fn new(inventory: &Inventory<'a>) -> Self {
        let mut dropped = FxHashMap::default();
        for (position, former) in inventory.formers.iter().enumerate() {
            if let ChosenWorkspace::Named(name) = &former.unit.workspace
                && name != DEFAULT_WORKSPACE
                && former.unit.may_be_deployed()
            {
                for state in former.unit.states() {
                    dropped
                        .entry((&state.group, name.as_str()))
                        .or_insert(FormerId(position));
                }
            }
        }
        let mut groups_with_unknown_choice = FxHashSet::default();
        for &unit in &inventory.owners {
            for state in unit.states() {
                match &unit.workspace {
                    ChosenWorkspace::NotChosen => {}
                    ChosenWorkspace::Named(name) => {
                        dropped.remove(&(&state.group, name.as_str()));
                    }
                    ChosenWorkspace::Unknown => {
                        groups_with_unknown_choice.insert(&state.group);
                    }
                }
            }
        }
        dropped.retain(|(group, _), _| !groups_with_unknown_choice.contains(group));
        Self(dropped)
    }

    /// Returns the former unit that chose a state's workspace, if that is dropped.
    pub fn find(&self, state: &StateRef) -> Option<FormerId> {
        self.0
            .get(&(&state.group, state.workspace.as_str()))
            .copied()
    }
}

/// What a template or a parent might own is often vague enough to hide real orphans, so only the
/// narrow patterns of such a unit count.
fn believable<'a>(unit: &'a Unit, patterns: &'a [Pattern]) -> impl Iterator<Item = &'a Pattern> {
    let patterns = patterns.iter();
    patterns.filter(|pattern| unit.may_be_deployed() || is_evidence(pattern))
}

fn varies_only_with_checkout(unit: &Unit) -> bool {
    unit.variables == [CHECKOUT_NAME]
}

fn has_no_backend(unit: &Unit) -> bool {
    matches!(unit.location, Location::NoBackend)
}

fn is_unread_stack_part(unit: &Unit) -> bool {
    let is_in_stack = unit.is_whole_stack || !unit.block.is_empty();
    is_in_stack && unit.blind
}

/// Returns the path of a live unit, stack or unseen folder that may well still be this former
/// unit at its old address, and has only stopped resolving or gone out of sight.
fn possible_survivor<'a>(
    inventory: &Inventory<'a>,
    unread_stack_parts: &[&'a Unit],
    former: &Unit,
) -> Option<&'a str> {
    if let Some(live) = inventory.unit(&former.path)
        && may_have_same_address(live, former)
    {
        return Some(&live.path);
    }
    if let Some(part) = unread_stack_parts
        .iter()
        .find(|part| declares(part, former))
    {
        return Some(&part.path);
    }
    let mut unseen = inventory.unseen.iter().map(|folder| folder.path.as_str());
    unseen.find(|folder| is_within(&former.path, folder))
}

fn may_have_same_address(live: &Unit, former: &Unit) -> bool {
    let fits_old_address = |pattern: &Pattern| former.states().any(|old| pattern.fits(&old.group));
    match &live.location {
        Location::Unresolved(..) => live.blind || live.might_own.iter().any(fits_old_address),
        // Its backend block may have moved into a remote module.
        Location::NoBackend => !live.might_own.is_empty(),
        Location::Known(_) | Location::Unsupported(_) => false,
    }
}

/// Whether a part of a stack is, or holds, the block that declared a former unit.
fn declares(part: &Unit, former: &Unit) -> bool {
    let holds_block = format!("{}/", former.block).starts_with(&format!("{}/", part.block));
    part.declared_in == former.declared_in && holds_block
}
