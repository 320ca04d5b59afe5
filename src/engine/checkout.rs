//! A unit as Terragrunt will find it, in the live folder or in a temporary worktree.
//!
//! The unit is evaluated again there, because it may differ from what the scan saw. A worktree has
//! no git-ignored files, for example, and without them a unit may name another state.

use crate::backend::Location;
use crate::base::Result;
use crate::base::paths::relative_name;
use crate::files::Disk;
use crate::hcl::Cause;
use crate::terragrunt::{Environments, Resolver, Site, Unit, UnitConfig};
use miette::bail;
use path_clean::PathClean;
use std::path::{Path, PathBuf};

/// A unit in a folder where Terragrunt can run it.
pub struct Checkout {
    /// The top of the live tree or of the worktree.
    pub root: PathBuf,
    /// The unit's folder.
    pub folder: PathBuf,
    /// Where the unit keeps its state, as evaluated in this folder.
    pub location: Location,
    /// The unit's configuration, or the default if that cannot be read.
    pub unit_config: UnitConfig,
    /// Its dependencies at any distance, which Terragrunt may initialise to read their outputs.
    pub dependencies: Vec<Unit>,
}

impl Checkout {
    /// Evaluates the unit at `path` below `root`. Fails if that folder has no Terragrunt file.
    pub fn read(root: &Path, path: &str, environments: &Environments) -> Result<Self> {
        let disk = Disk::default();
        let resolver = Resolver::new(root, &disk, environments);
        let unit_at = |path: &str| {
            let site = Site::of_unit(root.join(path).clean());
            resolver.resolve(&site).units.pop()
        };

        let Some(unit) = unit_at(path) else {
            bail!("{path} has no Terragrunt file in this checkout");
        };
        Ok(Self {
            root: root.into(),
            folder: root.join(path).clean(),
            dependencies: all_dependencies(&unit, unit_at),
            unit_config: resolver.unit_config(&unit).unwrap_or_default(),
            location: unit.location,
        })
    }

    /// Returns a file that the configuration reads and that is not there, for a message.
    pub fn missing_file(&self) -> Option<String> {
        let file = if let Location::Unresolved(problem, _) = &self.location
            && let Cause::MissingFile(file) = &problem.cause
        {
            file
        } else {
            self.unit_config.missing_file.as_ref()?
        };
        // A relative path is a name that was searched for, and is shown as it is.
        let start = if file.is_absolute() {
            &self.root
        } else {
            Path::new("")
        };
        Some(relative_name(start, file))
    }
}

/// Returns each unit that a unit depends on, directly or not, once. A missing one is left out.
fn all_dependencies(unit: &Unit, unit_at: impl Fn(&str) -> Option<Unit>) -> Vec<Unit> {
    let mut found: Vec<Unit> = Vec::new();
    let mut pending = unit.dependencies.clone();
    while let Some(path) = pending.pop() {
        let is_known = found.iter().any(|known| known.path == path);
        if !is_known && let Some(dependency) = unit_at(&path) {
            pending.extend(dependency.dependencies.iter().cloned());
            found.push(dependency);
        }
    }
    found
}
