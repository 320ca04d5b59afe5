//! The live tree: every unit that is on the disk, or that a sparse checkout hides.

use super::discovery::GENERATED_FOLDER;
use super::files::{SKIPPED_FOLDERS, folder_of, relative_name};
use super::module::is_engine_file;
use super::trace::Key;
use super::{CommitFiles, Disk, Files, Resolver, Role, Settings, Site, SiteUnits, Unit, Worlds, terraform_root};
use crate::base::parallel::joined;
use crate::base::{Context, Environment, Failure, Result};
use crate::git::{Objects, Repository};
use path_clean::PathClean;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Request<'a> {
    pub working_dir: &'a Path,
    pub environment: &'a Environment,
    pub features: &'a BTreeMap<String, String>,
}

pub struct Tree {
    pub root: PathBuf,
    /// The working directory, from the root. It narrows only what is shown.
    pub focus: String,
    pub repository: Option<Repository>,
    /// Why a repository that is there could not be used.
    pub git_trouble: Option<String>,
    pub settings: Settings,
    pub worlds: Worlds,
    pub disk: Disk,
    /// Sorted by path.
    pub units: Vec<Unit>,
    /// The units of other trees, which own states but are not ours to report on.
    pub outsiders: Vec<Unit>,
    /// Folders whose units we cannot see, and why.
    pub unseen: Vec<(String, &'static str)>,
    pub submodules: Vec<String>,
    pub traces: Vec<(Site, Vec<Key>)>,
}

/// The units of one folder tree.
#[derive(Default)]
struct Survey {
    units: Vec<Unit>,
    traces: Vec<(Site, Vec<Key>)>,
    included: FxHashSet<PathBuf>,
}

impl Tree {
    pub fn load(request: &Request<'_>) -> Result<Self> {
        let opening = format!("cannot open {}", request.working_dir.display());
        let working_dir = dunce::canonicalize(request.working_dir).context(opening)?;
        let settings = Settings::find(&working_dir)?;
        let worlds = Worlds::new(request.environment, request.features, &settings.environments);
        let git_root = Repository::root_around(&working_dir);
        let root = git_root.unwrap_or(&working_dir).to_path_buf();

        let ask_git = || -> Result<_> {
            let repository = Repository::discover(&root, request.environment)?;
            let extras = repository.as_ref().map(Repository::index_extras).transpose()?;
            Ok((repository, extras.unwrap_or_default()))
        };
        let (git, mut disk) = std::thread::scope(|threads| {
            let git = threads.spawn(ask_git);
            let disk = Disk::walk(&root);
            (joined(git), disk)
        });
        let git_trouble = git.as_ref().err().map(|failure| failure.message.clone());
        let (repository, (hidden, submodules)) = git.unwrap_or_default();
        if let Some(repository) = repository.as_ref().filter(|_| !hidden.is_empty()) {
            let head = CommitFiles::new(&Arc::new(Objects::new(repository)), &root, "HEAD");
            disk.add_hidden(&root, &hidden, Box::new(head));
        }

        let (units, outsiders, unseen, traces) = Default::default();
        let focus = String::new();
        let mut tree = Self {
            root,
            focus,
            repository,
            git_trouble,
            settings,
            worlds,
            disk,
            units,
            outsiders,
            unseen,
            submodules,
            traces,
        };
        let mut survey = tree.survey(&tree.root, &tree.disk);
        let mut others = tree.settings.other_trees.clone();
        // Units beside a file that ours include share its namespace, wherever the repository ends.
        while let Some(higher) = survey.highest_include(&tree.root) {
            if git_root.is_some() {
                others.push(higher);
                break;
            }
            tree.disk = Disk::walk(&higher);
            tree.root = higher;
            survey = tree.survey(&tree.root, &tree.disk);
        }
        for other in others {
            let other = Repository::root_around(&other).filter(|root| !tree.root.starts_with(root)).unwrap_or(&other);
            let disk = Disk::walk(other);
            let outside = |unit: &Unit| !unit.declared_in.starts_with(&tree.root);
            tree.outsiders.extend(tree.survey(other, &disk).units.into_iter().filter(outside).collect::<Vec<_>>());
        }
        tree.focus = relative_name(&tree.root, &working_dir);
        (tree.units, tree.traces) = (survey.units, survey.traces);
        tree.unseen = tree.find_unseen();
        // A checkout that has gone wrong must not make an orphan of every state.
        if tree.units.iter().all(|unit| unit.role == Role::TerraformRoot) {
            return Err(tree.no_units());
        }
        Ok(tree)
    }

    fn find_unseen(&self) -> Vec<(String, &'static str)> {
        let missing = self.submodules.iter().filter(|path| self.disk.list(&self.root.join(path)).is_empty());
        let missing = missing
            .map(|path| (path.clone(), "is a submodule that is not checked out. Run `git submodule update --init`"));
        let unreadable = self
            .disk
            .unreadable
            .iter()
            .map(|folder| (relative_name(&self.root, folder), "is a folder that cannot be read"));
        missing.chain(unreadable).filter(|(path, _)| !self.settings.ignores_unit(&self.root.join(path))).collect()
    }

    fn survey(&self, top: &Path, disk: &Disk) -> Survey {
        // Another checkout of this repository, kept inside it, holds the same units over again.
        let is_worktree = |folder: &Path| {
            disk.read(&folder.join(".git")).is_ok_and(|link| String::from_utf8_lossy(&link).contains("/worktrees/"))
        };
        let nested =
            disk.folders().filter(|(folder, names)| *folder != top && names.clone().any(|name| name == ".git"));
        let worktrees: Vec<&Path> = nested.map(|(folder, _)| folder).filter(|folder| is_worktree(folder)).collect();
        let is_searched = |folder: &Path| {
            let below = folder.strip_prefix(top).unwrap_or(folder);
            !below.iter().any(|name| name == GENERATED_FOLDER || SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped))
                && !worktrees.iter().any(|worktree| folder.starts_with(worktree))
        };

        let (mut sites, mut modules) = (Vec::new(), Vec::new());
        for (folder, names) in disk.folders().filter(|(folder, _)| is_searched(folder)) {
            let before = sites.len();
            sites.extend(names.clone().filter_map(|name| Site::of(folder, name, &self.worlds)));
            if sites[before..].iter().all(|site| site.is_stack) && names.clone().any(is_engine_file) {
                modules.push((folder, names.filter(|name| is_engine_file(name)).collect::<Vec<_>>()));
            }
        }
        let real_sites = sites.len();
        // A unit run through a link gets its address from the way in, so it owns that one too.
        let leads_back = |link: &Path| {
            dunce::canonicalize(link).map_or(true, |target| link.starts_with(&target) || !target.starts_with(top))
        };
        for link in disk.linked_folders.iter().filter(|link| is_searched(link) && !leads_back(link)) {
            sites.extend(Site::below(disk, link, &self.worlds));
        }
        let linked: FxHashSet<PathBuf> = sites[real_sites..].iter().map(|site| site.folder.clone()).collect();
        sites.sort_unstable_by(|a, b| (a.folder.as_os_str(), a.is_stack).cmp(&(b.folder.as_os_str(), b.is_stack)));
        sites.dedup();

        let resolver = Resolver::new(&self.root, disk, &self.worlds);
        let resolved: Vec<SiteUnits> = sites.par_iter().map(|site| resolver.resolve(site)).collect();
        let roots =
            modules.par_iter().filter_map(|(folder, names)| terraform_root::read(disk, &self.root, folder, names));
        let mut survey = Survey { units: roots.collect(), ..Survey::default() };
        let mut sources = FxHashSet::default();
        for (site, found) in sites.into_iter().zip(resolved) {
            survey.units.extend(found.units);
            survey.included.extend(found.included);
            sources.extend(found.stack_sources);
            survey.traces.push((site, found.trace));
        }
        let follows_links =
            self.worlds.current.environment.get("TG_EXPERIMENT").is_some_and(|on| on.contains("symlinks"));
        for unit in survey.units.iter_mut().filter(|unit| unit.role == Role::Unit) {
            let site = folder_of(&unit.declared_in);
            if survey.included.contains(&unit.declared_in) {
                unit.role = Role::Parent;
            } else if !sources.is_empty()
                && site.ancestors().any(|folder| sources.contains(folder))
                && !is_own_source(unit)
            {
                unit.role = Role::StackSource;
            } else if self.ignores(unit) || (!follows_links && linked.contains(site)) {
                unit.role = Role::Ignored;
            }
        }
        // What a stack declares beats the folder that an earlier run generated there.
        survey.units.sort_by(|a, b| {
            (&a.path, a.is_whole_stack, a.stack_values.is_none()).cmp(&(
                &b.path,
                b.is_whole_stack,
                b.stack_values.is_none(),
            ))
        });
        survey.units.dedup_by(|later, first| {
            later.path == first.path && first.stack_values.is_some() && later.stack_values.is_none()
        });
        survey
    }

    pub fn no_units(&self) -> Failure {
        Failure::new(format!("there are no Terragrunt units in {}", self.root.join(&self.focus).clean().display()))
            .help("Run tgorphan in a Terragrunt tree, or name one with --working-dir.")
    }

    pub fn ignores(&self, unit: &Unit) -> bool {
        self.settings.ignores_unit(&self.root.join(&unit.path))
            || self.settings.ignores_unit(folder_of(&unit.declared_in))
    }

    /// Whether a path lies at or below the working directory.
    pub fn is_in_focus(&self, path: &str) -> bool {
        self.focus == "." || path.strip_prefix(&self.focus).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub fn shown_units(&self) -> impl Iterator<Item = &Unit> {
        self.units.iter().filter(|unit| self.is_in_focus(&unit.path))
    }

    pub fn unit(&self, path: &str) -> Option<&Unit> {
        self.units.get(self.units.partition_point(|unit| unit.path.as_str() < path)).filter(|unit| unit.path == path)
    }

    pub fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.root, &self.disk, &self.worlds)
    }
}

/// A stack that copies its own folder is still the live one.
fn is_own_source(unit: &Unit) -> bool {
    unit.stack_values.is_some() && folder_of(&unit.declared_in).starts_with(&unit.source_folder)
}

impl Survey {
    /// The lowest folder that holds the root and every included file, if that is not the root itself.
    fn highest_include(&self, root: &Path) -> Option<PathBuf> {
        let above = self.included.iter().filter(|file| !file.starts_with(root) && file.is_file());
        let common = above.filter_map(|file| root.ancestors().find(|folder| file.starts_with(folder)));
        // A file in some far corner of the machine is no reason to walk all of it.
        common
            .filter(|folder| folder.components().count() > 2)
            .min_by_key(|folder| folder.as_os_str().len())
            .map(PathBuf::from)
    }
}
