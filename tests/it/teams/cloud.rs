//! The resources that really exist, the states that track them, and what an apply does to both.

use super::model::{Resource, Tree, Unit};
use super::operations::Handover;
use std::collections::{BTreeMap, BTreeSet};

/// One real thing in the cloud. A resource that was made twice has two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Instance(pub usize);

/// A state file.
#[derive(Clone, Debug)]
pub struct State {
    pub lineage: usize,
    pub serial: usize,
    /// The unit that wrote it last, whose code gave its resources their addresses.
    pub writer: Unit,
    pub tracked: BTreeMap<Resource, Instance>,
}

impl State {
    /// Whether it has the instance under any address.
    pub fn tracks(&self, instance: Instance) -> bool {
        self.tracked.values().any(|each| *each == instance)
    }
}

/// The bucket, and what the applies have made.
#[derive(Default)]
pub struct Cloud {
    /// Every state by its object's name.
    pub states: BTreeMap<String, State>,
    /// For each resource, the name of the state through which it was last applied.
    last_applied: BTreeMap<Resource, String>,
    destroyed: BTreeSet<Instance>,
    numbers_used: usize,
}

impl Cloud {
    /// Returns the instance that a unit with this state relies on for a resource: the one in its
    /// own state, or else the one that was last applied elsewhere. It is `None` if none exists.
    pub fn instance_for(&self, object: &str, resource: &Resource) -> Option<Instance> {
        let tracked_in = |object: &str| {
            let instance = *self.states.get(object)?.tracked.get(resource)?;
            (!self.destroyed.contains(&instance)).then_some(instance)
        };
        tracked_in(object).or_else(|| tracked_in(self.last_applied.get(resource)?))
    }

    /// Applies one unit of a tree, and returns whether that changed its state.
    pub fn apply(&mut self, tree: &Tree, unit: &Unit, handover: Handover) -> bool {
        let object = tree.object_of(unit);
        let before = self.states.get(&object).map(|state| state.tracked.clone());
        let mut state = self.starting_state(&object, unit, handover);

        for (resource, instance) in state.tracked.clone() {
            if unit.resources.contains(&resource) {
                continue;
            }
            // Whoever reads the plan spares what another unit declares, and leaves it in this
            // state until that unit has been applied.
            let is_spared = handover != Handover::Recreate && tree.declares(&resource);
            if !is_spared {
                self.destroyed.insert(instance);
            }
            if !is_spared || self.last_applied[&resource] != object {
                state.tracked.remove(&resource);
            }
        }
        for resource in &unit.resources {
            let existing = self.instance_for(&object, resource);
            let is_own = existing.is_some_and(|instance| state.tracks(instance));
            let instance = match existing {
                Some(instance) if is_own || handover != Handover::Recreate => instance,
                _ => Instance(self.new_number()),
            };
            if handover == Handover::MoveState && !is_own {
                self.untrack(instance);
            }
            state.tracked.insert(resource.clone(), instance);
            self.last_applied.insert(resource.clone(), object.clone());
        }

        let has_changed = before.as_ref() != Some(&state.tracked);
        state.serial += 1;
        state.writer = unit.clone();
        self.states.insert(object, state);
        has_changed
    }

    /// A state is copied only to a vacant address, and only if the unit declares all of it.
    fn starting_state(&mut self, object: &str, unit: &Unit, handover: Handover) -> State {
        if let Some(own) = self.states.get(object) {
            return own.clone();
        }
        if handover == Handover::CopyState
            && let Some(old) = self.last_applied.get(&unit.resources[0])
            && self.states[old]
                .tracked
                .keys()
                .all(|each| unit.resources.contains(each))
        {
            return self.states[old].clone();
        }
        State {
            lineage: self.new_number(),
            serial: 0,
            writer: unit.clone(),
            tracked: BTreeMap::new(),
        }
    }

    fn untrack(&mut self, instance: Instance) {
        for state in self.states.values_mut() {
            if state.tracks(instance) {
                state.tracked.retain(|_, each| *each != instance);
                state.serial += 1;
            }
        }
    }

    fn new_number(&mut self) -> usize {
        self.numbers_used += 1;
        self.numbers_used
    }
}
