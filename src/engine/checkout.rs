//! A folder in which Terragrunt can run a unit: the live one, or one in a temporary worktree.

use super::{Terragrunt, private_folder};
use crate::backend::Location;
use crate::base::paths::relative_name;
use crate::base::{Error, Result};
use crate::files::Disk;
use crate::git::{self, Repository};
use crate::hcl::{Cause, Problem};
use crate::terragrunt::{Resolver, Site, Tree, Unit, UnitConfig};
use miette::{IntoDiagnostic, WrapErr};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

struct Worktree {
    repository: Repository,
    root: PathBuf,
    _folder: TempDir,
}

impl Worktree {
    fn add(repository: &Repository, commit: &str) -> Result<Self> {
        let folder = private_folder()?;
        // An address may be made from the name of the repository's folder.
        let root = dunce::canonicalize(folder.path())
            .into_diagnostic()
            .wrap_err("cannot open a temporary folder")?;
        let root = root.join(repository.root.file_name().unwrap_or("repository".as_ref()));
        let worktree = Self {
            repository: repository.clone(),
            root,
            _folder: folder,
        };
        let mut add = repository.checkout_command(&[
            "-c",
            "core.sparseCheckout=false",
            "worktree",
            "add",
            "--quiet",
            "--detach",
        ]);
        git::output(add.arg(&worktree.root).arg(commit))?;
        Ok(worktree)
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        let _ = git::output(
            self.repository
                .checkout_command(&["worktree", "remove", "--force", "--force"])
                .arg(&self.root),
        );
    }
}

/// One worktree for each commit. Dropping it removes them.
#[derive(Default)]
pub struct Worktrees(BTreeMap<String, Worktree>);

/// A unit as Terragrunt will find it.
pub struct Checkout {
    root: PathBuf,
    pub folder: PathBuf,
    pub location: Location,
    pub unit_config: UnitConfig,
    /// The units that Terragrunt may initialise on the way, at any distance.
    pub dependencies: Vec<Unit>,
}

impl Checkout {
    /// A file that the configuration reads, and that is not there.
    pub fn missing_file(&self) -> Option<String> {
        let file = match &self.location {
            Location::Unresolved(
                Problem {
                    cause: Cause::MissingFile(file),
                    ..
                },
                _,
            ) => file,
            _ => self.unit_config.missing_file.as_ref()?,
        };
        Some(relative_name(
            if file.is_absolute() {
                &self.root
            } else {
                Path::new("")
            },
            file,
        ))
    }
}

impl Worktrees {
    /// With no commit, the live folder.
    pub fn check_out(
        &mut self,
        tree: &Tree,
        terragrunt: &Terragrunt<'_>,
        unit: &Unit,
        commit: Option<&str>,
    ) -> Result<Checkout> {
        let root = match commit.zip(tree.repository.iter().flatten().next()) {
            None => tree.root.clone(),
            Some((commit, repository)) => {
                if !self.0.contains_key(commit) {
                    self.0
                        .insert(commit.into(), Worktree::add(repository, commit)?);
                }
                self.0[commit].root.clone()
            }
        };
        if unit.stack_values.is_some() {
            let stack = unit
                .declared_in
                .parent()
                .and_then(|folder| folder.strip_prefix(&tree.root).ok())
                .unwrap_or(Path::new(""));
            terragrunt.generate_stack(&root.join(stack))?;
        }

        let disk = Disk::default();
        let resolver = Resolver::new(&root, &disk, &tree.environments);
        let folder_of = |path: &str| path_clean::clean(root.join(path));
        let resolve = |path: &str| {
            resolver
                .resolve(&Site {
                    folder: folder_of(path),
                    is_stack: false,
                })
                .units
                .pop()
        };
        let there = resolve(&unit.path).ok_or_else(|| {
            Error::msg(format!(
                "{} has no Terragrunt file in this checkout",
                unit.path
            ))
        })?;
        let (mut dependencies, mut pending) = (Vec::<Unit>::new(), there.dependencies.clone());
        while let Some(path) = pending.pop() {
            if let Some(dependency) =
                resolve(&path).filter(|_| dependencies.iter().all(|known| known.path != path))
            {
                pending.extend(dependency.dependencies.iter().cloned());
                dependencies.push(dependency);
            }
        }
        let (folder, unit_config) = (
            folder_of(&unit.path),
            resolver.unit_config(&there).unwrap_or_default(),
        );
        Ok(Checkout {
            root,
            folder,
            location: there.location,
            unit_config,
            dependencies,
        })
    }
}
