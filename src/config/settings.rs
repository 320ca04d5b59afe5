//! What a tree's configuration files say together, and the questions that they answer.

use super::blocks::Blocks;
use super::environment::{NamedEnvironment, add_inner_blocks};
use super::file::{ConfigFile, SETTINGS_FILE, explain_mistake};
use super::folder::{FolderSettings, Reading};
use crate::backend::{Address, Bucket, StateRef};
use crate::base::Result;
use crate::base::paths::relative_name;
use crate::files::Files;
use crate::tfstate::Selector;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The contents of every `.tgorphan.hcl` of a tree. The default applies where there is none.
///
/// Every folder is given as an absolute path. Where a method takes a `unit_folder`, `None` stands
/// for a state whose unit is not known.
#[derive(Default)]
pub struct Settings {
    root: PathBuf,
    /// Each file comes after those above it.
    files: Vec<FolderSettings>,
    /// The buckets to scan whole, besides those that the units name.
    pub buckets: Vec<Bucket>,
    /// The `moved`, `removed`, `acknowledged` and `expire` blocks of the files inside the tree.
    pub blocks: Blocks,
}

impl Settings {
    /// Reads the files in these folders of a tree, and the nearest one above the tree's root.
    ///
    /// It fails at the first mistake in any of them, and an unknown key is a mistake. The error
    /// names the file from `working_dir`.
    pub fn of_tree(
        files: &dyn Files,
        root: &Path,
        folders: &[&Path],
        working_dir: &Path,
    ) -> Result<Self> {
        let folders = folders.iter().copied().chain(nearest_above(files, root));
        Self::read(files, root, folders, Reading::Whole, working_dir)
    }

    /// Does what [`Self::of_tree`] does for an earlier commit, but reads only `keep`,
    /// `ignore_states` and the `environment` blocks.
    pub fn of_old_tree(files: &dyn Files, root: &Path, folders: &[&Path]) -> Result<Self> {
        let folders = folders.iter().copied().chain(nearest_above(files, root));
        Self::read(files, root, folders, Reading::AboutUnits, root)
    }

    /// Reads `keep`, `branches` and `require_merged` from the files between `root` and `folder`,
    /// both included. It suits the files of another commit, since it passes over all else in them.
    ///
    /// It fails if one of the files does not parse, or has a mistake in one of those keys.
    pub fn above(files: &dyn Files, root: &Path, folder: &Path) -> Result<Self> {
        let folders = folder
            .ancestors()
            .take_while(|above| above.starts_with(root));
        Self::read(files, root, folders, Reading::Safeguards, root)
    }

    fn read<'a>(
        files: &dyn Files,
        root: &Path,
        folders: impl Iterator<Item = &'a Path>,
        reading: Reading,
        shown_from: &Path,
    ) -> Result<Self> {
        let mut settings = Self {
            root: root.into(),
            ..Self::default()
        };
        // Paths sort by their components, so a folder comes before those below it.
        let folders: BTreeSet<&Path> = folders.filter(|folder| has_file(files, folder)).collect();
        for folder in folders {
            let path = folder.join(SETTINGS_FILE);
            let mut file = ConfigFile::open(files, &path)
                .and_then(|file| FolderSettings::read(&file, root, reading))
                .map_err(|mistake| explain_mistake(&mistake, &path, shown_from))?;
            settings.buckets.extend_from_slice(&file.buckets);
            settings.blocks.append(&mut file.blocks);
            settings.files.push(file);
        }
        Ok(settings)
    }

    /// Returns the folders of the files inside the tree, each after those above it.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let folders = self.files.iter().map(|file| file.folder.as_path());
        folders.filter(|folder| folder.starts_with(&self.root))
    }

    /// Returns the resources of a unit that are never destroyed, in any of its modules.
    ///
    /// A state whose unit is not known could be anyone's, and so gets every file's.
    pub fn keep_for(&self, unit_folder: Option<&Path>) -> Vec<&Selector> {
        let files = self.files_that_may_cover(unit_folder);
        files.flat_map(|file| &file.keep).collect()
    }

    /// Whether a unit's removal must have reached the trunk before its state is changed.
    ///
    /// No file can turn off what one above it requires. A state whose unit is not known could be
    /// anyone's, and so it is enough that any file requires it.
    pub fn requires_merged(&self, unit_folder: Option<&Path>) -> bool {
        let mut files = self.files_that_may_cover(unit_folder);
        files.any(|file| file.require_merged)
    }

    /// Returns the folder for a unit's backups, from the nearest file above it that names one. With
    /// none, each backup goes to its state's own bucket.
    ///
    /// A state whose unit is not known gets that of the tree's root. It may hold secrets, and must
    /// not go to the folder of a team that has nothing to do with it.
    pub fn backups_for(&self, unit_folder: Option<&Path>) -> Option<&Address> {
        let folder = unit_folder.unwrap_or(&self.root);
        let nearest_first = self.files.iter().rev();
        nearest_first
            .filter(|file| file.covers(folder))
            .find_map(|file| file.backups.as_ref())
    }

    /// Returns each folder for backups that any file names, once.
    pub fn all_backups(&self) -> impl Iterator<Item = &Address> {
        let named = self.files.iter().filter_map(|file| file.backups.as_ref());
        BTreeSet::from_iter(named).into_iter()
    }

    /// Whether any file has `branches`, even as an empty list.
    pub fn names_branches(&self) -> bool {
        self.files.iter().any(|file| file.branches.is_some())
    }

    /// Whether any file's `branches` matches a branch's name, which is given without its remote.
    pub fn is_deployed_branch(&self, name: &str) -> bool {
        let lists = self.files.iter().filter_map(|file| file.branches.as_ref());
        lists.flatten().any(|glob| glob.matches(name))
    }

    /// Returns the branches that `branches` names without a wildcard.
    pub fn named_branches(&self) -> impl Iterator<Item = &str> {
        let lists = self.files.iter().filter_map(|file| file.branches.as_ref());
        lists.flatten().filter_map(|glob| glob.only_name())
    }

    /// Returns the `environment` blocks that cover the units in a folder. Their names differ.
    pub fn environments_in(&self, folder: &Path) -> Vec<NamedEnvironment> {
        combined_environments(self.files.iter().filter(|file| file.covers(folder)))
    }

    /// Returns the folders below the tree's root whose own files have `environment` blocks.
    pub fn subfolders_with_environments(&self) -> impl Iterator<Item = &Path> {
        self.files
            .iter()
            .filter(|file| !file.environments.is_empty() && !file.covers(&self.root))
            .map(|file| file.folder.as_path())
    }

    /// Returns the folders of other trees whose units own states too, as canonical paths.
    pub fn other_trees(&self) -> BTreeSet<&Path> {
        let named = self.files.iter().flat_map(|file| &file.other_trees);
        named.map(PathBuf::as_path).collect()
    }

    /// Returns the `environment` blocks with which another tree is resolved. They are those that
    /// cover our own root, or the folder of a file that names that tree.
    pub fn environments_of_other_tree(&self, other_tree: &Path) -> Vec<NamedEnvironment> {
        let mut folders = vec![&self.root];
        for file in &self.files {
            if file.other_trees.iter().any(|named| named == other_tree) {
                folders.push(&file.folder);
            }
        }
        let covers_any = |file: &&FolderSettings| folders.iter().any(|folder| file.covers(folder));
        combined_environments(self.files.iter().filter(covers_any))
    }

    /// Whether any file's `ignore_units` names a folder.
    pub fn ignores_folder(&self, unit_folder: &Path) -> bool {
        // Every unit asks, so the relative path is not worked out for nothing.
        self.files
            .iter()
            .filter(|file| !file.ignore_units.is_empty())
            .any(|file| self.is_ignored_by(file, unit_folder))
    }

    /// A subfolder's glob reaches outside the subfolder only if it starts with `../`. Otherwise
    /// `**` in any file would match the whole tree.
    fn is_ignored_by(&self, file: &FolderSettings, unit_folder: &Path) -> bool {
        let is_within_reach = file.covers(unit_folder) || file.covers(&self.root);
        let path = relative_name(&file.folder, unit_folder);
        file.ignore_units
            .iter()
            .filter(|glob| is_within_reach || glob.leaves_its_folder())
            .any(|glob| glob.matches(&path) || glob.covers_folder(&path))
    }

    /// Whether `ignore_states` matches a state's address, or spells out its unit's key.
    pub fn ignores_state(&self, state: &StateRef) -> bool {
        let mut globs = self.files.iter().flat_map(|file| &file.ignore_states);
        globs.any(|glob| glob.names_state(state))
    }

    /// Whether `ignore_states` covers a whole bucket, which then need not be listed.
    pub fn ignores_bucket(&self, bucket: &Bucket) -> bool {
        let url = bucket.url();
        // To a glob such as `s3://**`, the scheme is a folder named `s3:/` that holds every bucket.
        let scheme_folder = format!("{}:/", bucket.scheme.name());
        let mut globs = self.files.iter().flat_map(|file| &file.ignore_states);
        // On Azure, the storage account is a folder in between.
        let account = url.rsplit_once('/').map_or("", |(account, _)| account);
        let folders = [&url, account, &scheme_folder];
        globs.any(|glob| folders.iter().any(|folder| glob.covers_folder(folder)))
    }

    /// Whether any file's `shared_buckets` names a bucket, of which only our part is then listed.
    pub fn is_shared(&self, bucket: &Bucket) -> bool {
        let mut files = self.files.iter();
        files.any(|file| file.shared_buckets.contains(bucket))
    }

    /// Whether `ignore_states` covers all that is in a folder of a bucket.
    pub fn ignores_all_below(&self, folder: &Address) -> bool {
        let url = folder.url();
        let mut globs = self.files.iter().flat_map(|file| &file.ignore_states);
        globs.any(|glob| glob.covers_folder(url.trim_end_matches('/')))
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &FolderSettings> {
        self.files.iter()
    }

    pub(super) fn file_in(&self, folder: &Path) -> Option<&FolderSettings> {
        self.files().find(|file| file.folder == folder)
    }

    fn files_that_may_cover(
        &self,
        unit_folder: Option<&Path>,
    ) -> impl Iterator<Item = &FolderSettings> {
        self.files
            .iter()
            .filter(move |file| unit_folder.is_none_or(|folder| file.covers(folder)))
    }
}

fn nearest_above<'a>(files: &dyn Files, root: &'a Path) -> Option<&'a Path> {
    let mut above_root = root.ancestors().skip(1);
    above_root.find(|folder| has_file(files, folder))
}

pub(super) fn has_file(files: &dyn Files, folder: &Path) -> bool {
    files.entry(&folder.join(SETTINGS_FILE)).is_some()
}

pub(super) fn combined_environments<'a>(
    outermost_first: impl Iterator<Item = &'a FolderSettings>,
) -> Vec<NamedEnvironment> {
    let mut blocks = Vec::new();
    for file in outermost_first {
        add_inner_blocks(&mut blocks, &file.environments);
    }
    blocks
}
