//! Looks for the live units that may be waiting for a deleted unit's state.
//!
//! A rename must be certain, so many real ones are not recognised: a copy in one commit and a
//! deletion in the next, a split, a merge. An heir keeps such a state from being destroyed unseen.

use super::accounts::{are_in_different_accounts, may_reach_any_account, new_variables};
use super::census::{LiveUnits, Rarity};
use super::declarations::{Declared, Estate};
use super::entries::Entries;
use super::former::Former;
use super::gains::Gains;
use super::module::Mark;
use super::past::{Deleted, Past};
use super::profile::{Profile, Profiler};
use super::resemblance::{Timing, resembles};
use super::similarity::{Comparison, Naming};
use super::timeline::{ADJACENT_COMMITS, Age, Ending};
use crate::terragrunt::Unit;

/// How many of the units that were added just before a removal, and just after, are compared with
/// it whatever they look like today.
const MAX_CONTEMPORARIES: usize = 32;

/// Why a live unit may be an heir. Where several reasons hold, the first is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// It took the place of a unit of the same module and folder name, and a new variable chooses
    /// its address. Its state with the current variables may be another environment's.
    Folded,
    /// It would be the successor, if another unit had not as good a claim.
    Tied,
    /// It is a new unit under the former unit's folder, or in a folder above that.
    Nested,
    /// It gained the former unit's resource blocks, a call of its module or its inputs.
    GainedResources,
    /// It took up the names of the former unit's resources.
    GainedNames,
    /// It resembles the former unit or once had its address. Any state that it has may be one which
    /// an earlier unit left there.
    Displacing,
    /// It once had the former unit's address, and may have left its state there.
    HadAddress,
    /// It has much of what was particular to the former unit, and may have no state.
    Resembles,
    /// It gives some resource the same name. That counts only if its state tracks the same one, or
    /// lacks one that it has [`Heir::declared`].
    Namesake,
}

/// A unit that may be waiting for a former unit's state, or for a part of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Heir {
    /// The unit's path, after the name of its branch if that is another.
    pub path: String,
    pub why: Likeness,
    /// The resources of the state whose names it spells out.
    pub declared: Vec<Declared>,
    /// Its position among the outsiders, or `None` for a live unit.
    pub outsider: Option<usize>,
}

impl Heir {
    /// Returns an heir that is a live unit, and is not known to declare anything.
    pub(super) fn new(path: String, why: Likeness) -> Self {
        Self {
            path,
            why,
            declared: Vec::new(),
            outsider: None,
        }
    }

    /// Sorts heirs by path, and leaves each unit once, with its first reason.
    pub(super) fn merged(mut heirs: Vec<Self>) -> Vec<Self> {
        heirs.sort();
        heirs.dedup_by(|later, first| {
            let is_same_unit = later.path == first.path;
            if is_same_unit {
                first.declared.append(&mut later.declared);
            }
            is_same_unit
        });
        heirs
    }
}

/// The indexes for finding heirs, which are built once for any number of former units.
pub struct HeirSearch<'a> {
    past: &'a Past<'a>,
    live: &'a LiveUnits,
    gains: Gains<'a>,
    entries: Entries<'a>,
    /// The age of each live unit's birth with its position in `live`, the youngest first.
    by_birth: Vec<(Age, usize)>,
}

impl<'a> HeirSearch<'a> {
    /// Indexes the live units.
    pub fn new(past: &'a Past<'a>, live: &'a LiveUnits) -> Self {
        let mut by_birth = Vec::new();
        for (position, profile) in live.profiles.iter().enumerate() {
            if let Some(birth) = past.timeline.births.get(&profile.path) {
                by_birth.push((birth.age, position));
            }
        }
        by_birth.sort_unstable();
        let gains = Gains::new(past, live);
        Self {
            past,
            live,
            gains,
            entries: Entries::new(past, live),
            by_birth,
        }
    }

    /// Returns the heirs of a deleted unit, sorted by path and each only once.
    ///
    /// A unit that only resembles it is an heir if `is_waiting` says so.
    pub fn heirs_of(&self, ending: &Ending, is_waiting: &dyn Fn(&Unit) -> bool) -> Vec<Heir> {
        let files = self.past.revisions.files_at(&ending.last_commit);
        let profiler = Profiler::new(self.past.tree, &files);
        let deleted = Deleted {
            profile: profiler.profile(&ending.unit),
            age: ending.age,
            baseline: self.past.timeline.baseline(ending),
        };
        let has_other_inputs = |live: &Unit| {
            let old = profiler.evaluate_inputs(&ending.unit);
            let new = Profiler::new(self.past.tree, &self.past.tree.disk).evaluate_inputs(live);
            old.iter().any(|(name, old)| {
                old.is_some() && new.get(name).is_some_and(|new| new.is_some() && new != old)
            })
        };

        let mut resembling = self.resembling(&deleted, is_waiting, &has_other_inputs);
        resembling.retain(|&it| !self.is_in_other_account(&profiler, &ending.unit, it));
        let within_reach = |mut gainers: Vec<usize>| {
            gainers.retain(|&it| {
                may_reach_any_account(&self.live.profiles[it])
                    || !self.is_in_other_account(&profiler, &ending.unit, it)
            });
            gainers
        };
        let gainers = within_reach(self.gains.from(&deleted));
        let gainers_of_names = within_reach(self.gains.of_names(&deleted));

        let tied = ending.tied.iter().filter_map(|path| self.position(path));
        let reasons = [
            (Likeness::Folded, self.folded(&deleted, &ending.unit)),
            (Likeness::Tied, tied.collect()),
            (Likeness::Nested, self.beneath(&deleted)),
            (Likeness::Nested, self.above(&deleted)),
            (Likeness::GainedResources, gainers),
            (Likeness::GainedNames, gainers_of_names),
            (Likeness::Resembles, resembling),
            (Likeness::Namesake, self.gains.namesakes(&deleted)),
        ];
        let mut heirs = Vec::new();
        for (why, units) in reasons {
            for unit in units {
                let path = self.live.profiles[unit].path.clone();
                heirs.push(Heir::new(path, why));
            }
        }
        Heir::merged(heirs)
    }

    /// Returns the live units that seem to declare resources of an estate.
    pub fn declarers(
        &self,
        former: &Former,
        estate: &Estate<'_>,
        is_waiting: &dyn Fn(&Unit) -> bool,
    ) -> Vec<Heir> {
        let timeline = self.past.timeline;
        let spelled_beside_it = |live: &Profile, name: Mark| match former.ending {
            Some(ending) => {
                let baseline = timeline.baseline(&timeline.endings[ending]);
                let earlier = self.past.of_live_unit(&live.path, baseline);
                earlier.is_some_and(|it| it.resource_names.contains(&name))
            }
            None => {
                let successor = former.successor.as_ref().and_then(|it| self.position(it));
                successor.is_some_and(|it| self.live.profiles[it].resource_names.contains(&name))
            }
        };
        let mut heirs = Vec::new();
        for position in estate.namesakes_in(&self.live.names) {
            let live = &self.live.profiles[position];
            let waits = self.past.tree.unit(&live.path).is_some_and(is_waiting);
            let declared = estate.declared_by(live, waits, |name| spelled_beside_it(live, name));
            if !declared.is_empty() {
                let heir = Heir::new(live.path.clone(), Likeness::Namesake);
                heirs.push(Heir { declared, ..heir });
            }
        }
        if let Some(ending) = former.ending {
            let takers = self
                .entries
                .takers(&timeline.endings[ending], estate.tracked);
            for (position, declared) in takers {
                let heir = Heir::new(
                    self.live.profiles[position].path.clone(),
                    Likeness::Namesake,
                );
                heirs.push(Heir { declared, ..heir });
            }
        }
        heirs
    }

    /// Returns the profile of the live unit at a path, if it is deployed.
    pub fn profile(&self, path: &str) -> Option<&Profile> {
        Some(&self.live.profiles[self.position(path)?])
    }

    fn position(&self, path: &str) -> Option<usize> {
        let profiles = &self.live.profiles;
        profiles
            .binary_search_by(|it| it.path.as_str().cmp(path))
            .ok()
    }

    /// Whether a live unit deploys to another cloud project or account than a deleted one did, as
    /// its namesake in another environment does. `old_profiler` reads the deleted unit's files.
    fn is_in_other_account(&self, old_profiler: &Profiler<'_>, unit: &Unit, live: usize) -> bool {
        let tree = self.past.tree;
        let live = tree.unit(&self.live.profiles[live].path);
        let profiler = Profiler::new(tree, &tree.disk);
        live.is_some_and(|live| are_in_different_accounts((unit, old_profiler), (live, &profiler)))
    }

    /// Finds the units into which a folder for each environment may have been folded.
    fn folded(&self, deleted: &Deleted, unit: &Unit) -> Vec<usize> {
        let Past { tree, timeline, .. } = self.past;
        let takes_its_place = |position: usize| {
            let live = &self.live.profiles[position];
            live.module.family() == deleted.profile.module.family()
                && timeline.has_arrival_since(&live.path, deleted.baseline)
                && tree
                    .unit(&live.path)
                    .is_some_and(|live| !new_variables(unit, live).is_empty())
        };
        self.live
            .census
            .search([deleted.profile.folder_mark()], takes_its_place)
    }

    fn beneath(&self, deleted: &Deleted) -> Vec<usize> {
        let folder = format!("{}/", deleted.profile.path);
        let profiles = &self.live.profiles;
        let first = profiles.partition_point(|it| it.path < folder);
        let now_beneath =
            (first..profiles.len()).take_while(|&it| profiles[it].path.starts_with(&folder));
        let mut found: Vec<usize> = now_beneath
            .filter(|&it| self.is_new(deleted, &profiles[it].path))
            .collect();

        for unit in self.contemporaries(deleted) {
            let birth = self
                .past
                .timeline
                .birth_since(&profiles[unit].path, deleted.baseline);
            if birth.is_some_and(|it| it.whereabouts.path.starts_with(&folder)) {
                found.push(unit);
            }
        }
        found
    }

    /// Finds the units into which a folder of units may have been merged.
    fn above(&self, deleted: &Deleted) -> Vec<usize> {
        let path = &deleted.profile.path;
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let positions = folders.filter_map(|folder| self.position(folder));
        positions
            .filter(|&it| self.is_new(deleted, &self.live.profiles[it].path))
            .collect()
    }

    fn is_new(&self, deleted: &Deleted, live_path: &str) -> bool {
        let timeline = self.past.timeline;
        timeline.birth_since(live_path, deleted.baseline).is_some()
    }

    /// Returns the units that were added nearest to a removal.
    fn contemporaries(&self, deleted: &Deleted) -> impl Iterator<Item = usize> {
        let middle = self.by_birth.partition_point(|&(age, _)| age < deleted.age);
        let end = self.by_birth.len().min(middle + MAX_CONTEMPORARIES);
        let around = &self.by_birth[middle.saturating_sub(MAX_CONTEMPORARIES)..end];
        around.iter().map(|&(_, unit)| unit)
    }

    fn resembling(
        &self,
        deleted: &Deleted,
        is_waiting: &dyn Fn(&Unit) -> bool,
        has_other_inputs: &dyn Fn(&Unit) -> bool,
    ) -> Vec<usize> {
        let unit_at = |position: usize| self.past.tree.unit(&self.live.profiles[position].path);
        let waits = |position: usize| unit_at(position).is_some_and(is_waiting);
        let mut candidates = self.live.census.search(deleted.profile.marks(), waits);
        candidates.extend(self.contemporaries(deleted).filter(|&it| waits(it)));
        candidates.sort_unstable();
        candidates.dedup();

        let rarity = Rarity(&[&self.live.census]);
        let compare = |live: &Profile, timing: Timing| {
            let comparison = Comparison::of(&deleted.profile, live, &self.past.tree.disk, &rarity);
            resembles(&comparison, timing, &rarity).then_some(comparison.naming)
        };
        candidates.retain(|&position| {
            let live = &self.live.profiles[position];
            let Some(birth) = self.past.timeline.birth_since(&live.path, deleted.baseline) else {
                // The same text in two environments names two things, through the files above it.
                return match compare(live, Timing::Companion) {
                    Some(Naming::Kept) => true,
                    Some(_) => !unit_at(position).is_some_and(has_other_inputs),
                    None => false,
                };
            };
            let is_adjacent = birth.age.abs_diff(deleted.age) <= ADJACENT_COMMITS;
            let timing = if is_adjacent && self.past.timeline.are_close(birth.age, deleted.age) {
                Timing::WithRemoval
            } else {
                Timing::Newcomer
            };
            let at_birth = || self.past.profile(&birth.whereabouts, birth.age);
            compare(live, timing).is_some()
                || at_birth().is_some_and(|it| compare(&it, timing).is_some())
        });
        candidates
    }
}
