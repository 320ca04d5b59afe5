//! The settings that went with a unit, and that still speak for its states.

use super::environment::NamedEnvironment;
use super::file::{ConfigFile, SETTINGS_FILE, explain_mistake};
use super::folder::{FolderSettings, Reading};
use super::glob::Glob;
use super::settings::{Settings, combined_environments, has_file};
use crate::backend::StateRef;
use crate::base::ErrorExt;
use crate::files::Files;
use crate::hcl::Gap;
use crate::tfstate::Selector;
use std::path::Path;

/// The change that removed a unit, as the files of the tree at `root` on either side of it.
#[derive(Clone, Copy)]
pub struct Removal<'a> {
    pub root: &'a Path,
    pub before: &'a dyn Files,
    pub after: &'a dyn Files,
}

/// What the files above a former unit said at its last commit, and say no longer.
///
/// An entry of `keep` or `ignore_states` is here if the change that removed the unit dropped it
/// too, or if it stood in a subfolder's file that is gone. One that a later change took out of its
/// file is not: that is how a person lifts it.
#[derive(Default)]
pub struct DroppedSettings {
    /// Each file comes after those above it, and holds only what was dropped from it.
    files: Vec<FolderSettings>,
    /// Why a file that is gone cannot be understood. It may have kept anything.
    pub mistake: Option<String>,
}

impl DroppedSettings {
    /// Compares the files that were above a unit's folder with those of later times.
    pub fn of(folder: &Path, removal: Removal<'_>, today: &Settings) -> Self {
        let mut dropped = Self::default();
        let read_after = |above| read(removal.after, above).ok();
        let mut after: Option<Vec<FolderSettings>> = None;
        for above in folders_with_file(removal.before, removal.root, folder) {
            let todays_file = today.file_in(above);
            let is_gone_with_folder = todays_file.is_none() && above != removal.root;
            let mut file = match read(removal.before, above) {
                Ok(file) => file,
                // The change that mends a file must be free to remove a unit too.
                Err(_) if !is_gone_with_folder && has_file(removal.after, above) => continue,
                Err(mistake) => {
                    let path = above.join(SETTINGS_FILE);
                    let error = explain_mistake(&mistake, &path, removal.root);
                    dropped.mistake = Some(error.message());
                    continue;
                }
            };
            let has_entries = !file.keep.is_empty() || !file.ignore_states.is_empty();
            if has_entries && !is_gone_with_folder {
                let after = after.get_or_insert_with(|| {
                    let folders = folders_with_file(removal.after, removal.root, folder);
                    folders.into_iter().filter_map(read_after).collect()
                });
                take_out_entries_of(after, &mut file);
            }
            if todays_file.is_some_and(|it| !it.environments.is_empty()) {
                file.environments.clear();
            }
            dropped.files.push(file);
        }
        dropped
    }

    /// Returns the entries of `keep` that still hold for the unit.
    pub fn keep(&self) -> impl Iterator<Item = &Selector> {
        self.files.iter().flat_map(|file| &file.keep)
    }

    /// Whether an entry of `ignore_states` that went with the unit names a state.
    pub fn ignored(&self, state: &StateRef) -> bool {
        let mut globs = self.files.iter().flat_map(|file| &file.ignore_states);
        globs.any(|glob| glob.names_state(state))
    }

    /// Whether a file had `environment` blocks then, and has none today.
    pub fn has_environments(&self) -> bool {
        self.files.iter().any(|file| !file.environments.is_empty())
    }

    /// Returns the `environment` blocks for the unit, which was declared in `folder`. They are
    /// today's, with those of each file that has none left.
    pub fn environments_in(&self, folder: &Path, today: &Settings) -> Vec<NamedEnvironment> {
        let all = today.files().chain(&self.files);
        let mut covering: Vec<_> = all.filter(|file| file.covers(folder)).collect();
        covering.sort_by_key(|file| &file.folder);
        combined_environments(covering.into_iter())
    }
}

/// Returns the folders from `root` down to `folder` that have a configuration file.
pub fn folders_with_file<'a>(files: &dyn Files, root: &Path, folder: &'a Path) -> Vec<&'a Path> {
    let in_tree = folder.ancestors().take_while(|it| it.starts_with(root));
    let mut folders: Vec<&Path> = in_tree.filter(|it| has_file(files, it)).collect();
    folders.reverse();
    folders
}

fn read(files: &dyn Files, folder: &Path) -> Result<FolderSettings, Gap> {
    let file = ConfigFile::open(files, &folder.join(SETTINGS_FILE))?;
    FolderSettings::read(&file, folder, Reading::AboutUnits)
}

/// An entry that only went to another file above the unit was not dropped.
fn take_out_entries_of(later: &[FolderSettings], file: &mut FolderSettings) {
    let kept = || later.iter().flat_map(|it| &it.keep);
    let ignored = || later.iter().flat_map(|it| &it.ignore_states);
    file.keep
        .retain(|entry| kept().all(|it| it.text != entry.text));
    file.ignore_states
        .retain(|entry| ignored().map(Glob::text).all(|it| it != entry.text()));
}
