//! Gives every state a status. It is a pure function of the inventory.

use super::aliases::Aliases;
use super::claimants::Claimants;
use super::claims;
use super::inventory::Inventory;
use super::namespace::Placement;
use super::status::{FormerId, Status};
use crate::backend::StateRef;
use crate::history::{BranchUnit, Tie};
use crate::terragrunt::Unit;
use std::cell::LazyCell;

/// Gives a status to a state, or leaves it to the next rule.
type Rule<'a> = &'a dyn Fn(&StateRef) -> Option<Status>;

/// Returns every state and every lone lock of the judged buckets with its status, sorted by
/// address.
///
/// Reading the branches is slow, so `branches` is called only if no live unit explains some
/// state.
pub fn classify(
    inventory: &Inventory<'_>,
    branches: impl FnOnce() -> Vec<BranchUnit>,
) -> Vec<(StateRef, Status)> {
    let listing = inventory.listing;
    let objects = listing
        .addresses()
        .filter(|address| inventory.judged_buckets.contains(&address.bucket))
        .map(|address| listing.readings(address));
    classify_states(inventory, objects, branches)
}

/// Does what [`classify`] does for some objects, which need not exist. Each is given as the ways
/// to read its name.
pub fn classify_states(
    inventory: &Inventory<'_>,
    objects: impl Iterator<Item = Vec<StateRef>>,
    branches: impl FnOnce() -> Vec<BranchUnit>,
) -> Vec<(StateRef, Status)> {
    let owners = claims::owners(inventory);
    let other_environments = claims::owners_in_other_environments(inventory);
    let other_checkouts = claims::owners_in_other_checkouts(inventory);
    let namesakes = claims::namesakes_without_backend(inventory);
    let possible_owners = claims::possible_owners(inventory);
    let former_owners = claims::former_owners(inventory);
    let branch_units = LazyCell::new(branches);
    let branch_claims = LazyCell::new(|| BranchClaims::new(&branch_units));
    let aliases = Aliases::new(inventory.formers);
    let dropped_workspaces = claims::DroppedWorkspaces::new(inventory);
    let former_owner = |state: &StateRef| {
        let of_workspace = dropped_workspaces.find(state);
        of_workspace.or_else(|| former_owners.find(&state.group))
    };

    let owned = |state: &StateRef| {
        let unit = owners.find(&state.group)?.into();
        let is_dropped = dropped_workspaces.find(state).is_some();
        (!is_dropped).then_some(Status::Owned { unit })
    };
    let ignored = |state: &StateRef| {
        let is_ignored = inventory.settings.ignores_state(state);
        is_ignored.then_some(Status::Ignored)
    };
    let other_environment = |state: &StateRef| {
        let unit = other_environments.find(&state.group)?.into();
        Some(Status::OtherEnvironment { unit })
    };
    let uncertain = |state: &StateRef| {
        let unit = possible_owners.find(&state.group)?.into();
        Some(Status::Uncertain { unit })
    };
    // These two claims are guesses, which give way where history knows the very address.
    let other_checkout = |state: &StateRef| {
        let unit = other_checkouts.find(&state.group)?.into();
        let is_of_this_checkout = former_owners.find_exact(&state.group).is_some();
        (!is_of_this_checkout).then_some(Status::OtherEnvironment { unit })
    };
    let namesake = |state: &StateRef| {
        let unit = namesakes.find(&state.group)?;
        let former = former_owners.find_exact(&state.group);
        let successor = former.and_then(|id| inventory.former(id).successor.as_deref());
        let went_elsewhere = successor.is_some_and(|successor| successor != unit);
        (!went_elsewhere).then(|| Status::Uncertain { unit: unit.into() })
    };
    let deployed_from_branch = |state: &StateRef| {
        let former = former_owner(state).map(|id| inventory.former(id));
        let claims = &branch_claims.outranking_history;
        let under_later_name = || {
            let mut later = aliases.later(state, former?).into_iter();
            later.find_map(|(state, later)| claims.status_of(&state, Some(&later.unit)))
        };
        let under_own_name = claims.status_of(state, former.map(|former| &former.unit));
        under_own_name.or_else(under_later_name)
    };
    let renamed_or_deleted =
        |state: &StateRef| Some(status_from_history(inventory, former_owner(state)?));
    let added_on_branch = |state: &StateRef| branch_claims.added.status_of(state, None);
    let unclaimed = |state: &StateRef| {
        let is_in_namespace = inventory.namespaces.placement_of(state) != Placement::Outside;
        is_in_namespace.then_some(Status::Unclaimed)
    };
    let foreign = |_: &StateRef| Some(Status::Foreign);

    // What a live unit owns, or might own, outranks history.
    let rules: [Rule<'_>; 11] = [
        &owned,
        &ignored,
        &other_environment,
        &uncertain,
        &other_checkout,
        &namesake,
        &deployed_from_branch,
        &renamed_or_deleted,
        &added_on_branch,
        &unclaimed,
        &foreign,
    ];
    let mut verdicts: Vec<(StateRef, Status)> = objects
        .filter_map(|readings| first_verdict(&rules, readings))
        .collect();
    verdicts.sort_by(|(first, _), (second, _)| first.cmp(second));
    verdicts
}

/// The units of other branches, by whether their claim outranks history.
struct BranchClaims<'a> {
    outranking_history: BranchIndex<'a>,
    added: BranchIndex<'a>,
}

impl<'a> BranchClaims<'a> {
    fn new(units: &'a [BranchUnit]) -> Self {
        let (added, others) = units.iter().partition(|each| each.tie == Tie::Added);
        Self {
            outranking_history: BranchIndex::new(others),
            added: BranchIndex::new(added),
        }
    }
}

struct BranchIndex<'a> {
    units: Vec<&'a BranchUnit>,
    claimants: Claimants<'a>,
}

impl<'a> BranchIndex<'a> {
    fn new(units: Vec<&'a BranchUnit>) -> Self {
        let claimants = Claimants::new(units.iter().map(|each| &each.unit));
        Self { units, claimants }
    }

    fn status_of(&self, state: &StateRef, former: Option<&Unit>) -> Option<Status> {
        let BranchUnit { branch, unit, tie } =
            self.units[self.claimants.find_for(state, former)?];
        Some(Status::OnBranch {
            unit: unit.path.clone(),
            branch: branch.clone(),
            tie: *tie,
        })
    }
}

/// Returns the status from the first rule that fits any reading of one object's name.
fn first_verdict(rules: &[Rule<'_>], mut readings: Vec<StateRef>) -> Option<(StateRef, Status)> {
    for rule in rules {
        for (position, state) in readings.iter().enumerate() {
            if let Some(status) = rule(state) {
                return Some((readings.swap_remove(position), status));
            }
        }
    }
    None
}

fn status_from_history(inventory: &Inventory<'_>, id: FormerId) -> Status {
    let former = inventory.former(id);
    let unit = former.unit.path.clone();
    match &former.successor {
        Some(successor) => Status::Renamed {
            unit,
            former: id,
            to: successor.clone(),
        },
        None => Status::Deleted { unit, former: id },
    }
}

#[cfg(test)]
mod tests;
