//! Loose files: `.hcl` files that no unit uses, and that may be run with `terragrunt --config`.
//!
//! Teams keep a unit out of `run --all` by giving its file another name, and it is still deployed.

use super::environments::Environments;
use super::evaluation::Leftovers;
use super::file_cache::FileCache;
use super::site::Site;
use super::site_units::SiteUnits;
use super::tree_view::TreeView;
use super::unit::{Role, Unit};
use crate::base::paths::folder_of;
use crate::files::Files;
use crate::hcl::syntax::Body;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// A file gives an address only through a block or an attribute with one of these names.
const WAYS_TO_A_BACKEND: [&str; 4] = ["include", "remote_state", "generate", "terraform"];

/// Whether a file of this name could be given to `--config`. Hidden files belong to other tools,
/// and Terragrunt reads an autoinclude file only as a part of the unit beside it.
pub fn may_be_loose(name: &str) -> bool {
    let is_hcl = name.ends_with(".hcl") || name.ends_with(".hcl.json");
    is_hcl && !name.starts_with('.') && !name.contains(".autoinclude.")
}

/// Resolves the loose files of one version of a tree.
pub struct LooseFiles<'a> {
    /// The folder from which the paths of owners are given.
    pub root: &'a Path,
    pub files: &'a dyn Files,
    pub environments: &'a Environments,
}

impl LooseFiles<'_> {
    /// Returns an owner for each of these files that gives an address, or a part of one. No live
    /// unit may use any of them. Those that another of them uses are left out.
    pub fn owners(&self, candidates: &[PathBuf]) -> Vec<Unit> {
        let file_cache = FileCache::default();
        let resolved: Vec<SiteUnits> = candidates
            .par_iter()
            .filter(|file| self.may_lead_to_backend(file, &file_cache))
            .map(|file| self.resolve(file, &file_cache))
            .collect();
        let read = resolved.iter().flat_map(|found| &found.read);
        let shared: FxHashSet<PathBuf> = read.cloned().collect();
        resolved
            .into_iter()
            .flat_map(|found| found.units)
            .filter(|unit| !shared.contains(&unit.declared_in))
            .filter_map(into_owner)
            .collect()
    }

    /// Most `.hcl` files hold only locals or inputs, and are not even parsed.
    fn may_lead_to_backend(&self, file: &Path, file_cache: &FileCache) -> bool {
        let bytes = self.files.read(file).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        if !WAYS_TO_A_BACKEND.iter().any(|name| text.contains(name)) {
            return false;
        }
        let document = file_cache.document(self.files, file);
        document.is_ok_and(|document| has_way_to_backend(&document.body))
    }

    fn resolve(&self, file: &Path, file_cache: &FileCache) -> SiteUnits {
        let folder = folder_of(file);
        let mut environments = self.environments.in_folder(self.root, folder).clone();
        environments.unit_file = file.file_name().and_then(OsStr::to_str).map(String::from);
        let view = TreeView {
            root: self.root,
            files: self.files,
            environments: &environments,
            file_cache,
            // A backend file that a deleted unit left behind must not keep its state owned.
            leftovers: Leftovers::Ignore,
        };
        SiteUnits::resolve(&view, &Site::of_unit(folder.into()))
    }
}

fn has_way_to_backend(body: &Body) -> bool {
    WAYS_TO_A_BACKEND
        .iter()
        .any(|name| body.attribute(name).is_some() || body.blocks_of(name).next().is_some())
}

/// Keeps only what a file surely says of its address. Nothing warns of a loose file, so a guess
/// would hide orphans for no reason that anyone could see.
fn into_owner(mut unit: Unit) -> Option<Unit> {
    // `path_relative_to_include()` gives `.` in a file that was written to be included.
    let is_written_to_be_included = unit.relative_paths.iter().any(|path| path == ".");
    if is_written_to_be_included {
        unit.owns_in_other_environments.clear();
    }
    if is_written_to_be_included || unit.blind || !unit.is_unresolved() {
        unit.might_own.clear();
    }
    unit.role = Role::LooseFile;

    let has_patterns = !unit.owns_in_other_environments.is_empty() || !unit.might_own.is_empty();
    let has_state = unit.states().next().is_some();
    (has_state || has_patterns).then_some(unit)
}
