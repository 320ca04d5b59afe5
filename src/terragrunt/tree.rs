//! The live tree: every unit that is on the disk, or that a sparse checkout hides.

use super::discovery::Discovery;
use super::environments::Environments;
use super::resolver::Resolver;
use super::site::Site;
use super::trace::Key;
use super::uncertain::patterns_by_name;
use super::unit::{Role, Unit};
use super::working_copy::{UnseenFolder, WorkingCopy};
use crate::backend::Pattern;
use crate::base::paths::relative_name;
use crate::base::{Environment, Error, Result};
use crate::config::Settings;
use crate::files::Disk;
use crate::git::Repository;
use miette::{IntoDiagnostic, WrapErr, bail, miette};
use path_clean::PathClean;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Says which tree to load, and with which variables.
pub struct Request<'a> {
    /// Any folder of the tree.
    pub working_dir: &'a Path,
    pub environment: &'a Environment,
    /// The values of the `--feature` flags, by name.
    pub features: &'a BTreeMap<String, String>,
}

/// A folder that may hold units which we cannot see, such as a submodule that is not checked out.
pub struct Unseen {
    /// The folder, from the tree's root.
    pub path: String,
    /// The rest of a sentence that starts with the path.
    pub why: &'static str,
    /// The states that have the folder's name in their keys.
    pub might_own: Vec<Pattern>,
}

impl Unseen {
    fn new(root: &Path, unseen: &UnseenFolder) -> Self {
        Self {
            path: relative_name(root, &unseen.folder),
            why: unseen.why,
            might_own: patterns_by_name(None, &unseen.folder),
        }
    }
}

/// A whole tree with its units resolved, wherever in it the working directory is.
pub struct Tree {
    /// The repository's root. Outside a repository, it is the lowest folder that holds the working
    /// directory and every included file.
    pub root: PathBuf,
    /// The working directory, from the root. It narrows what is shown, but never who owns a state.
    pub focus: String,
    /// An error is a repository that is there and could not be used.
    pub repository: Result<Option<Repository>>,
    pub settings: Settings,
    pub environments: Environments,
    pub disk: Disk,
    /// The units of every role, sorted by path.
    pub units: Vec<Unit>,
    /// The units of other trees, which own states but are not ours to report on.
    outsiders: Vec<Unit>,
    /// The folders that we cannot see into, in any of the trees, less those in `ignore_units`.
    pub unseen: Vec<Unseen>,
    /// The paths of the repository's submodules, from the root.
    pub submodules: Vec<String>,
    /// Each site, with what its addresses were computed from.
    pub traces: Vec<(Site, Vec<Key>)>,
}

impl Tree {
    /// Resolves every unit of the tree around the working directory, and of `other_trees`.
    ///
    /// It fails if the configuration file has a mistake, or if any of the trees has no units. A
    /// checkout that has gone wrong would otherwise make an orphan of every state.
    pub fn load(request: &Request<'_>) -> Result<Self> {
        let working_dir = dunce::canonicalize(request.working_dir)
            .into_diagnostic()
            .wrap_err_with(|| format!("cannot open {}", request.working_dir.display()))?;
        let settings = Settings::find(&working_dir)?;
        let environments = Environments::new(
            request.environment,
            request.features,
            &settings.environments,
        );
        let loader = Loader {
            settings: &settings,
            environments: &environments,
        };

        let own = loader.load_own_tree(&working_dir)?;
        let root = own.copy.top.clone();
        let mut unseen = loader.unseen_in(&own.copy, &root);
        let mut outsiders = Vec::new();
        // Units beside a file that ours include share its namespace, wherever the repository ends.
        let around_includes = own.discovery.folder_around_includes(&root);
        for folder in settings.other_trees.iter().chain(&around_includes) {
            let other = loader.load_other_tree(folder, &root)?;
            unseen.extend(loader.unseen_in(&other.copy, &root));
            // The other tree may lie around ours, whose units are already counted.
            let units = other.discovery.units.into_iter();
            outsiders.extend(units.filter(|unit| !unit.declared_in.starts_with(&root)));
        }
        Ok(Self {
            focus: relative_name(&root, &working_dir),
            submodules: own.copy.submodules().into(),
            repository: own.copy.repository,
            disk: own.copy.disk,
            units: own.discovery.units,
            traces: own.discovery.traces,
            unseen,
            outsiders,
            root,
            settings,
            environments,
        })
    }

    /// Returns the error for a working directory that has no units at or below it.
    pub fn no_units(&self) -> Error {
        no_units(&self.root.join(&self.focus).clean())
    }

    /// Whether a path from the root lies at or below the working directory.
    pub fn is_in_focus(&self, path: &str) -> bool {
        is_within(path, &self.focus)
    }

    /// Returns the units at or below the working directory.
    pub fn shown_units(&self) -> impl Iterator<Item = &Unit> {
        self.units
            .iter()
            .filter(|unit| self.is_in_focus(&unit.path))
    }

    /// Returns every unit that can own a state: ours, and then those of the other trees.
    pub fn owners(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().chain(&self.outsiders)
    }

    /// Returns our unit at a path. If several have that path, it returns the first.
    pub fn unit(&self, path: &str) -> Option<&Unit> {
        let index = self.units.partition_point(|unit| unit.path.as_str() < path);
        self.units.get(index).filter(|unit| unit.path == path)
    }

    /// Returns a resolver for further questions about the tree's files.
    pub fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.root, &self.disk, &self.environments)
    }
}

/// Whether a path is a folder or lies below it. Both are given from the tree's root, which is `.`.
pub fn is_within(path: &str, folder: &str) -> bool {
    if folder == "." {
        return true;
    }
    let rest = path.strip_prefix(folder);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Loads working copies, all with the settings and the variables of our own tree.
struct Loader<'a> {
    settings: &'a Settings,
    environments: &'a Environments,
}

struct Loaded {
    copy: WorkingCopy,
    discovery: Discovery,
}

impl Loader<'_> {
    fn load_own_tree(&self, working_dir: &Path) -> Result<Loaded> {
        let own = match Repository::root_around(working_dir) {
            Some(root) => self.load(root, root),
            None => self.load_up_to_includes(working_dir),
        };
        let mut units = own.discovery.units.iter();
        if units.all(|unit| unit.role == Role::TerraformRoot) {
            return Err(no_units(working_dir));
        }
        Ok(own)
    }

    /// With no repository to mark the root, the tree is widened until it holds all that its units
    /// include. Each widening may bring in units that include files from higher still.
    fn load_up_to_includes(&self, working_dir: &Path) -> Loaded {
        let mut loaded = self.load(working_dir, working_dir);
        while let Some(higher) = loaded.discovery.folder_around_includes(&loaded.copy.top) {
            loaded = self.load(&higher, &higher);
        }
        loaded
    }

    /// Loads the whole repository around a folder, or only the folder if it has none of its own.
    fn load_other_tree(&self, folder: &Path, own_root: &Path) -> Result<Loaded> {
        let top = match Repository::root_around(folder) {
            Some(root) if root != own_root => root,
            _ => folder,
        };
        let other = self.load(top, own_root);
        if other.discovery.units.is_empty() {
            bail!(
                help = "Check it out, or take it out of other_trees.",
                "the other tree {} has no units",
                folder.display()
            );
        }
        Ok(other)
    }

    /// Loads the units below `top`, and gives their paths from `root`.
    fn load(&self, top: &Path, root: &Path) -> Loaded {
        let copy = WorkingCopy::open(top, &self.environments.current.environment);
        let discovery = Discovery::of(&copy, root, self.environments, self.settings);
        Loaded { copy, discovery }
    }

    fn unseen_in(&self, copy: &WorkingCopy, root: &Path) -> Vec<Unseen> {
        copy.unseen_folders()
            .iter()
            .filter(|unseen| !self.settings.ignores_folder(&unseen.folder))
            .map(|unseen| Unseen::new(root, unseen))
            .collect()
    }
}

fn no_units(folder: &Path) -> Error {
    miette!(
        help = "Run tgorphan in a Terragrunt tree, or name one with --working-dir.",
        "there are no Terragrunt units in {}",
        folder.display()
    )
}
