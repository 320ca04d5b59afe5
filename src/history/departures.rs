//! Finds where a successor would not simply go on with its former unit's resources.
//!
//! Two units may be alike enough for a rename although one has only replaced the other, as when
//! `dev` is deleted and `staging` added.

use super::accounts::are_in_different_accounts;
use super::former::Former;
use super::module::Mark;
use super::past::Past;
use super::profile::{Profile, Profiler, Setting};
use super::read::History;
use super::tracked::{Fit, TrackedNames};
use crate::base::paths::folder_of;
use crate::terragrunt::Tree;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// How a successor differs from what its former unit has made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// It deploys to another project, account or subscription.
    OtherAccount,
    /// The resources bear the former unit's names, and none of the successor's.
    OtherNames,
}

/// A former unit's last commit and the folder around it, and the folder around its successor.
type FolderMove = (String, PathBuf, PathBuf);

/// Compares former units with their successors.
pub struct Departures<'a> {
    history: &'a History,
    past: &'a Past<'a>,
    /// Units that moved unchanged take their account from the files above them. So one is evaluated
    /// for all that moved with it, which keeps the rename of a large folder quick.
    changes_account: RefCell<FxHashMap<FolderMove, bool>>,
}

impl<'a> Departures<'a> {
    /// Starts with nothing evaluated.
    pub fn new(history: &'a History, past: &'a Past<'a>) -> Self {
        Self {
            history,
            past,
            changes_account: RefCell::default(),
        }
    }

    /// Returns how a former unit's successor departs from it, if it has one that does.
    pub fn of(&self, former: &Former, tracked: &TrackedNames) -> Option<Departure> {
        let tree = self.past.tree;
        let successor = tree.unit(former.successor.as_ref()?)?;
        let old_files = self.past.revisions.files_at(&former.last_commit);
        let old = Profiler::new(tree, &old_files);
        let new = Profiler::new(tree, &tree.disk);
        let changes_account = || are_in_different_accounts((&former.unit, &old), (successor, &new));

        if self.history.is_unchanged(tree, former, successor) {
            let around = |path: &str| folder_of(Path::new(path)).to_path_buf();
            let commit = former.last_commit.clone();
            let moved = (commit, around(&former.unit.path), around(&successor.path));
            let mut known = self.changes_account.borrow_mut();
            let has_changed = *known.entry(moved).or_insert_with(changes_account);
            return has_changed.then_some(Departure::OtherAccount);
        }
        if changes_account() {
            return Some(Departure::OtherAccount);
        }
        let gives_other_names = tracked.fit_of(&old.profile(&former.unit)) == Fit::Fits
            && tracked.fit_of(&new.profile(successor)) == Fit::Stranger;
        gives_other_names.then_some(Departure::OtherNames)
    }
}

impl History {
    /// Returns the names of the inputs that a renamed unit's own files set otherwise now. It may
    /// then be a new unit that has replaced the old one.
    pub fn changed_inputs(&self, tree: &Tree, former: &Former) -> Vec<String> {
        let Some((old, new)) = self.profiles_if_edited(tree, former) else {
            return Vec::new();
        };
        let mut names = BTreeSet::new();
        for (one, other) in [(&old, &new), (&new, &old)] {
            let marks: FxHashSet<Mark> = other.settings.iter().map(|it| it.mark).collect();
            let differing = one.settings.iter().filter(|it| !marks.contains(&it.mark));
            names.extend(differing.filter_map(Setting::input));
        }
        names.into_iter().map(String::from).collect()
    }

    /// Whether a former unit's settings named its resources, and its successor at another path
    /// spells none of those names. It stands in for [`Departure::OtherNames`] without a state.
    pub fn spells_other_names(&self, tree: &Tree, former: &Former) -> bool {
        let Some((old, new)) = self.profiles_if_edited(tree, former) else {
            return false;
        };
        let (old_names, new_names) = (&old.resource_names, &new.resource_names);
        !old_names.is_empty() && !new_names.is_empty() && old_names.is_disjoint(new_names)
    }

    /// Returns the profiles of a former unit and of its successor, if that lies at another path and
    /// its own files differ.
    fn profiles_if_edited(&self, tree: &Tree, former: &Former) -> Option<(Profile, Profile)> {
        let successor = tree.unit(former.successor.as_ref()?)?;
        let old_files = self.files_before_removal(former)?;
        if successor.path == former.unit.path || self.is_unchanged(tree, former, successor) {
            return None;
        }
        let old = Profiler::new(tree, &old_files).profile(&former.unit);
        let new = Profiler::new(tree, &tree.disk).profile(successor);
        Some((old, new))
    }
}
