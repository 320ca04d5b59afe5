//! Finds the possible heirs of former units, and reads what their states hold.

use crate::backend::{Location, StateRef};
use crate::base::parallel::map_waiting;
use crate::history::{Former, Heir, History, Legacy, Outsider, TrackedNames, new_variables};
use crate::scan::evidence::{Evidence, HeirState, Stored};
use crate::scan::inventory::Inventory;
use crate::store::Stores;
use crate::terragrunt::{Tree, Unit};
use crate::tfstate::{Content, Detail};
use std::collections::{BTreeMap, BTreeSet};

/// No state that is larger than this is empty. Those that the engines write are under 400 bytes.
const LARGEST_EMPTY_STATE: u64 = 1024;

/// Adds the possible heirs to the evidence on each former unit's state that holds resources.
pub fn add_heirs(
    tree: &Tree,
    history: &History,
    stores: &Stores,
    inventory: &Inventory<'_>,
    outsiders: impl FnOnce() -> Vec<Outsider>,
    evidence: &mut [Evidence],
) {
    let mut orphans_of = BTreeMap::<_, Vec<&mut Evidence>>::new();
    for each in evidence {
        if let Some(former) = each.status.former()
            && each.stored.content() == Some(Content::Resources)
        {
            orphans_of.entry(former).or_default().push(each);
        }
    }
    let mut legacies = Vec::new();
    let mut states_by_path = BTreeMap::<&str, Vec<StateRef>>::new();
    for (id, orphans) in &orphans_of {
        let former = inventory.former(*id);
        legacies.push(legacy_of(former, orphans));
        let states = states_by_path.entry(&former.unit.path).or_default();
        states.extend(orphans.iter().map(|orphan| orphan.state.clone()));
    }
    let is_waiting = |former: &Former, live: &Unit| {
        let mut states = states_by_path[former.unit.path.as_str()].iter();
        states.any(|state| may_lack_state(inventory, &former.unit, state, live))
    };
    let outsiders = if legacies.iter().all(|legacy| legacy.awaits_move) {
        Vec::new()
    } else {
        outsiders()
    };
    let inheritances = history.inheritances(tree, &legacies, &outsiders, &is_waiting);

    let mut unread = Vec::new();
    for ((id, orphans), inheritance) in orphans_of.into_iter().zip(inheritances) {
        let former = &inventory.former(id).unit;
        for orphan in orphans {
            orphan.other_writer.clone_from(&inheritance.other_writer);
            orphan.departure = inheritance.departure;
            orphan
                .changed_inputs
                .clone_from(&inheritance.changed_inputs);
            let mut states = Vec::new();
            for heir in &inheritance.heirs {
                let unit = match heir.outsider {
                    Some(position) => Some(&outsiders[position].unit),
                    None => tree.unit(&heir.path),
                };
                let new_variables = unit.map(|unit| new_variables(former, unit));
                let new_variables = new_variables.unwrap_or_default();
                // Nothing says which values of those stand for the orphan's environment.
                let comparable = unit.filter(|_| new_variables.is_empty());
                states.push(comparable.and_then(|unit| former.counterpart(&orphan.state, unit)));
                orphan.heirs.push(with_unread_state(heir, new_variables));
            }
            let with_states = orphan.heirs.iter_mut().zip(states);
            unread.extend(with_states.filter_map(|(heir, state)| Some((heir, state?))));
        }
    }

    let wanted: BTreeSet<StateRef> = unread.iter().map(|(_, state)| state.clone()).collect();
    let read = map_waiting(&wanted, |state| {
        (state, read_state(stores, inventory, state))
    });
    let read: BTreeMap<&StateRef, Option<Stored>> = read.into_iter().collect();
    for (heir, state) in unread {
        heir.stored = read[&state].clone();
    }
}

fn legacy_of<'a>(former: &'a Former, orphans: &[&mut Evidence]) -> Legacy<'a> {
    let states = orphans.iter().filter_map(|orphan| orphan.stored.state());
    let mut successors_states = orphans.iter().map(|it| it.successor_state.as_ref());
    Legacy {
        former,
        tracked: TrackedNames::of(states),
        awaits_move: successors_states.all(|state| state.is_some_and(Stored::is_vacant)),
    }
}

fn with_unread_state(heir: &Heir, new_variables: Vec<String>) -> HeirState {
    HeirState {
        path: heir.path.clone(),
        why: heir.why,
        declared: heir.declared.clone(),
        is_outsider: heir.outsider.is_some(),
        new_variables,
        stored: None,
    }
}

/// Whether the listing leaves it possible that a live unit has nothing in an orphan's workspace.
fn may_lack_state(
    inventory: &Inventory<'_>,
    former: &Unit,
    orphan: &StateRef,
    live: &Unit,
) -> bool {
    // A unit that keeps its state in its folder will never ask a bucket for one.
    if matches!(live.location, Location::NoBackend) && live.might_own.is_empty() {
        return false;
    }
    if !new_variables(former, live).is_empty() {
        return true;
    }
    let Some(theirs) = former.counterpart(orphan, live) else {
        return true;
    };
    let listing = inventory.listing;
    let object = listing.state_at(&listing.as_listed(&theirs).address);
    object.is_none_or(|object| object.size <= LARGEST_EMPTY_STATE)
}

/// Returns `None` if the state cannot be read, which leaves its unit a possible heir.
fn read_state(stores: &Stores, inventory: &Inventory<'_>, state: &StateRef) -> Option<Stored> {
    let listing = inventory.listing;
    let address = &listing.as_listed(state).address;
    let fetched = match listing.state_at(address) {
        Some(object) => stores.read_listed(object, Detail::Identifiers),
        None if listing.buckets.contains(&address.bucket) => Ok(None),
        // The heir lies outside the working directory, in a bucket that this scan does not list.
        None => stores.read_current(address, Detail::Identifiers),
    };
    Some(
        fetched
            .ok()?
            .map(Box::new)
            .map_or(Stored::Absent, Stored::Read),
    )
}
