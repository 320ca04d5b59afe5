//! The questions that can be asked of one version of a tree.

use super::environments::Environments;
use super::evaluation::Leftovers;
use super::file_cache::FileCache;
use super::rendered;
use super::site::Site;
use super::site_units::SiteUnits;
use super::tree_view::TreeView;
use super::unit::Unit;
use super::unit_config::UnitConfig;
use crate::base::Result;
use crate::base::paths::folder_of;
use crate::files::Files;
use std::path::Path;

/// Evaluates the units in one version of a tree, such as the disk or a commit. It runs no command.
///
/// It caches what it reads, so the files must not change while it lives. Threads may share it.
pub struct Resolver<'a> {
    root: &'a Path,
    files: &'a dyn Files,
    environments: &'a Environments,
    file_cache: FileCache,
}

impl<'a> Resolver<'a> {
    /// Returns a resolver that gives the paths of units from `root`. Each unit is resolved with
    /// those of the `environments` that cover its folder.
    pub fn new(root: &'a Path, files: &'a dyn Files, environments: &'a Environments) -> Self {
        Self {
            root,
            files,
            environments,
            file_cache: FileCache::default(),
        }
    }

    /// Returns a site's units with their addresses, or none if the site's file is not there.
    ///
    /// It never fails: a unit whose address cannot be worked out is returned as unresolved.
    pub fn resolve(&self, site: &Site) -> SiteUnits {
        SiteUnits::resolve(&self.view_in(&site.folder), site)
    }

    /// Returns a site's units with the current variables alone. Unlike [`Self::resolve`], it does
    /// not work out what they would own with other values.
    pub(super) fn resolve_as_set(&self, site: &Site) -> Vec<Unit> {
        SiteUnits::resolve_as_set(&self.view_in(&site.folder), site)
    }

    /// Returns what a destroy needs to know of a unit, with the current variables. It is `None` if
    /// the unit is not in these files, or if its own file does not parse.
    pub fn unit_config(&self, unit: &Unit) -> Option<UnitConfig> {
        UnitConfig::find(&self.view_in(folder_of(&unit.declared_in)), unit)
    }

    /// Returns an unresolved unit with the address that `terragrunt render --json` printed for it.
    ///
    /// It fails unless the output shows a whole address that agrees with what was already known.
    pub fn with_rendered(&self, unit: &Unit, output: &str) -> Result<Unit> {
        rendered::resolve(&self.view_in(folder_of(&unit.declared_in)), unit, output)
    }

    fn view_in(&self, folder: &Path) -> TreeView<'_> {
        TreeView {
            root: self.root,
            files: self.files,
            environments: self.environments.in_folder(self.root, folder),
            file_cache: &self.file_cache,
            leftovers: Leftovers::Use,
        }
    }
}
