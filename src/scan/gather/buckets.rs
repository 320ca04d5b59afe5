//! Which buckets a scan lists, and how their units reach them.

use crate::backend::{BackendSettings, Bucket, StateGroup};
use crate::store::{Standing, Stores};
use crate::terragrunt::{Role, Tree, Unit};
use std::collections::BTreeSet;

/// Returns where a deployed unit keeps its states, each time with the settings that lead there.
fn backends_of(unit: &Unit) -> Vec<(&StateGroup, &BackendSettings)> {
    if unit.role != Role::Unit {
        return Vec::new();
    }
    let known = unit.backends();
    let mut backends: Vec<_> = known
        .map(|(state, settings)| (&state.group, settings))
        .collect();
    // A pattern's bucket counts only where the unit has no address of its own to go by.
    if unit.is_unresolved() {
        let patterns = unit.might_own.iter();
        for pattern in patterns.chain(&unit.owns_in_other_environments) {
            if pattern.known_bucket().is_some() {
                backends.push((pattern.group(), &unit.backend));
            }
        }
    }
    backends.retain(|(group, _)| group.bucket.scheme.is_remote());
    backends
}

/// Returns the buckets of these units and of the `buckets` setting, unless ignored whole.
pub fn buckets_named_by<'a>(
    tree: &'a Tree,
    units: impl Iterator<Item = &'a Unit>,
) -> BTreeSet<Bucket> {
    let named: BTreeSet<&Bucket> = units
        .flat_map(backends_of)
        .map(|(group, _)| &group.bucket)
        .chain(&tree.settings.buckets)
        .collect();
    named
        .into_iter()
        .filter(|bucket| !tree.settings.ignores_bucket(bucket))
        .cloned()
        .collect()
}

/// Tells the stores how each unit reaches its buckets. Earlier units' settings are tried first.
pub fn introduce<'a>(
    stores: &Stores,
    tree: &Tree,
    units: impl Iterator<Item = &'a Unit>,
    standing: Standing,
) {
    for unit in units {
        for (group, settings) in backends_of(unit) {
            stores.introduce(group, settings, standing, || tree.root.join(&unit.path));
        }
    }
}
