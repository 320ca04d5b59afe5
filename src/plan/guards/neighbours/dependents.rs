//! The units that name a target's unit in a `dependency` or `dependencies` block.

use super::owners::Owners;
use super::places::bucket_of;
use crate::backend::{Location, StateGroup, StateRef};
use crate::base::text::some_of;
use crate::plan::guards::survey::{Changing, Dependent, Place};
use crate::plan::objection::{Guard, Objection};
use crate::plan::target::Target;
use crate::scan::Scan;
use crate::terragrunt::{Unit, UnitGraph};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Returns the units that depend on a target, whether or not they have any resources.
pub fn of(
    scan: &Scan,
    owners: &Owners<'_>,
    places: &[Place],
    target: &Target<'_>,
) -> Vec<Dependent> {
    let Some(unit) = target.unit() else {
        return Vec::new();
    };
    let tree = &scan.tree;
    let depends_on_it =
        |other: &&Unit| other.path != unit.path && UnitGraph::depends_directly(other, &unit.path);
    let is_listed = |state: &StateRef| {
        let mut buckets = places.iter().map(bucket_of);
        buckets.any(|bucket| *bucket == state.group.bucket) && !is_unlisted_by_choice(scan, state)
    };
    let listed_group_of = |other: &Unit| {
        let in_same_environment = unit.counterpart(target.state(), other);
        let state = in_same_environment.as_ref().or(other.state())?;
        is_listed(state).then(|| state.group.clone())
    };
    // A preview serves only the same preview of another unit.
    let workspace = target.expired_from.map(|_| &target.state().workspace);
    let dependent = |other: &Unit, group| Dependent {
        target: target.state().address.clone(),
        unit: other.path.clone(),
        group,
        workspace: workspace.cloned(),
    };
    if let Some(values) = target.preview_values() {
        let in_same_preview = |live: &Unit| {
            let state = live.state_with(tree, values);
            let has_no_previews = state.is_some() && state.as_ref() == live.state();
            let group = state.filter(is_listed).map(|state| state.group);
            (!has_no_previews).then(|| dependent(live, group))
        };
        let live = tree.units.iter().filter(depends_on_it);
        let live =
            live.filter(|it| it.may_be_deployed() && !matches!(it.location, Location::NoBackend));
        return live.filter_map(in_same_preview).collect();
    }

    let mut dependents = Vec::new();
    // Where a live unit has taken over an orphan's path, the live dependents mean that one.
    let is_path_taken_over = target.former.is_some() && tree.unit(&unit.path).is_some();
    if !is_path_taken_over {
        for live in owners.deployed().filter(depends_on_it) {
            if !matches!(live.location, Location::NoBackend) {
                dependents.push(dependent(live, listed_group_of(live)));
            }
        }
    }
    // A former unit whose address is a live unit's now has that unit to speak for it.
    let is_address_taken_over = |former: &Unit| {
        let mut live = tree.units.iter();
        former.address().is_some() && live.any(|live| live.address() == former.address())
    };
    let formers = scan.history.formers.iter().map(|former| &former.unit);
    for former in formers.filter(depends_on_it) {
        let group = listed_group_of(former);
        let may_have_state = group.is_some() || tree.unit(&former.path).is_some();
        if may_have_state && !is_address_taken_over(former) {
            dependents.push(dependent(former, group));
        }
    }
    dependents
}

/// Outside the scan's own listing, an ignored state is passed over.
fn is_unlisted_by_choice(scan: &Scan, state: &StateRef) -> bool {
    !scan.listing.covers(&state.address) && scan.tree.settings.ignores_state(state)
}

/// The workspaces of each group that may have resources.
pub struct Inhabited<'a>(FxHashMap<&'a StateGroup, Vec<&'a String>>);

impl<'a> Inhabited<'a> {
    /// Indexes the states that may have resources.
    pub fn new(states: &'a [StateRef]) -> Self {
        let mut groups = FxHashMap::<&StateGroup, Vec<&String>>::default();
        for state in states {
            groups
                .entry(&state.group)
                .or_default()
                .push(&state.workspace);
        }
        Self(groups)
    }

    fn may_have(&self, dependent: &Dependent) -> bool {
        let Some(group) = &dependent.group else {
            return true;
        };
        self.0.get(group).is_some_and(|workspaces| {
            dependent
                .workspace
                .as_ref()
                .is_none_or(|it| workspaces.contains(&it))
        })
    }
}

/// Objects to a target that another unit depends on, while that unit may have resources. A state
/// that we cannot see may well have some.
pub fn objection(
    target: &Changing,
    dependents: &[Dependent],
    inhabited: &Inhabited<'_>,
) -> Option<Objection> {
    let address = &target.state.address;
    let paths: BTreeSet<&str> = dependents
        .iter()
        .filter(|each| each.target == *address)
        .filter(|each| inhabited.may_have(each))
        .map(|each| each.unit.as_str())
        .collect();
    if paths.is_empty() {
        return None;
    }
    let name = &target.name;
    let paths = some_of(paths, 5);
    let objection = Guard::Dependents.objects(
        format!("{name} is needed by {paths}, with resources still there."),
        "Destroy those first, or add each with --unit.",
    );
    Some(objection.about(address))
}
