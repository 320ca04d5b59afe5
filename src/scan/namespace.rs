//! The part of each bucket that is this tree's. Outside it, a state with no history is someone
//! else's.

use super::claimants::is_evidence;
use crate::backend::{Bucket, PatternIndex, StateRef};
use crate::terragrunt::Unit;
use std::collections::{BTreeMap, BTreeSet};

/// Where a state lies. A later variant is the closer tie to the working directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Placement {
    /// No unit keeps its state under the same prefix.
    Outside,
    /// Only units elsewhere in the tree do.
    InOtherNamespace,
    /// A unit in the working directory does.
    InShownNamespace,
}

/// The prefixes under which the tree's units keep their states, bucket by bucket.
#[derive(Clone, Default)]
pub struct Namespaces(BTreeMap<Bucket, BTreeMap<String, Placement>>);

impl Namespaces {
    /// Each unit comes with the placement that it gives to its namespace. `whole_buckets` are the
    /// tree's from end to end.
    pub fn new<'a>(
        units: impl Iterator<Item = (&'a Unit, Placement)>,
        whole_buckets: &[Bucket],
    ) -> Self {
        let mut namespaces = Self::default();
        // Addresses that are written by hand have the folder that they share as their namespace.
        let mut written_by_hand = BTreeMap::<&Bucket, (String, Placement)>::new();
        for (unit, placement) in units {
            for namespace in &unit.namespaces {
                namespaces.add(&namespace.bucket, &namespace.object, placement);
            }
            if !unit.namespaces.is_empty() {
                continue;
            }
            // A unit with no prefix claims its own state, and not the whole bucket.
            let has_place = |state: &&StateRef| !state.address.unit_folder().is_empty();
            for state in unit.states().filter(has_place) {
                let folder = folder_of_key(&state.group.key);
                let (shared, closest) = written_by_hand
                    .entry(&state.group.bucket)
                    .or_insert_with(|| (folder.into(), placement));
                *shared = common_folder(shared, folder);
                *closest = placement.max(*closest);
            }
        }
        for (bucket, (folder, placement)) in written_by_hand {
            namespaces.add(bucket, &folder, placement);
        }
        for bucket in whole_buckets {
            namespaces.add(bucket, "", Placement::InShownNamespace);
        }
        namespaces
    }

    /// Adds the namespace that a unit would have in the environment of one of its states.
    pub fn add_environment_of(&mut self, state: &StateRef, unit: &Unit) {
        if let Some(namespace) = state.address.namespace(&unit.relative_paths) {
            self.add(
                &namespace.bucket,
                &namespace.object,
                Placement::InOtherNamespace,
            );
        }
    }

    /// Adds the namespace of each value that no `environment` block lists, and that some unit has
    /// one of `states` for. Each unit comes with the placement that it gives to those.
    pub fn add_unlisted_environments<'a>(
        &mut self,
        units: impl Iterator<Item = (&'a Unit, Placement)>,
        states: impl Iterator<Item = StateRef>,
    ) {
        let mut patterns = Vec::new();
        for (unit, placement) in units {
            let narrow = unit
                .with_unlisted_values
                .iter()
                .filter(|each| is_evidence(each));
            patterns.extend(narrow.map(|pattern| (pattern, (unit, placement))));
        }
        if patterns.is_empty() {
            return;
        }
        let index: PatternIndex<'_, _> = patterns.into_iter().collect();
        for state in states {
            let Some(&(unit, placement)) = index.find(&state.group) else {
                continue;
            };
            let namespace = state.address.namespace(&unit.relative_paths);
            let prefix = namespace.map_or(state.group.key, |namespace| namespace.object);
            self.add(&state.group.bucket, &prefix, placement);
        }
    }

    fn add(&mut self, bucket: &Bucket, prefix: &str, placement: Placement) {
        let prefixes = self.0.get_mut(bucket);
        if let Some(known) = prefixes.and_then(|prefixes| prefixes.get_mut(prefix)) {
            *known = placement.max(*known);
            return;
        }
        let prefixes = self.0.entry(bucket.clone()).or_default();
        prefixes.insert(prefix.into(), placement);
    }

    /// Returns the closest placement among the namespaces that a state lies in.
    pub fn placement_of(&self, state: &StateRef) -> Placement {
        let Some(prefixes) = self.0.get(&state.group.bucket) else {
            return Placement::Outside;
        };
        let key = &state.group.key;
        let ends = key.char_indices().map(|(end, _)| end).chain([key.len()]);
        let placements = ends.filter_map(|end| prefixes.get(&key[..end]).copied());
        placements.max().unwrap_or(Placement::Outside)
    }

    /// Returns the fewest prefixes that cover a bucket's namespaces.
    pub fn covering_prefixes(&self, bucket: &Bucket) -> BTreeSet<&str> {
        let mut covering = BTreeSet::<&str>::new();
        for prefix in self.0.get(bucket).into_iter().flat_map(BTreeMap::keys) {
            let is_covered = covering.last().is_some_and(|last| prefix.starts_with(last));
            if !is_covered {
                covering.insert(prefix);
            }
        }
        covering
    }
}

/// Returns a key up to and including its last slash.
fn folder_of_key(key: &str) -> &str {
    &key[..key.rfind('/').map_or(0, |slash| slash + 1)]
}

/// Returns the longest folder that holds both of two folders.
fn common_folder(first: &str, second: &str) -> String {
    first
        .split_inclusive('/')
        .zip(second.split_inclusive('/'))
        .take_while(|(own, theirs)| own == theirs)
        .map(|(segment, _)| segment)
        .collect()
}
