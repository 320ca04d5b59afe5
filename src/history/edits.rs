//! Finds the units that a commit seems only to edit, and may really have moved.
//!
//! When `db` becomes `db-old` and `db-next` becomes `db`, git shows the file of `db` as edited. No
//! address reads what changed in it, so no trace leads there.

use super::module::{Mark, mark};
use super::wording::without_steps_up;
use crate::base::paths::{folder_of, relative_name};
use crate::files::Files;
use crate::git::{Change, ChangeKind};
use crate::terragrunt::{Site, Tree, UNIT_FILE, Unit, is_engine_file};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

/// The changes of one step, with the files on its two sides.
pub struct Edits<'a> {
    pub tree: &'a Tree,
    pub changes: &'a [Change],
    pub before: &'a dyn Files,
    pub after: &'a dyn Files,
}

impl Edits<'_> {
    /// Whether a unit may have come to a path or left one. `sites` are those that traces lead to.
    pub fn may_move_a_unit(&self, sites: &[Site]) -> bool {
        let declares_a_unit = |change: &Change| self.site_at(&change.path).is_some();
        let mut added_or_deleted = self
            .changes
            .iter()
            .filter(|it| it.kind != ChangeKind::Edited);
        // A mere edit can add a unit to a stack file, or drop one.
        sites.iter().any(Site::is_stack)
            || added_or_deleted.any(declares_a_unit)
            || self.swaps_files()
    }

    /// Returns the sites of the units that have a changed file in their folders.
    pub fn edited_sites(&self) -> Vec<Site> {
        let units = self.changed_folders().into_iter().map(Site::of_unit);
        let was_there = |site: &Site| site.file(self.before, &self.tree.environments).is_some();
        let is_searched = |site: &Site| {
            let file = site.folder.join(UNIT_FILE);
            self.site_at(&relative_name(&self.tree.root, &file))
                .is_some()
        };
        let declared = self.changes.iter().filter_map(|it| self.site_at(&it.path));
        units
            .filter(is_searched)
            .filter(was_there)
            .chain(declared)
            .collect()
    }

    /// Whether a step did no more to its units than edit each where it stands.
    pub fn leaves_in_place(&self, old_units: &[Unit], new_units: &[Unit]) -> bool {
        let new_paths = new_units.iter().map(|unit| &unit.path);
        let has_same_paths = old_units.iter().map(|unit| &unit.path).eq(new_paths);
        let has_stack = old_units.iter().any(|unit| unit.stack_values.is_some());
        has_same_paths && !has_stack && !self.swaps_files()
    }

    /// Returns those of one side's units that the other side does not have just as they are.
    pub fn differing<'u>(&self, units: &'u [Unit], other_side: &[Unit]) -> Vec<&'u Unit> {
        let changed_folders = self.changed_folders();
        let others: FxHashMap<&str, &Unit> =
            other_side.iter().map(|it| (it.path.as_str(), it)).collect();
        let is_untouched = |unit: &Unit| {
            others.get(unit.path.as_str()).is_some_and(|other| {
                other.source_folder == unit.source_folder
                    && other.stack_values == unit.stack_values
                    && !changed_folders.contains(&unit.source_folder)
            })
        };
        // An entry that stands for a whole stack has no definition to compare.
        units
            .iter()
            .filter(|unit| !unit.is_whole_stack && !is_untouched(unit))
            .collect()
    }

    fn site_at(&self, path: &str) -> Option<Site> {
        Site::at(&self.tree.root, path, &self.tree.environments)
    }

    fn changed_folders(&self) -> FxHashSet<PathBuf> {
        let files = self.changes.iter().map(|it| self.tree.root.join(&it.path));
        files.map(|file| folder_of(&file).into()).collect()
    }

    /// Whether an edited file has the text that another one had, as when two folders are swapped.
    fn swaps_files(&self) -> bool {
        let is_units_file = |change: &&Change| {
            let (folder, name) = change.path.rsplit_once('/').unwrap_or((".", &change.path));
            if is_engine_file(name) || name.ends_with(".tfvars") {
                // Most such files are those of mere modules, and are not worth reading.
                self.tree.unit(folder).is_some()
            } else {
                self.site_at(&change.path).is_some()
            }
        };
        let changes = self.changes.iter().filter(is_units_file);
        let paths: Vec<PathBuf> = changes.map(|it| self.tree.root.join(&it.path)).collect();
        if paths.len() < 2 {
            return false;
        }
        let content = |files: &dyn Files, path: &Path| {
            let bytes = files.read(path).ok()?;
            Some(mark(without_steps_up(
                String::from_utf8_lossy(&bytes).into(),
            )))
        };
        let old: FxHashMap<Mark, &PathBuf> = paths
            .iter()
            .filter_map(|path| Some((content(self.before, path)?, path)))
            .collect();
        paths.iter().any(|path| {
            let had_by = content(self.after, path).and_then(|new| old.get(&new));
            had_by.is_some_and(|other| *other != path)
        })
    }
}
