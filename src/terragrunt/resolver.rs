//! The questions that can be asked of one version of a tree.

use super::environments::Environments;
use super::file_cache::FileCache;
use super::rendered;
use super::site::Site;
use super::site_units::SiteUnits;
use super::tree_view::TreeView;
use super::unit::Unit;
use super::unit_config::UnitConfig;
use crate::base::Result;
use crate::files::Files;
use std::path::Path;

/// Evaluates the units in one version of a tree, such as the disk or a commit. It runs no command.
///
/// It caches what it reads, so the files must not change while it lives. Threads may share it.
pub struct Resolver<'a> {
    view: TreeView<'a>,
}

impl<'a> Resolver<'a> {
    /// Returns a resolver that gives the paths of units from `root`.
    pub fn new(root: &'a Path, files: &'a dyn Files, environments: &'a Environments) -> Self {
        let view = TreeView {
            root,
            files,
            environments,
            file_cache: FileCache::default(),
        };
        Self { view }
    }

    /// Returns a site's units with their addresses, or none if the site's file is not there.
    ///
    /// It never fails: a unit whose address cannot be worked out is returned as unresolved.
    pub fn resolve(&self, site: &Site) -> SiteUnits {
        SiteUnits::resolve(&self.view, site)
    }

    /// Returns what a destroy needs to know of a unit, with the current variables. It is `None` if
    /// the unit is not in these files, or if its own file does not parse.
    pub fn unit_config(&self, unit: &Unit) -> Option<UnitConfig> {
        UnitConfig::find(&self.view, unit)
    }

    /// Returns an unresolved unit with the address that `terragrunt render --json` printed for it.
    ///
    /// It fails unless the output shows a whole address that agrees with what was already known.
    pub fn with_rendered(&self, unit: &Unit, output: &str) -> Result<Unit> {
        rendered::resolve(&self.view, unit, output)
    }
}
