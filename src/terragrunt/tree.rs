//! The live tree: every unit that is on the disk, or that a sparse checkout hides.

use super::discovery::Discovery;
use super::environments::Environments;
use super::resolver::Resolver;
use super::search::folders_with_settings;
use super::site::Site;
use super::trace::Key;
use super::uncertain::patterns_by_name;
use super::unit::{Role, Unit};
use super::working_copy::{UnseenFolder, WorkingCopy};
use crate::backend::Pattern;
use crate::base::paths::{folder_of, relative_name};
use crate::base::{Environment, Error, Result};
use crate::config::{NamedEnvironment, Settings};
use crate::files::Disk;
use crate::git::{Index, Repository};
use miette::{IntoDiagnostic, WrapErr, bail, miette};
use path_clean::PathClean;
use rustc_hash::FxHashSet;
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

/// A tree whose units own states, but are not ours to report on. It is named in `other_trees`, or
/// lies around a file that our units include.
pub struct OtherTree {
    /// The root of its repository, or its own folder if it has no repository to itself.
    pub top: PathBuf,
    /// The repository whose root is `top`, if there is one and git could be asked about it.
    pub repository: Option<Repository>,
    /// The variables with which its units are resolved.
    pub environments: Environments,
    /// Their paths are given from our own tree's root.
    pub(super) owners: Vec<Unit>,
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
    index: Option<Index>,
    pub settings: Settings,
    pub environments: Environments,
    pub disk: Disk,
    /// The units of every role, sorted by path.
    pub units: Vec<Unit>,
    /// The owners with [`Role::LooseFile`], which are not reported on.
    loose_files: Vec<Unit>,
    /// Each is there once, however many files name it.
    pub other_trees: Vec<OtherTree>,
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
    /// It fails if a configuration file has a mistake, or if any of the trees has no units. A
    /// checkout that has gone wrong would otherwise make an orphan of every state.
    pub fn load(request: &Request<'_>) -> Result<Self> {
        let working_dir = dunce::canonicalize(request.working_dir)
            .into_diagnostic()
            .wrap_err_with(|| format!("cannot open {}", request.working_dir.display()))?;
        let loader = Loader {
            request,
            working_dir: &working_dir,
        };
        let own = loader.load_own_tree()?;
        let root = own.copy.top.clone();
        // Units beside a file that ours include share its namespace, wherever the repository ends.
        let around_includes = own.discovery.folder_around_includes(&root);
        let mut other_folders = own.settings.other_trees();
        other_folders.extend(around_includes.as_deref());
        let other_folders: Vec<PathBuf> = other_folders.into_iter().map(PathBuf::from).collect();

        let mut tree = Self {
            focus: relative_name(&root, &working_dir),
            submodules: own.copy.submodules().into(),
            unseen: unseen_in(&own.copy, &root, &own.settings),
            repository: own.copy.repository,
            index: own.copy.index,
            disk: own.copy.disk,
            units: own.discovery.units,
            loose_files: own.discovery.loose_files,
            traces: own.discovery.traces,
            settings: own.settings,
            environments: own.environments,
            other_trees: Vec::new(),
            root,
        };
        for folder in &other_folders {
            let blocks = tree.settings.environments_of_other_tree(folder);
            tree.add_other_tree(folder, loader.environments(&blocks))?;
        }
        Ok(tree)
    }

    /// Loads the whole repository around a folder, or only the folder if it has none of its own.
    /// Its configuration files are not read, since they speak for another team.
    fn add_other_tree(&mut self, folder: &Path, environments: Environments) -> Result<()> {
        let top = match Repository::root_around(folder) {
            Some(root) if root != self.root => root,
            _ => folder,
        };
        let copy = WorkingCopy::open(top, &environments.current.environment);
        let discovery = Discovery::of(&copy, &self.root, &environments, &self.settings);
        if discovery.units.is_empty() {
            bail!(
                help = "Check it out, or take it out of other_trees.",
                "the other tree {} has no units",
                folder.display()
            );
        }
        let mut owners = discovery.units;
        owners.extend(discovery.loose_files);
        // The other tree may lie around ours, whose units are already counted.
        owners.retain(|unit| !unit.declared_in.starts_with(&self.root));

        // Two files may name different folders of one repository, each with its own environments.
        if let Some(known) = self.other_trees.iter_mut().find(|known| known.top == top) {
            known.owners.extend(owners);
            return Ok(());
        }
        let unseen = unseen_in(&copy, &self.root, &self.settings);
        self.unseen.extend(unseen);
        self.other_trees.push(OtherTree {
            top: copy.top,
            repository: copy.repository.ok().flatten(),
            environments,
            owners,
        });
        Ok(())
    }

    /// Whether git is known to track every file that the walk has seen, as in a fresh checkout.
    pub fn has_only_tracked_files(&self) -> bool {
        let Some(index) = &self.index else {
            return false;
        };
        let is_tracked = |file: PathBuf| index.tracks(&relative_name(&self.root, &file));
        self.disk.unreadable.is_empty() && self.disk.walked_files().all(is_tracked)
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

    /// Stops counting some loose files as owners. A file that a former unit included or read is a
    /// shared file whose last unit is gone, and nobody runs it by itself.
    pub fn drop_loose_files_among(&mut self, shared_files: &FxHashSet<PathBuf>) {
        self.loose_files
            .retain(|file| !shared_files.contains(&file.declared_in));
    }

    /// Returns every unit that can own a state: ours, our loose files, and those of other trees.
    pub fn owners(&self) -> impl Iterator<Item = &Unit> {
        let outsiders = self.other_trees.iter().flat_map(|other| &other.owners);
        self.units.iter().chain(&self.loose_files).chain(outsiders)
    }

    /// Returns our unit at a path. If several have that path, it returns the first.
    pub fn unit(&self, path: &str) -> Option<&Unit> {
        let index = self.units.partition_point(|unit| unit.path.as_str() < path);
        self.units.get(index).filter(|unit| unit.path == path)
    }

    /// Returns the environments with which one of our units is resolved.
    pub fn environments_of(&self, unit: &Unit) -> &Environments {
        let folder = folder_of(&unit.declared_in);
        self.environments.in_folder(&self.root, folder)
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

/// Finds where our own tree starts, and loads it.
struct Loader<'a> {
    request: &'a Request<'a>,
    /// The request's working directory, as a canonical path.
    working_dir: &'a Path,
}

struct Loaded {
    copy: WorkingCopy,
    settings: Settings,
    environments: Environments,
    discovery: Discovery,
}

impl Loader<'_> {
    fn load_own_tree(&self) -> Result<Loaded> {
        let own = match Repository::root_around(self.working_dir) {
            Some(root) => self.load(root)?,
            None => self.load_up_to_includes()?,
        };
        let mut units = own.discovery.units.iter();
        if units.all(|unit| unit.role == Role::TerraformRoot) {
            return Err(no_units(self.working_dir));
        }
        Ok(own)
    }

    /// With no repository to mark the root, the tree is widened until it holds all that its units
    /// include. Each widening may bring in units that include files from higher still.
    fn load_up_to_includes(&self) -> Result<Loaded> {
        let mut loaded = self.load(self.working_dir)?;
        while let Some(higher) = loaded.discovery.folder_around_includes(&loaded.copy.top) {
            loaded = self.load(&higher)?;
        }
        Ok(loaded)
    }

    /// Reads the configuration files below `root`, and resolves the units there as they say.
    fn load(&self, root: &Path) -> Result<Loaded> {
        let mut copy = WorkingCopy::open(root, self.request.environment);
        let folders = folders_with_settings(&copy);
        let settings = Settings::of_tree(&copy.disk, root, &folders, self.working_dir)?;

        let request = self.request;
        let environments =
            Environments::of_tree(request.environment, request.features, &settings, root);
        let discovery = Discovery::of(&copy, root, &environments, &settings);
        // History resolves sites on the disk again, and must not take these for roots either.
        copy.disk.known_as_ignored.clone_from(&discovery.leftovers);
        Ok(Loaded {
            copy,
            settings,
            environments,
            discovery,
        })
    }

    fn environments(&self, blocks: &[NamedEnvironment]) -> Environments {
        Environments::new(self.request.environment, self.request.features, blocks)
    }
}

fn unseen_in(copy: &WorkingCopy, root: &Path, settings: &Settings) -> Vec<Unseen> {
    copy.unseen_folders()
        .iter()
        .filter(|unseen| !settings.ignores_folder(&unseen.folder))
        .map(|unseen| Unseen::new(root, unseen))
        .collect()
}

fn no_units(folder: &Path) -> Error {
    miette!(
        help = "Run tgorphan in a Terragrunt tree, or name one with --working-dir.",
        "there are no Terragrunt units in {}",
        folder.display()
    )
}
