//! Searches a working copy for the folders that may own a state. It evaluates nothing.
//!
//! Like Terragrunt, it enters hidden folders and other units, and pays no heed to `.gitignore`.

use super::environments::Environments;
use super::loose_files::may_be_loose;
use super::module::is_engine_file;
use super::site::{Site, UNIT_FILE, is_searched_folder};
use super::working_copy::WorkingCopy;
use crate::config::SETTINGS_FILE;
use crate::files::Files;
use rustc_hash::FxHashSet;
use std::cell::LazyCell;
use std::path::{Path, PathBuf};

/// Terragrunt leaves this file in each folder that it generates for a stack.
const STACK_MANIFEST: &str = ".terragrunt-stack-manifest";

/// The folders and files of a working copy that may own a state.
#[derive(Default)]
pub struct Candidates {
    /// They are sorted by folder, and have no repeats.
    pub sites: Vec<Site>,
    /// The folders of the sites that are reached through a linked folder.
    pub linked: FxHashSet<PathBuf>,
    /// The `.hcl` files that declare no site, sorted. Those that no unit uses are loose.
    pub other_hcl_files: Vec<PathBuf>,
}

impl Candidates {
    /// Searches a working copy. Sites are found by the names of files alone.
    pub fn find(copy: &WorkingCopy, environments: &Environments) -> Self {
        let area = SearchArea::of(copy);
        let mut found = Self::default();
        for (folder, names) in copy.disk.folders() {
            if area.contains(folder) {
                found.add_folder(folder, names, environments);
            }
        }
        // A unit that is run through a link gets its address from the way in, and owns that too.
        for link in &copy.disk.linked_folders {
            if area.contains(link) && leads_elsewhere_in(&copy.top, link) {
                found.add_linked(Site::below(&copy.disk, link, environments));
            }
        }
        // Bytes compare much faster than paths do.
        found.sites.sort_unstable_by(|a, b| {
            let by_folder = a.folder.as_os_str().cmp(b.folder.as_os_str());
            by_folder.then(a.kind.cmp(&b.kind))
        });
        found.sites.dedup();
        found
            .other_hcl_files
            .sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        found
    }

    fn add_folder<'a>(
        &mut self,
        folder: &Path,
        names: impl Iterator<Item = &'a str>,
        environments: &Environments,
    ) {
        let mut has_unit = false;
        let mut has_engine_file = false;
        for name in names {
            if let Some(site) = Site::of(folder, name, environments) {
                has_unit |= !site.is_stack();
                self.sites.push(site);
            } else if may_be_loose(name) {
                self.other_hcl_files.push(folder.join(name));
            }
            has_engine_file |= is_engine_file(name);
        }
        if has_engine_file && !has_unit {
            self.sites.push(Site::of_terraform_root(folder.into()));
        }
    }

    fn add_linked(&mut self, sites: Vec<Site>) {
        for site in sites {
            self.linked.insert(site.folder.clone());
            self.sites.push(site);
        }
    }
}

/// Returns the searched folders of a working copy that have a `.tgorphan.hcl`, in no order.
pub fn folders_with_settings(copy: &WorkingCopy) -> Vec<&Path> {
    let area = LazyCell::new(|| SearchArea::of(copy));
    let mut folders = Vec::new();
    for (folder, mut names) in copy.disk.folders() {
        if names.any(|name| name == SETTINGS_FILE) && area.contains(folder) {
            folders.push(folder);
        }
    }
    folders
}

/// Whether a link leads to a folder below `top`, other than one that holds the link itself.
fn leads_elsewhere_in(top: &Path, link: &Path) -> bool {
    let Ok(target) = dunce::canonicalize(link) else {
        return false;
    };
    target.starts_with(top) && !link.starts_with(&target)
}

/// The part of a working copy that is searched.
struct SearchArea<'a> {
    top: &'a Path,
    /// Folders that only repeat units which are declared elsewhere.
    copies: FxHashSet<&'a Path>,
}

impl<'a> SearchArea<'a> {
    fn of(copy: &'a WorkingCopy) -> Self {
        let mut copies = FxHashSet::default();
        for (folder, names) in copy.disk.folders() {
            let holds = |wanted: &str| names.clone().any(|name| name == wanted);
            let is_worktree = holds(".git") && is_git_worktree(copy, folder);
            // A stack says what is in the folders that it generates, unless someone has since
            // committed one as a unit of its own.
            let is_generated = holds(STACK_MANIFEST) && copy.is_untracked(&folder.join(UNIT_FILE));
            if (is_worktree || is_generated) && folder != copy.top {
                copies.insert(folder);
            }
        }
        Self {
            top: &copy.top,
            copies,
        }
    }

    fn contains(&self, folder: &Path) -> bool {
        let below_top = folder.strip_prefix(self.top).unwrap_or(folder);
        let mut names = below_top.iter().filter_map(|name| name.to_str());
        names.all(is_searched_folder) && !self.is_within_copy(folder)
    }

    fn is_within_copy(&self, folder: &Path) -> bool {
        // Most trees have no copies, and are spared hashing each folder's ancestors.
        !self.copies.is_empty() && folder.ancestors().any(|above| self.copies.contains(above))
    }
}

/// Whether a folder is a further checkout of a repository, which holds the same units over again.
/// Its `.git` is then a file that ends in `worktrees/NAME`.
fn is_git_worktree(copy: &WorkingCopy, folder: &Path) -> bool {
    let bytes = copy.disk.read(&folder.join(".git")).unwrap_or_default();
    let git_folder = String::from_utf8_lossy(&bytes);
    git_folder.trim_end().rsplit('/').nth(1) == Some("worktrees")
}
