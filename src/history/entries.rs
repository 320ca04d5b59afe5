//! Finds the units that have gained an entry from which a resource's name may be made.
//!
//! Several units are often merged into one with `for_each`. That unit spells out no name, but its
//! new entry `orders` is a part of the orphan's `orders-events`.

use super::census::LiveUnits;
use super::declarations::{Declared, MAX_UNITS_WITH_NAME};
use super::module::mark;
use super::past::Past;
use super::profile::Profile;
use super::timeline::{ADJACENT_COMMITS, Age, Ending};
use super::tracked::{ResourceName, TrackedNames};
use super::wording::words;
use std::collections::{BTreeMap, BTreeSet};

/// No longer part of a name is looked up, so that a long name costs little.
const MAX_WORDS: usize = 4;

/// Searches the elements of the live units' lists, and the keys of their maps.
pub struct Entries<'a> {
    past: &'a Past<'a>,
    live: &'a LiveUnits,
}

impl<'a> Entries<'a> {
    /// Prepares to search the live units.
    pub fn new(past: &'a Past<'a>, live: &'a LiveUnits) -> Self {
        Self { past, live }
    }

    /// Returns what each unit may be about to make under a name like those that a deleted unit
    /// left. Units are given as positions in [`LiveUnits::profiles`].
    pub fn takers(
        &self,
        ending: &Ending,
        tracked: &TrackedNames,
    ) -> BTreeMap<usize, Vec<Declared>> {
        let mut parts = BTreeSet::new();
        for ResourceName { kind, name } in tracked.iter() {
            let name = words(name);
            // A whole name is no entry's, but is spelled out, which has its own rule.
            for part in (1..name.len().min(MAX_WORDS + 1)).flat_map(|it| name.windows(it)) {
                let holders = self.live.entries.holders(mark(part));
                if (1..=MAX_UNITS_WITH_NAME).contains(&holders.len()) {
                    parts.insert((kind, part.to_vec()));
                }
            }
        }

        let mut takers = BTreeMap::<usize, Vec<Declared>>::new();
        for (kind, part) in parts {
            for &position in self.live.entries.holders(mark(&part)) {
                let live = &self.live.profiles[position];
                let makes_type = live.module.contents.makes(kind);
                if self.has_taken(live, &part, ending, makes_type) {
                    let resource = ResourceName {
                        kind: kind.clone(),
                        name: part.join("-"),
                    };
                    takers.entry(position).or_default().push(Declared {
                        resource,
                        is_type_known: makes_type.is_some(),
                    });
                }
            }
        }
        takers
    }

    /// The less is known of a unit's module, the closer to the removal its entry must have come.
    fn has_taken(
        &self,
        live: &Profile,
        entry: &[String],
        ending: &Ending,
        makes_type: Option<bool>,
    ) -> bool {
        // An entry such as `prod` only says where the unit is.
        let own_path = words(&live.path);
        if entry.iter().all(|word| own_path.contains(word)) {
            return false;
        }
        let had_it_at = |age: Age| {
            let earlier = self.past.of_live_unit(&live.path, age);
            earlier.is_some_and(|it| it.entries().any(|own| own == mark(entry)))
        };
        let baseline = self.past.timeline.baseline(ending);
        let just_before = baseline.min(ending.age + ADJACENT_COMMITS + 1);
        let just_after = ending.age.saturating_sub(ADJACENT_COMMITS);
        match makes_type {
            Some(true) => !had_it_at(baseline),
            None => !had_it_at(just_before) && had_it_at(just_after),
            Some(false) => false,
        }
    }
}
