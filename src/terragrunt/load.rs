//! The live tree: every unit that is on the disk, or that a sparse checkout hides.

use super::discovery::Discovery;
use super::trace::Key;
use super::working_copy::WorkingCopy;
use super::{Environments, Resolver, Role, Site, Unit, might_own};
use crate::backend::Pattern;
use crate::base::paths::relative_name;
use crate::base::{Environment, Error, ErrorExt, Result};
use crate::config::Settings;
use crate::files::Disk;
use crate::git::Repository;
use miette::{IntoDiagnostic, WrapErr};
use path_clean::PathClean;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub struct Request<'a> {
    pub working_dir: &'a Path,
    pub environment: &'a Environment,
    pub features: &'a BTreeMap<String, String>,
}

/// A folder that may hold units which we cannot see.
pub struct Unseen {
    pub path: String,
    pub why: &'static str,
    pub might_own: Vec<Pattern>,
}

pub struct Tree {
    pub root: PathBuf,
    /// The working directory, from the root. It narrows only what is shown.
    pub focus: String,
    /// An error is a repository that is there and could not be used.
    pub repository: Result<Option<Repository>>,
    pub settings: Settings,
    pub environments: Environments,
    pub disk: Disk,
    /// Sorted by path.
    pub units: Vec<Unit>,
    /// The units of other trees, which own states but are not ours to report on.
    outsiders: Vec<Unit>,
    pub unseen: Vec<Unseen>,
    pub submodules: Vec<String>,
    pub traces: Vec<(Site, Vec<Key>)>,
}

impl Tree {
    pub fn load(request: &Request<'_>) -> Result<Self> {
        let opening = format!("cannot open {}", request.working_dir.display());
        let working_dir = dunce::canonicalize(request.working_dir)
            .into_diagnostic()
            .wrap_err(opening)?;
        let settings = Settings::find(&working_dir)?;
        let environments = Environments::new(
            request.environment,
            request.features,
            &settings.environments,
        );
        let discover = |top: &Path, root: &Path| {
            let copy = WorkingCopy::open(top, request.environment);
            (Discovery::of(&copy, root, &environments, &settings), copy)
        };

        let git_root = Repository::root_around(&working_dir);
        let mut root = git_root.unwrap_or(&working_dir).to_path_buf();
        let (mut own, mut copy) = discover(&root, &root);
        while let (None, Some(higher)) = (git_root, own.highest_include(&root)) {
            root = higher;
            (own, copy) = discover(&root, &root);
        }
        // A checkout that has gone wrong must not make an orphan of every state.
        if own
            .units
            .iter()
            .all(|unit| unit.role == Role::TerraformRoot)
        {
            return Err(no_units(&working_dir));
        }

        // Units beside a file that ours include share its namespace, wherever the repository ends.
        let (mut outsiders, mut unseen) = (Vec::new(), copy.unseen());
        for other in settings
            .other_trees
            .iter()
            .chain(&own.highest_include(&root))
        {
            let top = Repository::root_around(other)
                .filter(|top| *top != root)
                .unwrap_or(other);
            let (theirs, their_copy) = discover(top, &root);
            if theirs.units.is_empty() {
                return Err(
                    Error::msg(format!("the other tree {} has no units", other.display()))
                        .with_hint("Check it out, or take it out of other_trees."),
                );
            }
            outsiders.extend(
                theirs
                    .units
                    .into_iter()
                    .filter(|unit| !unit.declared_in.starts_with(&root)),
            );
            unseen.extend(their_copy.unseen());
        }
        unseen.retain(|(folder, _)| !settings.ignores_folder(folder));
        let describe = |(folder, why): (PathBuf, _)| Unseen {
            path: relative_name(&root, &folder),
            why,
            might_own: might_own::by_name(None, &folder),
        };
        Ok(Self {
            focus: relative_name(&root, &working_dir),
            unseen: unseen.into_iter().map(describe).collect(),
            submodules: copy.submodules().into(),
            repository: copy.repository,
            disk: copy.disk,
            units: own.units,
            traces: own.traces,
            outsiders,
            root,
            settings,
            environments,
        })
    }

    pub fn no_units(&self) -> Error {
        no_units(&self.root.join(&self.focus).clean())
    }

    /// Whether a path lies at or below the working directory.
    pub fn is_in_focus(&self, path: &str) -> bool {
        is_within(path, &self.focus)
    }

    pub fn shown_units(&self) -> impl Iterator<Item = &Unit> {
        self.units
            .iter()
            .filter(|unit| self.is_in_focus(&unit.path))
    }

    /// Our units, and those of the other trees.
    pub fn owners(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().chain(&self.outsiders)
    }

    pub fn unit(&self, path: &str) -> Option<&Unit> {
        self.units
            .get(self.units.partition_point(|unit| unit.path.as_str() < path))
            .filter(|unit| unit.path == path)
    }

    pub fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.root, &self.disk, &self.environments)
    }
}

/// For paths from the tree's root.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder == "."
        || path
            .strip_prefix(folder)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn no_units(folder: &Path) -> Error {
    Error::msg(format!(
        "there are no Terragrunt units in {}",
        folder.display()
    ))
    .with_hint("Run tgorphan in a Terragrunt tree, or name one with --working-dir.")
}
