//! Tells a rename from a deletion beside an addition.
//!
//! A state is moved on the strength of a rename, so a rename must be certain. Units are paired in
//! three rounds: by their exact text, by their settings, and by how their neighbours moved.

use super::census::{Census, LazyLiveUnits, Rarity};
use super::marks::{parts, search_marks, text_marks};
use super::matching::{Closeness, FolderMoves, Match, mutual_best};
use super::module::{Kinship, Mark};
use super::profile::{Origin, Profile, Profiler};
use super::resemblance::{Timing, resembles};
use super::similarity::{Comparison, Naming};
use crate::files::Files;
use crate::terragrunt::{Tree, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

/// How many of a unit's likeliest matches are worth evaluating, if their text leaves a doubt.
const MAX_EVALUATED: usize = 3;

/// What became of a unit that a commit took away from its path.
pub enum Pairing {
    /// The commit put the same unit at the path `to`. It also added units like it at the paths in
    /// `runners_up`, as when one environment becomes two.
    Renamed { to: String, runners_up: Vec<String> },
    /// No unit is certainly the same one. It may be any of those at the paths in `tied`.
    Deleted { tied: Vec<String> },
}

impl Pairing {
    /// Returns the path that the unit was renamed to, if it was.
    pub fn target(&self) -> Option<&String> {
        match self {
            Self::Renamed { to, .. } => Some(to),
            Self::Deleted { .. } => None,
        }
    }
}

/// The units that a commit added, removed or edited, as they are on one side of it.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub files: &'a dyn Files,
    pub units: &'a [&'a Unit],
}

/// Says what became of each unit that left its path in a commit, by that path.
///
/// A path that is there on both sides is among them if another unit has taken it.
pub fn pair(
    tree: &Tree,
    live: &LazyLiveUnits,
    before: Version<'_>,
    after: Version<'_>,
) -> BTreeMap<String, Pairing> {
    let old_units = by_path(before.units);
    let new_units = by_path(after.units);
    let is_one_edit = old_units.len() == 1 && old_units.keys().eq(new_units.keys());
    if old_units.is_empty() || is_one_edit {
        return BTreeMap::new();
    }
    if new_units.is_empty() {
        // There is nothing to compare with, so no file need be read.
        let deleted = |path: &str| (path.into(), Pairing::Deleted { tied: Vec::new() });
        return old_units.into_keys().map(deleted).collect();
    }

    let mut old = Side::read(Profiler::new(tree, before.files), &old_units, &new_units);
    let mut new = Side::read(Profiler::new(tree, after.files), &new_units, &old_units);
    settle_unchanged(&mut old, &mut new);
    let mut pairer = Pairer {
        old,
        new,
        renamed: BTreeMap::new(),
        tied: FxHashMap::default(),
    };
    pairer.pair_by_text();
    if pairer.has_plain_move_left() {
        pairer.pair_by_settings(&live.of(tree).census);
        pairer.pair_by_neighbours();
    }
    pairer.undo_copies();
    pairer.note_runners_up(tree, live);
    pairer.into_pairings()
}

fn by_path<'a>(units: &[&'a Unit]) -> BTreeMap<&'a str, &'a Unit> {
    units
        .iter()
        .map(|&unit| (unit.path.as_str(), unit))
        .collect()
}

/// The units on one side of a commit. The three lists have the same order, which is by path.
struct Side<'a> {
    profiler: Profiler<'a>,
    units: Vec<&'a Unit>,
    profiles: Vec<Profile>,
    /// Whether the other side has a unit at the same path.
    path_stays: Vec<bool>,
    /// The positions of the units that are still to be paired.
    open: BTreeSet<usize>,
}

impl<'a> Side<'a> {
    fn read(
        profiler: Profiler<'a>,
        own: &BTreeMap<&str, &'a Unit>,
        other: &BTreeMap<&str, &Unit>,
    ) -> Self {
        let units: Vec<&Unit> = own.values().copied().collect();
        Self {
            profiles: profiler.profiles(&units),
            path_stays: own.keys().map(|path| other.contains_key(path)).collect(),
            open: (0..units.len()).collect(),
            profiler,
            units,
        }
    }

    fn position(&self, path: &str) -> Option<usize> {
        self.units
            .binary_search_by(|unit| unit.path.as_str().cmp(path))
            .ok()
    }

    /// Indexes the open units.
    fn census(&self, marks: fn(&Profile) -> Vec<Mark>) -> Census {
        let profiles = self.profiles.iter().enumerate();
        Census::of(profiles.map(|(position, profile)| {
            if self.open.contains(&position) {
                marks(profile)
            } else {
                Vec::new()
            }
        }))
    }
}

/// Closes the units that have the same module and settings at the same path on both sides.
fn settle_unchanged(old: &mut Side<'_>, new: &mut Side<'_>) {
    for (position, profile) in old.profiles.iter().enumerate() {
        let Some(twin) = new.position(&profile.path) else {
            continue;
        };
        let later = &new.profiles[twin];
        let own_marks = |profile: &Profile| -> Vec<Mark> {
            let own = profile
                .settings
                .iter()
                .filter(|it| it.origin != Origin::Included);
            own.map(|setting| setting.mark).collect()
        };
        let is_same_module = profile.module.family() == later.module.family();
        if profile.text == later.text || (is_same_module && own_marks(profile) == own_marks(later))
        {
            old.open.remove(&position);
            new.open.remove(&twin);
        }
    }
}

struct Pairer<'a> {
    old: Side<'a>,
    new: Side<'a>,
    /// The new position of each renamed unit, by its old one.
    renamed: BTreeMap<usize, usize>,
    /// The new positions that each old unit has matched, whether or not it was then paired.
    tied: FxHashMap<usize, BTreeSet<usize>>,
}

impl Pairer<'_> {
    fn pair_by_text(&mut self) {
        let census = self.new.census(text_marks);
        let mut matches = Vec::new();
        for &old in &self.old.open {
            for new in census.search(text_marks(&self.old.profiles[old]), |_| true) {
                if self.is_same_text(old, new) {
                    matches.push(self.match_of(old, new, 1.0));
                }
            }
        }
        self.accept(&matches);
    }

    /// Whether two units have the same text, and that text is more than boilerplate.
    fn is_same_text(&self, old: usize, new: usize) -> bool {
        let old = &self.old.profiles[old];
        let new = &self.new.profiles[new];
        let keeps_name = old.folder_name == new.folder_name;
        let says_something = old.settings.iter().any(|it| it.origin != Origin::Included);
        let is_same_kind = match old.module.kinship(&new.module, self.new.profiler.files) {
            Kinship::Same => true,
            Kinship::Absent => keeps_name || says_something,
            // The text is the same, so a shared file or the path chooses the module.
            Kinship::Unknown | Kinship::Different => keeps_name,
        };
        old.text == new.text && is_same_kind
    }

    /// Whether a unit that is still open has lost its path or has a new one. Units that only take
    /// each other's places must have the same text, or any two edits might pass for a swap.
    fn has_plain_move_left(&self) -> bool {
        let has_moved = |side: &Side<'_>| side.open.iter().any(|&it| !side.path_stays[it]);
        let both_have_units = !self.old.open.is_empty() && !self.new.open.is_empty();
        both_have_units && (has_moved(&self.old) || has_moved(&self.new))
    }

    fn pair_by_settings(&mut self, live: &Census) {
        let old_census = Census::of(self.old.profiles.iter().map(Profile::marks));
        let new_census = Census::of(self.new.profiles.iter().map(Profile::marks));
        let rarity = Rarity(&[live, &old_census, &new_census]);
        let open_census = self.new.census(search_marks);

        let mut matches = Vec::new();
        let mut doubtful = Vec::new();
        let mut otherwise_named = Vec::new();
        for &old in &self.old.open {
            let may_pair = |new: usize| !(self.old.path_stays[old] && self.new.path_stays[new]);
            let found = open_census.search(search_marks(&self.old.profiles[old]), may_pair);
            for (rank, new) in found.into_iter().enumerate() {
                let comparison = self.compare(old, new, &rarity);
                let strength = if comparison.is_rename() {
                    comparison.share()
                } else if rank < MAX_EVALUATED && self.evaluate_alike(old, new, &comparison) {
                    1.0
                } else {
                    if comparison.differs_only_in_name() && !self.old.path_stays[old] {
                        otherwise_named.push(self.match_of(old, new, comparison.share()));
                    }
                    continue;
                };
                let found = self.match_of(old, new, strength);
                match self.share_in_place(&found, &rarity) {
                    Some(in_place) if in_place >= strength => {}
                    Some(_) if comparison.naming != Naming::Kept => doubtful.push(found),
                    Some(_) | None => matches.push(found),
                }
            }
        }
        self.note_ties(&doubtful);
        let paired = self.accept(&matches);
        otherwise_named.retain(|it| self.new.open.contains(&it.new));
        self.note_ties(&otherwise_named);
        self.undo_splits(&paired, &rarity);
    }

    fn compare(&self, old: usize, new: usize, rarity: &Rarity<'_>) -> Comparison<'_> {
        let files = self.new.profiler.files;
        Comparison::of(
            &self.old.profiles[old],
            &self.new.profiles[new],
            files,
            rarity,
        )
    }

    /// Whether two units give one module the same inputs, however differently those are written.
    fn evaluate_alike(&self, old: usize, new: usize, comparison: &Comparison<'_>) -> bool {
        if comparison.kinship != Kinship::Same || comparison.conflicting.count > 0 {
            return false;
        }
        let old_inputs = self.old.profiler.evaluate_inputs(self.old.units[old]);
        let is_known = |name: &str| old_inputs.get(name).is_some_and(Option::is_some);
        let mut own_settings = comparison
            .old
            .settings
            .iter()
            .filter(|it| it.origin == Origin::Unit);
        let has_own_input = own_settings.any(|it| it.input().is_some_and(is_known));
        let settles_disputes = comparison
            .disputed
            .iter()
            .all(|it| it.input().is_some_and(is_known));
        has_own_input
            && settles_disputes
            && old_inputs == self.new.profiler.evaluate_inputs(self.new.units[new])
    }

    /// For a match in which one path stays, returns how alike the units at that path are, if they
    /// could be one unit that was edited.
    fn share_in_place(&self, found: &Match, rarity: &Rarity<'_>) -> Option<f64> {
        let (old, new) = if self.old.path_stays[found.old] {
            (
                found.old,
                self.new.position(&self.old.units[found.old].path)?,
            )
        } else {
            (
                self.old.position(&self.new.units[found.new].path)?,
                found.new,
            )
        };
        let is_open = self.old.open.contains(&old) && self.new.open.contains(&new);
        let in_place = self.compare(old, new, rarity);
        (is_open && in_place.may_be_an_edit()).then(|| in_place.share())
    }

    /// Reopens each unit that gave a part of itself to another new unit. Moving its whole state to
    /// one of them would have the next apply destroy the other's part.
    fn undo_splits(&mut self, paired: &[Match], rarity: &Rarity<'_>) {
        let census = self.new.census(parts);
        for found in paired {
            let kept: FxHashSet<Mark> = parts(&self.new.profiles[found.new]).into_iter().collect();
            let mut lost = parts(&self.old.profiles[found.old]);
            lost.retain(|part| !kept.contains(part) && rarity.is_rare(*part));
            let takers = census.search(lost, |new| !self.new.path_stays[new]);
            if !takers.is_empty() {
                // Neither is reopened, so that no later round pairs them again.
                self.renamed.remove(&found.old);
                self.tied.entry(found.old).or_default().extend(takers);
            }
        }
    }

    /// Pairs a unit that was rewritten with the new one at the path where its neighbours lead.
    fn pair_by_neighbours(&mut self) {
        let mut moves = FolderMoves::default();
        for (&old, &new) in &self.renamed {
            moves.add(&self.old.units[old].path, &self.new.units[new].path);
        }
        let mut matches = Vec::new();
        for &old in &self.old.open {
            if !self.old.path_stays[old]
                && let Some((path, neighbours)) = moves.destination(&self.old.units[old].path)
                && let Some(new) = self.new.position(&path)
                && self.new.open.contains(&new)
                && !self.new.path_stays[new]
            {
                let module = &self.old.profiles[old].module;
                let kinship =
                    module.kinship(&self.new.profiles[new].module, self.new.profiler.files);
                let found = self.match_of(old, new, 1.0);
                if kinship == Kinship::Same || neighbours > 1 {
                    matches.push(found);
                } else {
                    self.tied.entry(old).or_default().insert(new);
                }
            }
        }
        self.accept(&matches);
    }

    /// Undoes each rename whose old path still holds the same unit, edited. The new one is a copy.
    fn undo_copies(&mut self) {
        let is_copy = |old: usize| {
            let in_place = self.new.position(&self.old.units[old].path);
            in_place.is_some_and(|new| {
                self.new.open.contains(&new)
                    && self.compare(old, new, &Rarity(&[])).may_be_an_edit()
            })
        };
        let copied: Vec<usize> = self
            .renamed
            .keys()
            .copied()
            .filter(|&old| is_copy(old))
            .collect();
        for old in copied {
            self.renamed.remove(&old);
        }
    }

    /// Ties each renamed unit to the added units that resemble it and succeed no other.
    fn note_runners_up(&mut self, tree: &Tree, live: &LazyLiveUnits) {
        let is_added = |new: usize| !self.new.path_stays[new];
        if self.renamed.is_empty() || !self.new.open.iter().any(|&new| is_added(new)) {
            return;
        }
        let rarity = Rarity(&[&live.of(tree).census]);
        let census = self.new.census(search_marks);
        for &old in self.renamed.keys() {
            let mut found = census.search(search_marks(&self.old.profiles[old]), is_added);
            found.retain(|&new| {
                resembles(
                    &self.compare(old, new, &rarity),
                    Timing::WithRemoval,
                    &rarity,
                )
            });
            self.tied.entry(old).or_default().extend(found);
        }
    }

    fn match_of(&self, old: usize, new: usize, strength: f64) -> Match {
        let mut closeness = Closeness::of(&self.old.units[old].path, &self.new.units[new].path);
        closeness.is_plain_move = !self.old.path_stays[old] && !self.new.path_stays[new];
        Match {
            old,
            new,
            strength,
            closeness,
        }
    }

    /// Pairs the units that are each other's only best match, and returns those matches.
    fn accept(&mut self, matches: &[Match]) -> Vec<Match> {
        self.note_ties(matches);
        let paired = mutual_best(matches);
        for found in &paired {
            self.old.open.remove(&found.old);
            self.new.open.remove(&found.new);
            self.renamed.insert(found.old, found.new);
        }
        paired
    }

    fn note_ties(&mut self, matches: &[Match]) {
        for found in matches {
            self.tied.entry(found.old).or_default().insert(found.new);
        }
    }

    fn into_pairings(self) -> BTreeMap<String, Pairing> {
        let path_of = |&new: &usize| self.new.units[new].path.clone();
        let taken: FxHashSet<usize> = self.renamed.values().copied().collect();

        let mut pairings = BTreeMap::new();
        for (old, unit) in self.old.units.iter().enumerate() {
            let is_edited_in_place = self
                .new
                .position(&unit.path)
                .is_some_and(|it| !taken.contains(&it));
            let matched = self.tied.get(&old).into_iter().flatten();
            let pairing = match self.renamed.get(&old) {
                Some(new) => {
                    let unpaired = matched.filter(|it| !taken.contains(it));
                    Pairing::Renamed {
                        to: path_of(new),
                        runners_up: unpaired.map(path_of).collect(),
                    }
                }
                None if is_edited_in_place => continue,
                None => {
                    // Another unit's successor counts too, since two units may have become one.
                    let tied = matched.map(path_of).collect();
                    Pairing::Deleted { tied }
                }
            };
            pairings.insert(unit.path.clone(), pairing);
        }
        pairings
    }
}
