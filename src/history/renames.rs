//! Tells a rename from a deletion beside an addition.
//!
//! A removal and an addition in one commit are a rename when each is the other's only best match.

use super::similarity::Fingerprint;
use crate::files::Files;
use crate::terragrunt::{Environments, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

/// If a commit has more pairs of a removed and an added unit, only identical units are compared.
const MAX_COMPARISONS: usize = 4_000_000;
/// How many lookalikes are named for a deleted unit.
const MAX_LOOKALIKES: usize = 3;

/// What became of a unit whose path a commit removed.
pub enum Pairing {
    /// The commit added the same unit at the path `to`.
    Renamed { to: String },
    /// No added unit is clearly the same one. The `lookalikes` are the paths of the closest.
    Deleted { lookalikes: Vec<String> },
}

/// The units that a commit could have affected, as they are on one side of it.
pub struct Side<'a> {
    files: &'a dyn Files,
    units: &'a [Unit],
}

impl<'a> Side<'a> {
    /// Joins some units to the files that they were evaluated from.
    pub fn new(files: &'a dyn Files, units: &'a [Unit]) -> Self {
        Self { files, units }
    }

    /// Returns the units whose paths the other side does not have.
    ///
    /// An entry that stands for a whole stack is left out, since it has no definition to compare.
    fn units_missing_from(&self, other: &Side<'_>) -> Vec<&'a Unit> {
        let other_paths: FxHashSet<&str> =
            other.units.iter().map(|unit| unit.path.as_str()).collect();
        self.units
            .iter()
            .filter(|unit| !unit.is_whole_stack && !other_paths.contains(unit.path.as_str()))
            .collect()
    }

    fn fingerprints(
        &self,
        units: &[&'a Unit],
        environments: &Environments,
    ) -> Vec<Fingerprint<'a>> {
        units
            .iter()
            .map(|unit| Fingerprint::of(self.files, unit, environments))
            .collect()
    }
}

/// Says what became of each unit that is only on the older side of a commit, by its path.
pub fn pair(
    before: &Side<'_>,
    after: &Side<'_>,
    environments: &Environments,
) -> FxHashMap<String, Pairing> {
    let removed = before.units_missing_from(after);
    if removed.is_empty() {
        return FxHashMap::default();
    }
    let added = after.units_missing_from(before);

    let mut pairings = FxHashMap::default();
    if added.is_empty() {
        // There is nothing to compare with, so no file need be read.
        for unit in removed {
            let lookalikes = Vec::new();
            pairings.insert(unit.path.clone(), Pairing::Deleted { lookalikes });
        }
        return pairings;
    }

    let removed = before.fingerprints(&removed, environments);
    let added = after.fingerprints(&added, environments);
    for group in comparison_groups(&removed, &added) {
        for old in &group.removed {
            pairings.insert(old.path.into(), group.pairing_of(old));
        }
    }
    pairings
}

/// Removed and added units that are all compared with each other.
#[derive(Default)]
struct Group<'a> {
    removed: Vec<&'a Fingerprint<'a>>,
    added: Vec<&'a Fingerprint<'a>>,
}

impl Group<'_> {
    fn pairing_of(&self, old: &Fingerprint<'_>) -> Pairing {
        let closest_added = best_matches(old, &self.added);
        if let [new] = closest_added[..]
            && let [closest_removed] = best_matches(new, &self.removed)[..]
            && closest_removed.path == old.path
        {
            return Pairing::Renamed {
                to: new.path.into(),
            };
        }
        let named = closest_added.iter().take(MAX_LOOKALIKES);
        Pairing::Deleted {
            lookalikes: named.map(|new| new.path.into()).collect(),
        }
    }
}

/// Puts all the units in one group, or if that would take too long, only identical ones together.
fn comparison_groups<'a>(
    removed: &'a [Fingerprint<'a>],
    added: &'a [Fingerprint<'a>],
) -> Vec<Group<'a>> {
    if removed.len() * added.len() <= MAX_COMPARISONS {
        return vec![Group {
            removed: removed.iter().collect(),
            added: added.iter().collect(),
        }];
    }

    let mut by_definition = FxHashMap::<u64, Group<'a>>::default();
    for old in removed {
        let group = by_definition.entry(old.definition_hash).or_default();
        group.removed.push(old);
    }
    for new in added {
        let group = by_definition.entry(new.definition_hash).or_default();
        group.added.push(new);
    }
    by_definition.into_values().collect()
}

/// Returns the candidates that are most like a unit. There are several only if they tie.
fn best_matches<'a>(
    unit: &Fingerprint<'_>,
    candidates: &[&'a Fingerprint<'a>],
) -> Vec<&'a Fingerprint<'a>> {
    let mut best = Vec::new();
    let mut highest = None;
    for &candidate in candidates {
        let Some(similarity) = unit.similarity(candidate) else {
            continue;
        };
        if highest.is_none_or(|highest| similarity > highest) {
            highest = Some(similarity);
            best.clear();
        }
        if highest == Some(similarity) {
            best.push(candidate);
        }
    }
    best
}
