//! Suggests `ignore_units` globs that match some broken units, and nothing else.

use super::tree::Tree;
use super::unit::Unit;
use crate::base::paths::{folder_of, relative_name};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Every folder by which a glob could match something that may be deployed.
pub struct DeployedFolders<'a> {
    /// Each folder from the tree's root, with the paths of what a match on it would ignore.
    paths_by_folder: BTreeMap<PathBuf, Vec<&'a str>>,
}

impl<'a> DeployedFolders<'a> {
    /// Indexes a whole tree, whatever the working directory is.
    pub fn of(tree: &'a Tree) -> Self {
        let mut paths_by_folder: BTreeMap<PathBuf, Vec<&str>> = BTreeMap::new();
        let mut add = |folder: &str, path: &'a str| {
            paths_by_folder.entry(folder.into()).or_default().push(path);
        };
        for unit in tree.units.iter().filter(|unit| unit.may_be_deployed()) {
            add(&unit.path, &unit.path);
            // To ignore a stack's folder is to ignore all its units.
            let declaring_folder = relative_name(&tree.root, folder_of(&unit.declared_in));
            add(&declaring_folder, &unit.path);
        }
        for unseen in &tree.unseen {
            add(&unseen.path, &unseen.path);
        }
        Self { paths_by_folder }
    }

    /// Returns few and narrow globs for some units. A unit that no glob can match alone gets none.
    pub fn globs_for(&self, broken: &[&Unit]) -> Vec<String> {
        let paths: BTreeSet<&str> = broken.iter().map(|unit| unit.path.as_str()).collect();
        let folders: Vec<&Path> = paths.iter().map(Path::new).collect();
        let mut globs = Vec::new();
        self.cover(&folders, &paths, &mut globs);
        globs
    }

    /// Adds one glob for the lowest folder around `folders` if that holds only broken units, and
    /// otherwise covers each of its subfolders in turn.
    fn cover(&self, folders: &[&Path], broken: &BTreeSet<&str>, globs: &mut Vec<String>) {
        let common = common_folder(folders);
        let spelled = globset::escape(&common.to_string_lossy());
        let is_all_broken = |paths: &Vec<&str>| paths.iter().all(|path| broken.contains(path));

        // Nobody should be told to ignore the whole tree.
        let is_root = matches!(spelled.as_str(), "" | ".");
        if !is_root && self.at_or_below(common).all(is_all_broken) {
            globs.push(format!("{spelled}/**"));
            return;
        }
        if folders.contains(&common) && self.paths_by_folder.get(common).is_none_or(is_all_broken) {
            globs.push(spelled);
        }
        let mut by_subfolder: BTreeMap<_, Vec<&Path>> = BTreeMap::new();
        for folder in folders {
            if let Some(name) = folder.iter().nth(common.iter().count()) {
                by_subfolder.entry(name).or_default().push(folder);
            }
        }
        for group in by_subfolder.values() {
            self.cover(group, broken, globs);
        }
    }

    fn at_or_below(&self, top: &Path) -> impl Iterator<Item = &Vec<&'a str>> {
        let from_top = self.paths_by_folder.range(top.to_path_buf()..);
        from_top
            .take_while(move |(folder, _)| folder.starts_with(top))
            .map(|(_, paths)| paths)
    }
}

fn common_folder<'p>(folders: &[&'p Path]) -> &'p Path {
    let holds_all = |top: &&Path| folders.iter().all(|folder| folder.starts_with(top));
    let mut candidates = folders
        .first()
        .into_iter()
        .flat_map(|first| first.ancestors());
    candidates.find(holds_all).unwrap_or(Path::new(""))
}
