//! What each state really is. This looks at no file and no commit but the branches' tips.

use super::cloud::{Instance, State};
use super::model::{Environment, Resource, Tree, Unit};
use super::team::Team;
use std::collections::{BTreeMap, BTreeSet};

/// The first of these that fits a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Truth {
    /// A live unit has its address.
    Owned,
    /// It tracks nothing.
    Empty,
    /// It tracks an instance that a live unit relies on.
    LivesOn,
    /// No deployed branch declares any of its resources, and no other state tracks them.
    PlainDeletion,
    /// Nothing relies on it, but its resources were made again, another state tracks them too, or
    /// their deletion has not reached every deployed branch.
    LeftOver,
}

/// Returns the truth about every state, by its object's name.
pub fn truths(team: &Team) -> BTreeMap<&str, Truth> {
    let mut owned = BTreeSet::new();
    let mut relied_on = BTreeSet::<Instance>::new();
    for (tree, unit) in live_units(team) {
        let object = tree.object_of(unit);
        for resource in &unit.resources {
            relied_on.extend(team.cloud.instance_for(&object, resource));
        }
        owned.insert(object);
    }

    let mut truths = BTreeMap::new();
    for (object, state) in &team.cloud.states {
        let truth = if owned.contains(object) {
            Truth::Owned
        } else if state.tracked.is_empty() {
            Truth::Empty
        } else if state.tracked.values().any(|each| relied_on.contains(each)) {
            Truth::LivesOn
        } else if is_plain_deletion(team, state) {
            Truth::PlainDeletion
        } else {
            Truth::LeftOver
        };
        truths.insert(object.as_str(), truth);
    }
    truths
}

/// A unit is live if `main` has it, or the branch that its environment is applied from.
fn live_units(team: &Team) -> Vec<(&Tree, &Unit)> {
    let mut live = Vec::new();
    for environment in Environment::ALL {
        for tree in [team.main(), team.tree_for(environment)] {
            let units = tree
                .units
                .iter()
                .filter(|unit| unit.environment == environment);
            live.extend(units.map(|unit| (tree, unit)));
        }
    }
    live
}

fn is_plain_deletion(team: &Team, state: &State) -> bool {
    let is_declared = |resource: &Resource| {
        let deployed = Environment::ALL.map(|environment| team.tree_for(environment));
        deployed.iter().any(|tree| tree.declares(resource))
    };
    let is_shared = |instance: &Instance| {
        let states = team.cloud.states.values();
        states.filter(|each| each.tracks(*instance)).count() > 1
    };
    !state.tracked.keys().any(is_declared) && !state.tracked.values().any(is_shared)
}
