//! Compares an older unit with a newer one, and says whether they are certainly one unit.
//!
//! Git's own measure fails here, because all the units of a tree share their boilerplate and many
//! have little else. So settings are compared, and each weighs as much as it is rare in the tree.

use super::census::Rarity;
use super::module::Kinship;
use super::profile::{Origin, Profile, Setting};
use super::wording::words;
use crate::files::Files;
use rustc_hash::FxHashMap;

/// The share of their settings that two units must have in common, if more speaks for a rename.
const HALF: f64 = 0.5;
/// The share that is enough by itself.
const NEARLY_ALL: f64 = 0.8;

/// What became of the settings that name what a unit deploys. Where they disagree, the later
/// variant counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// The two units have no such setting in common, or many units have the same value.
    Silent,
    /// The name is the same.
    Kept,
    /// The name differs just as the paths do, as for `name = "blue"` in the folder `blue`.
    FollowsPath,
    /// The name differs in another way.
    Changed,
}

/// Some settings, counted and weighed.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: usize,
    pub weight: f64,
}

impl Tally {
    fn add(&mut self, weight: f64) {
        self.count += 1;
        self.weight += weight;
    }
}

/// How an older and a newer unit agree and differ.
pub struct Comparison<'a> {
    pub old: &'a Profile,
    pub new: &'a Profile,
    pub kinship: Kinship,
    pub naming: Naming,
    /// The settings that both have.
    pub shared: Tally,
    /// How many of `shared` are rare.
    pub rare_shared: usize,
    /// How many of those have a value that two units would hardly both choose by chance.
    pub telling_shared: usize,
    /// The settings whose values differ just as the paths do.
    pub following_path: Tally,
    /// The settings with two different values.
    pub conflicting: Tally,
    /// The settings that are written in two ways, of which one is computed.
    pub reworded: Tally,
    pub only_old: Tally,
    pub only_new: Tally,
    /// The older unit's side of `conflicting` and `reworded`.
    pub disputed: Vec<&'a Setting>,
    /// Whether no other unit has the module.
    pub has_module_to_itself: bool,
}

impl<'a> Comparison<'a> {
    /// Compares two units. The newer one was read from `new_files`.
    pub fn of(
        old: &'a Profile,
        new: &'a Profile,
        new_files: &dyn Files,
        rarity: &Rarity<'_>,
    ) -> Self {
        let mut comparison = Self {
            old,
            new,
            kinship: old.module.kinship(&new.module, new_files),
            naming: Naming::Silent,
            shared: Tally::default(),
            rare_shared: 0,
            telling_shared: 0,
            following_path: Tally::default(),
            conflicting: Tally::default(),
            reworded: Tally::default(),
            only_old: Tally::default(),
            only_new: Tally::default(),
            disputed: Vec::new(),
            has_module_to_itself: rarity.count(new.module.family()) <= 1,
        };
        // A module's text is a unit's own only while it is in the unit's folder.
        let both_own_their_modules = old.module.is_own() && new.module.is_own();
        let counts =
            |setting: &&Setting| both_own_their_modules || setting.origin != Origin::OwnModule;

        let new_settings = new.settings.iter().filter(counts);
        let mut unmatched: FxHashMap<_, _> = new_settings.map(|it| (it.mark, it)).collect();
        let mut old_leftovers = Vec::new();
        for setting in old.settings.iter().filter(counts) {
            match unmatched.remove(&setting.mark) {
                Some(twin) => comparison.add_shared(setting, twin, rarity),
                None => old_leftovers.push(setting),
            }
        }
        let new_leftovers = new
            .settings
            .iter()
            .filter(|it| unmatched.contains_key(&it.mark));
        comparison.add_leftovers(old_leftovers, new_leftovers, rarity);
        comparison
    }

    fn add_shared(&mut self, old: &Setting, new: &Setting, rarity: &Rarity<'_>) {
        // What both take from shared files says nothing of either.
        if old.origin == Origin::Included && new.origin == Origin::Included {
            return;
        }
        self.shared.add(rarity.weight(old.mark));
        if rarity.is_rare(old.mark) {
            self.rare_shared += 1;
            self.telling_shared += usize::from(old.is_telling());
            if self.old.is_named_by(old) {
                self.naming = self.naming.max(Naming::Kept);
            }
        }
    }

    /// Pairs the settings that differ by their keys. Both lists are sorted by key.
    fn add_leftovers(
        &mut self,
        old: Vec<&'a Setting>,
        new: impl Iterator<Item = &'a Setting>,
        rarity: &Rarity<'_>,
    ) {
        let mut new = new.peekable();
        for old in old {
            while let Some(added) = new.next_if(|new| new.key < old.key) {
                add_one_sided(&mut self.only_new, added, rarity);
            }
            match new.next_if(|new| new.key == old.key) {
                Some(new) => self.add_changed(old, new, rarity),
                None => add_one_sided(&mut self.only_old, old, rarity),
            }
        }
        for added in new {
            add_one_sided(&mut self.only_new, added, rarity);
        }
    }

    fn add_changed(&mut self, old: &'a Setting, new: &Setting, rarity: &Rarity<'_>) {
        let weight = rarity.weight(old.mark).max(rarity.weight(new.mark));
        let is_name = self.old.is_named_by(old);
        if self.follows_path(old, new) {
            self.following_path.add(weight);
            if is_name {
                self.naming = self.naming.max(Naming::FollowsPath);
            }
            return;
        }
        self.disputed.push(old);
        if old.is_computed() || new.is_computed() {
            self.reworded.add(weight);
            return;
        }
        self.conflicting.add(weight);
        if is_name {
            self.naming = Naming::Changed;
        }
    }

    /// Whether two values are the same but for the words in which the units' paths differ.
    fn follows_path(&self, old: &Setting, new: &Setting) -> bool {
        let old_path = words(&self.old.path);
        let new_path = words(&self.new.path);
        let rest_of = |setting: &Setting, own_path: &[String], other_path: &[String]| {
            let mut rest = words(&setting.text);
            rest.retain(|word| !own_path.contains(word) || other_path.contains(word));
            rest
        };
        rest_of(old, &old_path, &new_path) == rest_of(new, &new_path, &old_path)
    }

    /// Whether the two folders have the same name, wherever they are.
    pub fn has_same_folder_name(&self) -> bool {
        self.old.folder_name == self.new.folder_name
    }

    /// Whether one folder's name has all the words of the other's, as `db` and `orders-db` do.
    pub fn extends_folder_name(&self) -> bool {
        let old = &self.old.folder_name;
        let new = &self.new.folder_name;
        old.iter().all(|word| new.contains(word)) || new.iter().all(|word| old.contains(word))
    }

    /// Whether the two folders are in the same folder.
    pub fn are_siblings(&self) -> bool {
        folder_above(&self.old.path) == folder_above(&self.new.path)
    }

    /// Returns the weighted share of their settings in which they agree, from 0 to 1.
    pub fn share(&self) -> f64 {
        self.share_by(|tally| tally.weight)
    }

    fn share_by(&self, amount: fn(&Tally) -> f64) -> f64 {
        let agreeing =
            amount(&self.shared) + amount(&self.following_path) + amount(&self.reworded) / 2.0;
        let one_sided = amount(&self.only_old) + amount(&self.only_new);
        let differing = amount(&self.conflicting) + (amount(&self.reworded) + one_sided) / 2.0;
        if differing == 0.0 {
            return 1.0;
        }
        agreeing / (agreeing + differing)
    }

    /// Whether each unit says something that the other does not. A mere addition is not that.
    pub fn diverges(&self) -> bool {
        !self.disputed.is_empty() || (self.only_old.count > 0 && self.only_new.count > 0)
    }

    /// Whether two units at one path could be one unit before and after an edit.
    pub fn may_be_an_edit(&self) -> bool {
        matches!(self.kinship, Kinship::Same | Kinship::Absent) && self.naming != Naming::Changed
    }

    /// Whether the newer unit is certainly the older one, unless another unit has as good a claim.
    pub fn is_rename(&self) -> bool {
        match self.kinship {
            Kinship::Same => self.settings_show_rename(),
            Kinship::Absent => self.shared.count > 0 && self.settings_show_rename(),
            Kinship::Unknown => self.settings_show_renamed_module(),
            Kinship::Different => false,
        }
    }

    fn settings_show_rename(&self) -> bool {
        let share = self.share();
        match self.naming {
            Naming::Kept => share >= HALF || self.is_moved_without_conflict(),
            Naming::FollowsPath => self.differs_only_in_name() && self.folder_explains_name(),
            Naming::Changed => self.has_same_folder_name() && share >= NEARLY_ALL,
            Naming::Silent if self.has_same_folder_name() => {
                share >= HALF || self.is_moved_without_conflict()
            }
            Naming::Silent if self.diverges() => share >= NEARLY_ALL && self.conflicting.count <= 1,
            Naming::Silent => share >= HALF || self.has_module_to_itself,
        }
    }

    /// Whether two units of one module agree but for a name that differs as their paths do. Any two
    /// small units of a module may be that alike.
    pub fn differs_only_in_name(&self) -> bool {
        matches!(self.kinship, Kinship::Same | Kinship::Absent)
            && self.naming == Naming::FollowsPath
            && !self.diverges()
            && self.share() >= NEARLY_ALL
    }

    /// Whether the change of folder accounts for a new name: the folder's name is still there, or
    /// the folder was renamed where it stands and the name only ever repeated its path.
    fn folder_explains_name(&self) -> bool {
        let path = words(&self.old.path);
        let repeats_path = |name: &Setting| words(&name.text).iter().all(|it| path.contains(it));
        let mut names = self
            .old
            .settings
            .iter()
            .filter(|it| self.old.is_named_by(it));
        self.extends_folder_name() || (self.are_siblings() && names.any(repeats_path))
    }

    /// Whether the folder kept its name, and settings were at most added, dropped or reworded.
    fn is_moved_without_conflict(&self) -> bool {
        let keeps_half = self.share_by(|tally| tally.count as f64) >= HALF;
        self.has_same_folder_name()
            && self.conflicting.count == 0
            && (keeps_half || self.has_module_to_itself)
    }

    /// Whether a source that cannot be read has only changed its name. Units of two modules can
    /// have the same few inputs, such as a project and a region, so it takes one more sign.
    fn settings_show_renamed_module(&self) -> bool {
        let has_same_settings = !self.diverges() && self.share() >= NEARLY_ALL;
        let agreeing = self.shared.count + self.following_path.count;
        let new_name = &self.new.module.name;
        let names_overlap = self
            .old
            .module
            .name
            .iter()
            .any(|word| new_name.contains(word));
        let has_another_sign = self.has_same_folder_name()
            || names_overlap
            || (self.naming == Naming::Kept && agreeing >= 4);
        has_same_settings && agreeing >= 2 && self.rare_shared > 0 && has_another_sign
    }
}

fn folder_above(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(above, _)| above)
}

/// A unit that moves below other shared files gains and loses their settings without any edit.
fn add_one_sided(tally: &mut Tally, setting: &Setting, rarity: &Rarity<'_>) {
    if setting.origin != Origin::Included {
        tally.add(rarity.weight(setting.mark));
    }
}
