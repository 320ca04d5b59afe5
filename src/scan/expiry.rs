//! Applies the `expire` blocks. docs/expiry.md has the rules.
//!
//! A preview is a live unit's state in a named workspace, or under another value of a variable.

use super::listing::Listing;
use super::status::{Expiry, Status};
use crate::backend::{DEFAULT_WORKSPACE, StateGroup, StateRef};
use crate::base::Notice;
use crate::base::paths::folder_of;
use crate::base::text::some_of;
use crate::config::{Expire, Origin};
use crate::history::BranchUnit;
use crate::terragrunt::{ChosenWorkspace, PreviewValues, Role, Tree, Unit, is_within};
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Why a state that a block fits does not expire, however old it is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    OnlyWildcards,
    UnknownAge,
    UnknownValue,
    UnknownWorkspace,
}

impl Obstacle {
    fn explanation(self) -> &'static str {
        match self {
            Self::OnlyWildcards => {
                "its glob spells no part of a workspace's name or of a variable's value"
            }
            Self::UnknownAge => "the time of the last write is not known, as in a mirror",
            Self::UnknownValue => "the address does not show the values of the unit's variables",
            Self::UnknownWorkspace => {
                "the unit chooses its workspace by something that varies, and may choose this one"
            }
        }
    }
}

/// What the blocks are held against.
pub struct Expirer<'a> {
    pub tree: &'a Tree,
    pub listing: &'a Listing,
    /// Returns the units of the other branches, or `None` if they cannot be read. It is asked only
    /// once a preview is old enough.
    pub branch_units: &'a dyn Fn() -> Option<&'a [BranchUnit]>,
    pub now: Timestamp,
}

/// The addresses that each block could not judge, and the blocks that have judged some.
#[derive(Default)]
struct Outcomes<'a> {
    unjudged: BTreeMap<(&'a Origin, Obstacle), Vec<String>>,
    effective: BTreeSet<&'a Origin>,
}

impl<'a> Expirer<'a> {
    /// Gives each expired preview its status, and returns notes on what could not be judged.
    pub fn mark(&self, statuses: &mut [(StateRef, Status)]) -> Vec<Notice> {
        let mut outcomes = Outcomes::default();
        for (state, status) in statuses {
            for block in &self.tree.settings.blocks.expire {
                if block.fits(state) {
                    self.apply(block, state, status, &mut outcomes);
                }
            }
        }
        outcomes.into_notes()
    }

    fn apply(
        &self,
        block: &'a Arc<Expire>,
        state: &StateRef,
        status: &mut Status,
        outcomes: &mut Outcomes<'a>,
    ) {
        let Some(unit) = self.unit_with_preview(state, status) else {
            return;
        };
        let is_in_reach = is_within(&unit.path, block.origin.folder());
        if !is_in_reach || self.is_resolved_to(state, unit) {
            return;
        }
        match self.judge(block, state, unit) {
            Ok(expiry) => {
                outcomes.effective.insert(&block.origin);
                let unit = unit.path.clone();
                match expiry {
                    Some(expiry) => {
                        *status = Status::Expired {
                            unit,
                            expiry: expiry.into(),
                        }
                    }
                    // The block says that such previews are expected, though no block lists them.
                    None if *status == Status::Unclaimed => {
                        *status = Status::OtherEnvironment { unit };
                    }
                    None => {}
                }
            }
            Err(obstacle) if self.tree.is_in_focus(&unit.path) => {
                let unjudged = outcomes.unjudged.entry((&block.origin, obstacle));
                unjudged.or_default().push(state.address.url());
            }
            Err(_) => {}
        }
    }

    /// Returns the deployed unit of this tree whose preview a state may be.
    fn unit_with_preview(&self, state: &StateRef, status: &Status) -> Option<&'a Unit> {
        let tree = self.tree;
        let unit = match status {
            Status::Owned { .. } if state.is_default_workspace() => return None,
            Status::Owned { unit } | Status::OtherEnvironment { unit } => tree.unit(unit)?,
            Status::Unclaimed => tree.units.iter().find(|unit| {
                let mut patterns = unit.with_unlisted_values.iter();
                unit.role == Role::Unit && patterns.any(|pattern| pattern.fits(&state.group))
            })?,
            Status::Ignored
            | Status::Foreign
            | Status::Uncertain { .. }
            | Status::Renamed { .. }
            | Status::Deleted { .. }
            | Status::Expired { .. }
            | Status::OnBranch { .. } => return None,
        };
        let is_ignored = tree.settings.ignores_state(state);
        let has_state = self.listing.state_at(&state.address).is_some();
        (unit.role == Role::Unit && has_state && !is_ignored).then_some(unit)
    }

    /// Whether a live unit applies this very state, here or under an `environment` block.
    fn is_resolved_to(&self, state: &StateRef, unit: &Unit) -> bool {
        let environments = self
            .tree
            .environments
            .in_folder(&self.tree.root, folder_of(&unit.declared_in));
        let named = environments.named.iter().map(|(_, variables)| variables);
        let is_set_as_workspace = named
            .chain([&environments.current])
            .any(|variables| variables.environment.get("TF_WORKSPACE") == Some(&state.workspace));
        let is_in_own_group = unit.states().any(|own| own.group == state.group);
        (is_set_as_workspace && is_in_own_group)
            || self.tree.owners().any(|owner| applies_in(owner, state))
    }

    /// Returns `None` for a preview that is still in use.
    fn judge(
        &self,
        block: &Arc<Expire>,
        state: &StateRef,
        unit: &Unit,
    ) -> Result<Option<Expiry>, Obstacle> {
        let is_in_own_group = unit.states().any(|own| own.group == state.group);
        let mut values = None;
        if !is_in_own_group {
            let found = PreviewValues::find(self.tree, unit, state);
            values = Some(found.ok_or(Obstacle::UnknownValue)?);
        }
        if !block.spells_name_of(&nameless(state, values.as_ref())) {
            return Err(Obstacle::OnlyWildcards);
        }
        if is_in_own_group && unit.workspace == ChosenWorkspace::Unknown {
            return Err(Obstacle::UnknownWorkspace);
        }
        let object = self.listing.state_at(&state.address);
        let written = object
            .and_then(|it| it.written)
            .ok_or(Obstacle::UnknownAge)?;
        let is_old = self.now.duration_since(written) >= block.after;
        let is_free_of_branches = || {
            (self.branch_units)()
                .is_some_and(|all| !all.iter().any(|it| applies_in(&it.unit, state)))
        };
        Ok((is_old && is_free_of_branches()).then(|| Expiry {
            block: block.clone(),
            values: values.map(|values| values.environment),
        }))
    }
}

/// Whether a state is a unit's default workspace, or the one that it chooses.
fn applies_in(unit: &Unit, state: &StateRef) -> bool {
    let is_chosen = matches!(&unit.workspace, ChosenWorkspace::Named(it) if *it == state.workspace);
    (is_chosen || state.is_default_workspace()) && unit.states().any(|it| it.group == state.group)
}

/// Returns a preview with its workspace's name and its values blotted out.
fn nameless(state: &StateRef, values: Option<&PreviewValues>) -> StateRef {
    // A variable's default is the name of no preview, whatever the variable is set to in this run.
    let values = values.filter(|values| !values.are_defaults);
    let group: StateGroup = values.map_or(state.group.clone(), |it| it.group_with(blotted));
    if state.is_default_workspace() {
        return group.workspace(DEFAULT_WORKSPACE);
    }
    group.workspace(&blotted(&state.workspace))
}

/// The length and the punctuation stay, so that neither `????` nor `*-*` spells anything.
fn blotted(name: &str) -> String {
    let blot = |byte: u8| if byte.is_ascii_punctuation() { byte } else { 1 };
    name.bytes().map(|byte| char::from(blot(byte))).collect()
}

impl Outcomes<'_> {
    fn into_notes(self) -> Vec<Notice> {
        let mut notes = Vec::new();
        for ((block, obstacle), addresses) in self.unjudged {
            // A glob that spells some previews may well match other states by its wildcards.
            if obstacle == Obstacle::OnlyWildcards && self.effective.contains(block) {
                continue;
            }
            let addresses = some_of(addresses, 2);
            let why = obstacle.explanation();
            let message = format!("The block at {block} cannot expire {addresses}: {why}.");
            notes.push(Notice::warning(message).about("expire"));
        }
        notes
    }
}
