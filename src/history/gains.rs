//! Finds the live units that took over a part of a deleted unit, as in a merge or a split.
//!
//! A unit has gained something if it has it now, and did not have it at the deleted unit's
//! baseline. What it always had, as the same unit in another environment does, is no gain.

use super::census::{Census, LiveUnits, Rarity};
use super::module::{Contents, Mark, Resource};
use super::past::{Deleted, Past};
use super::profile::{Origin, Profile, Setting};
use super::wording::words;
use rustc_hash::{FxHashMap, FxHashSet};

/// A block that more modules than this have is boilerplate, such as a random suffix.
const MAX_MODULES_WITH_BLOCK: usize = 8;
/// How many of a module's units are taken to be meant, the nearest first.
const MAX_UNITS_OF_MODULE: usize = 3;
/// How many of the modules that call another are looked at, the nearest first.
const MAX_CALLERS: usize = 16;

/// Searches the live units for gains. Units are given as positions in [`LiveUnits::profiles`].
pub struct Gains<'a> {
    past: &'a Past<'a>,
    live: &'a LiveUnits,
    /// The units of each module that can be read.
    users: Vec<Vec<usize>>,
    /// The marks of the resource blocks of each module in `users`.
    blocks: Census,
    /// The identities of the modules that each unit's module calls.
    calls: Census,
}

impl<'a> Gains<'a> {
    /// Indexes the modules of the live units.
    pub fn new(past: &'a Past<'a>, live: &'a LiveUnits) -> Self {
        let mut by_module = FxHashMap::<Option<Mark>, Vec<usize>>::default();
        for (position, profile) in live.profiles.iter().enumerate() {
            if !profile.module.contents.is_empty() {
                by_module
                    .entry(profile.module.identity())
                    .or_default()
                    .push(position);
            }
        }
        let users: Vec<Vec<usize>> = by_module.into_values().collect();
        let blocks = Census::of(
            users
                .iter()
                .map(|units| block_marks(&live.profiles[units[0]].module.contents)),
        );
        let calls = Census::of(
            live.profiles
                .iter()
                .map(|profile| profile.module.contents.calls.iter().map(|call| call.module)),
        );
        Self {
            past,
            live,
            users,
            blocks,
            calls,
        }
    }

    /// Returns the units that gained a deleted unit's resource blocks, a call of its module or its
    /// inputs. A unit may be returned twice.
    pub fn from(&self, deleted: &Deleted) -> Vec<usize> {
        [
            self.of_blocks(deleted),
            self.of_call(deleted),
            self.of_inputs(deleted),
        ]
        .concat()
    }

    fn of_blocks(&self, deleted: &Deleted) -> Vec<usize> {
        let module = &deleted.profile.module;
        let mut modules: Vec<usize> = block_marks(&module.contents)
            .into_iter()
            .map(|mark| self.blocks.holders(mark))
            .filter(|holders| holders.len() <= MAX_MODULES_WITH_BLOCK)
            .flatten()
            .copied()
            .collect();
        modules.sort_unstable();
        modules.dedup();

        let mut gainers = Vec::new();
        let mut all_gained = FxHashSet::default();
        for users in modules.into_iter().map(|it| &self.users[it]) {
            for unit in self.nearest(users, &deleted.profile.path, MAX_UNITS_OF_MODULE) {
                let gained =
                    self.blocks_gained(deleted, &self.live.profiles[unit], deleted.baseline);
                if !gained.is_empty() {
                    all_gained.extend(gained);
                    gainers.push(unit);
                }
            }
        }
        // A block or two of a large module may be a coincidence, unless they came with the removal.
        if 3 * all_gained.len() < module.contents.resources.len() {
            let before_removal = deleted.age + 1;
            gainers.retain(|&it| {
                !self
                    .blocks_gained(deleted, &self.live.profiles[it], before_removal)
                    .is_empty()
            });
        }
        gainers
    }

    /// Returns those of a deleted unit's blocks that a live unit has gained since some age.
    fn blocks_gained(&self, deleted: &Deleted, live: &Profile, age: usize) -> Vec<Mark> {
        let module = &deleted.profile.module;
        let resources = &module.contents.resources;
        let now = block_marks(&live.module.contents);
        let earlier = self.past.of_live_unit(&live.path, age);
        let then = earlier
            .as_ref()
            .map(|it| block_marks(&it.module.contents))
            .unwrap_or_default();
        let is_among = |marks: &FxHashSet<Mark>, block: &Resource| {
            marks.contains(&block.by_text) || marks.contains(&block.by_name)
        };

        // Another unit of the same module, or of a copy of it, has the blocks for itself.
        let is_same_kind = match &earlier {
            Some(_) => {
                2 * resources.iter().filter(|it| is_among(&then, it)).count() > resources.len()
            }
            None => module.contents.has_same_blocks(&live.module.contents),
        };
        if is_same_kind || module.identity() == live.module.identity() && !module.is_own() {
            return Vec::new();
        }
        let gained = resources
            .iter()
            .filter(|it| is_among(&now, it) && !is_among(&then, it));
        gained.map(|it| it.by_text).collect()
    }

    fn of_call(&self, deleted: &Deleted) -> Vec<usize> {
        let module = &deleted.profile.module;
        let Some(identity) = module.identity() else {
            return Vec::new();
        };
        let calls_in = |profile: &Profile| -> Vec<String> {
            let calls = profile.module.contents.calls.iter();
            calls
                .filter(|it| it.module == identity)
                .map(|it| it.text.clone())
                .collect()
        };
        let calls_at = |live: &Profile, age| {
            let earlier = self.past.of_live_unit(&live.path, age);
            earlier.map(|it| calls_in(&it)).unwrap_or_default()
        };
        let callers = self.calls.holders(identity);
        let is_common = callers.len() + self.rarity_count(module.family()) > MAX_UNITS_OF_MODULE;

        let mut gainers = self.nearest(callers, &deleted.profile.path, MAX_CALLERS);
        gainers.retain(|&unit| {
            let live = &self.live.profiles[unit];
            let then = calls_at(live, deleted.baseline);
            let mut added = calls_in(live);
            if added.len() <= then.len() {
                return false;
            }
            added.retain(|call| !then.contains(call));
            // Many units use some modules, so a new call of one need not be this unit's.
            let came_with_removal =
                || calls_at(live, deleted.age).len() > calls_at(live, deleted.age + 1).len();
            !is_common || self.mentions(&deleted.profile, live, &added) || came_with_removal()
        });
        gainers
    }

    /// Whether some calls, or their unit's inputs, hold a deleted unit's name or a rare value of
    /// it.
    fn mentions(&self, deleted: &Profile, caller: &Profile, calls: &[String]) -> bool {
        let inputs = caller
            .settings
            .iter()
            .filter(|it| it.origin == Origin::Unit);
        let arguments = calls.iter().flat_map(|call| call.lines());
        let arguments = arguments.filter(|line| !line.trim_start().starts_with("source"));
        let said: Vec<String> = arguments
            .chain(inputs.map(|it| it.text.as_str()))
            .flat_map(words)
            .collect();
        let is_said = |phrase: &[String]| {
            !phrase.is_empty() && said.windows(phrase.len()).any(|it| it == phrase)
        };
        let mut names = self
            .rare_settings(deleted)
            .into_iter()
            .filter(|it| deleted.is_named_by(it));
        is_said(&deleted.folder_name) || names.any(|it| is_said(&words(&it.text)))
    }

    /// Finds the units of the same module whose inputs were united with the deleted unit's, or
    /// that were given a share of them.
    fn of_inputs(&self, deleted: &Deleted) -> Vec<usize> {
        let old = &deleted.profile;
        let mut particular = self.rare_settings(old);
        particular.retain(|it| it.input().is_some() && !old.is_named_by(it));
        let has_same_module =
            |unit: usize| self.live.profiles[unit].module.family() == old.module.family();
        let mut gainers = self
            .live
            .census
            .search(particular.iter().map(|it| it.mark), has_same_module);
        gainers.retain(|&unit| self.gained_inputs(deleted, &particular, &self.live.profiles[unit]));
        gainers
    }

    fn gained_inputs(&self, deleted: &Deleted, particular: &[&Setting], live: &Profile) -> bool {
        let now: FxHashSet<Mark> = live.marks().collect();
        let mut held: Vec<&Setting> = particular.to_vec();
        held.retain(|it| now.contains(&it.mark));
        let elements_in =
            |settings: &[&Setting]| settings.iter().filter(|it| it.is_element()).count();

        let Some(earlier) = self.past.of_live_unit(&live.path, deleted.baseline) else {
            // A new unit with just the same elements is a copy, and resembles the deleted one.
            let own_elements = elements_in(&self.rare_settings(live));
            let is_part =
                own_elements == elements_in(&held) && own_elements < elements_in(particular);
            let is_union =
                own_elements > elements_in(&held) && elements_in(&held) == elements_in(particular);
            let birth = self.past.timeline.births.get(&live.path);
            let is_timely =
                birth.is_some_and(|it| self.past.timeline.are_close(it.age, deleted.age));
            return is_timely && elements_in(&held) > 0 && (is_part || is_union);
        };
        // A value that replaced another is an ordinary edit, however like the deleted unit's it is.
        let replaced: Vec<&Setting> = earlier
            .settings
            .iter()
            .filter(|it| !now.contains(&it.mark))
            .collect();
        let then: FxHashSet<Mark> = earlier.marks().collect();
        held.retain(|it| !then.contains(&it.mark) && !replaced.iter().any(|old| old.key == it.key));
        let has_most_elements =
            elements_in(&held) > 0 && 2 * elements_in(&held) >= elements_in(particular);
        has_most_elements || (!held.is_empty() && 2 * held.len() >= particular.len())
    }

    /// Returns the units that hold one of the rare names of a deleted unit's resources, for however
    /// long they have done so.
    pub fn namesakes(&self, deleted: &Deleted) -> Vec<usize> {
        self.live.names.search(self.rare_names(deleted), |_| true)
    }

    fn rare_names(&self, deleted: &Deleted) -> FxHashSet<Mark> {
        let mut names = deleted.profile.resource_names.clone();
        names.retain(|name| Rarity(&[&self.live.names]).is_rare(*name));
        names
    }

    /// Finds the units that have taken up the names of a deleted unit's resources, as when its list
    /// of buckets becomes blocks, lines of a YAML file or imports in another unit.
    pub fn of_names(&self, deleted: &Deleted) -> Vec<usize> {
        let names = self.rare_names(deleted);
        // A new unit of the same module is a copy, and resembles the deleted one.
        let is_no_copy = |unit: usize| {
            let live = &self.live.profiles[unit];
            let birth = self.past.timeline.birth_since(&live.path, deleted.baseline);
            birth.is_none()
                || live.module.family() != deleted.profile.module.family()
                || !live.imports.is_empty()
        };
        let mut gainers = self.live.names.search(names.iter().copied(), is_no_copy);
        gainers.retain(|&unit| {
            let live = &self.live.profiles[unit];
            let held = &live.resource_names & &names;
            let held_at = |age: usize| match self.past.of_live_unit(&live.path, age) {
                Some(earlier) => earlier.resource_names.intersection(&held).count(),
                None => 0,
            };
            let gained = held.len() - held_at(deleted.baseline);
            let came_with_removal = || held_at(deleted.age) > held_at(deleted.age + 1);
            gained > 0 && (2 * gained >= names.len() || came_with_removal())
        });
        gainers
    }

    fn rare_settings<'p>(&self, profile: &'p Profile) -> Vec<&'p Setting> {
        let rarity = Rarity(&[&self.live.census]);
        let settings = profile.settings.iter();
        settings
            .filter(|it| it.origin != Origin::Included && rarity.is_rare(it.mark))
            .collect()
    }

    fn rarity_count(&self, mark: Mark) -> usize {
        self.live.census.holders(mark).len()
    }

    /// Returns at most `limit` of some units, all of which share the most folders with a path.
    fn nearest(&self, units: &[usize], path: &str, limit: usize) -> Vec<usize> {
        if units.len() <= limit {
            return units.to_vec();
        }
        let path_of = |unit: usize| self.live.profiles[unit].path.as_str();
        let middle = units.partition_point(|&it| path_of(it) < path);
        let mut around =
            units[middle.saturating_sub(limit)..units.len().min(middle + limit)].to_vec();
        around.sort_by_key(|&it| {
            let folders = path_of(it).split('/').zip(path.split('/'));
            std::cmp::Reverse(folders.take_while(|(a, b)| a == b).count())
        });
        around.truncate(limit);
        around
    }
}

fn block_marks(contents: &Contents) -> FxHashSet<Mark> {
    let resources = contents.resources.iter();
    resources.flat_map(|it| [it.by_text, it.by_name]).collect()
}
