//! Finds and resolves every unit of one working copy, and gives each its role.

use super::module::is_engine_file;
use super::site::GENERATED_FOLDER;
use super::trace::Key;
use super::working_copy::WorkingCopy;
use super::{
    Environments, ModuleTree, Resolver, Role, Site, SiteUnits, UNIT_FILE, Unit, might_own,
    terraform_root,
};
use crate::backend::Location;
use crate::base::paths::{folder_of, relative_name};
use crate::config::Settings;
use crate::files::Files;
use crate::files::SKIPPED_FOLDERS;
use crate::hcl::Gap;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Terragrunt leaves this in each folder that it generates for a stack.
const STACK_MANIFEST: &str = ".terragrunt-stack-manifest";

#[derive(Default)]
pub struct Discovery {
    /// Sorted by path.
    pub units: Vec<Unit>,
    pub traces: Vec<(Site, Vec<Key>)>,
    included: FxHashSet<PathBuf>,
    stack_sources: FxHashSet<PathBuf>,
}

#[derive(Default)]
struct Discovered<'a> {
    sites: Vec<Site>,
    /// The folders of those that are reached through a link.
    linked: FxHashSet<PathBuf>,
    /// Folders with the engine's files and no unit.
    modules: Vec<(&'a Path, Vec<&'a str>)>,
}

impl Discovery {
    /// Paths are given from `root`.
    pub fn of(
        copy: &WorkingCopy,
        root: &Path,
        environments: &Environments,
        settings: &Settings,
    ) -> Self {
        let Discovered {
            sites,
            linked,
            modules,
        } = discover(copy, environments);
        let resolver = Resolver::new(root, &copy.disk, environments);
        let resolved: Vec<SiteUnits> = sites
            .par_iter()
            .map(|site| resolver.resolve(site))
            .collect();
        let roots = modules
            .par_iter()
            .filter_map(|(folder, names)| terraform_root::read(&copy.disk, root, folder, names));
        let mut discover = Self {
            units: roots
                .filter(|root| !is_leftover_backend(copy, root))
                .collect(),
            ..Self::default()
        };
        for (site, found) in sites.into_iter().zip(resolved) {
            if found.units.is_empty() && !site.is_stack {
                discover.units.push(dangling(root, &site));
            }
            discover.units.extend(found.units);
            discover.included.extend(found.included);
            discover.stack_sources.extend(found.stack_sources);
            discover.traces.push((site, found.trace));
        }

        let follows_links = environments
            .current
            .environment
            .get("TG_EXPERIMENT")
            .is_some_and(|on| on.contains("symlinks"));
        for unit in discover
            .units
            .iter_mut()
            .filter(|unit| unit.role == Role::Unit)
        {
            let (site, sources) = (folder_of(&unit.declared_in), &discover.stack_sources);
            // A stack that copies its own folder is still the live one.
            let is_own_source =
                unit.stack_values.is_some() && site.starts_with(&unit.source_folder);
            if discover.included.contains(&unit.declared_in) {
                unit.role = Role::Parent;
            } else if !sources.is_empty()
                && site.ancestors().any(|folder| sources.contains(folder))
                && !is_own_source
            {
                unit.role = Role::StackSource;
            } else if unit.is_ignored_by(settings, root)
                || (!follows_links && linked.contains(site))
            {
                unit.role = Role::Ignored;
            }
        }
        // What a stack declares beats the folder that an earlier run generated there.
        let rank = |unit: &Unit| (unit.is_whole_stack, unit.stack_values.is_none());
        discover
            .units
            .sort_by(|a, b| a.path.cmp(&b.path).then(rank(a).cmp(&rank(b))));
        discover.units.dedup_by(|later, first| {
            later.path == first.path && first.stack_values.is_some() && later.stack_values.is_none()
        });
        discover
    }

    /// The lowest folder that holds the root and every included file, if that is not the root itself.
    pub fn highest_include(&self, root: &Path) -> Option<PathBuf> {
        let above = self
            .included
            .iter()
            .filter(|file| !file.starts_with(root) && file.is_file());
        let common =
            above.filter_map(|file| root.ancestors().find(|folder| file.starts_with(folder)));
        // A file in some far corner of the machine is no reason to walk all of it.
        common
            .filter(|folder| folder.parent().is_some())
            .min_by_key(|folder| folder.as_os_str().len())
            .map(PathBuf::from)
    }
}

fn discover<'a>(copy: &'a WorkingCopy, environments: &Environments) -> Discovered<'a> {
    let WorkingCopy { top, disk, .. } = copy;
    let holding = |marker: &'static str| {
        disk.folders().filter(move |(folder, names)| {
            folder != top && names.clone().any(|name| name == marker)
        })
    };
    // Another checkout of this repository, kept inside it, holds the same units over again.
    let is_worktree = |folder: &&Path| {
        let link = disk.read(&folder.join(".git")).unwrap_or_default();
        String::from_utf8_lossy(&link).trim_end().rsplit('/').nth(1) == Some("worktrees")
    };
    let worktrees = holding(".git")
        .map(|(folder, _)| folder)
        .filter(is_worktree);
    // A stack says what is in the folders that it generates, unless someone has since committed one as their own.
    let generated = holding(STACK_MANIFEST)
        .map(|(folder, _)| folder)
        .filter(|folder| copy.is_untracked(&folder.join(UNIT_FILE)));
    let passed_over: FxHashSet<&Path> = worktrees.chain(generated).collect();
    let is_searched = |folder: &Path| {
        let mut names = folder.strip_prefix(top).unwrap_or(folder).iter();
        !names.any(|name| {
            name == GENERATED_FOLDER || SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped)
        }) && (passed_over.is_empty()
            || !folder.ancestors().any(|above| passed_over.contains(above)))
    };

    let mut found = Discovered::default();
    for (folder, names) in disk.folders().filter(|(folder, _)| is_searched(folder)) {
        let sites: Vec<Site> = names
            .clone()
            .filter_map(|name| Site::of(folder, name, environments))
            .collect();
        if sites.iter().all(|site| site.is_stack) && names.clone().any(is_engine_file) {
            found
                .modules
                .push((folder, names.filter(|name| is_engine_file(name)).collect()));
        }
        found.sites.extend(sites);
    }
    // A unit run through a link gets its address from the way in, so it owns that one too.
    let stays_inside = |link: &Path| {
        dunce::canonicalize(link)
            .is_ok_and(|target| target.starts_with(top) && !link.starts_with(&target))
    };
    for link in disk
        .linked_folders
        .iter()
        .filter(|link| is_searched(link) && stays_inside(link))
    {
        let sites = Site::below(disk, link, environments);
        found
            .linked
            .extend(sites.iter().map(|site| site.folder.clone()));
        found.sites.extend(sites);
    }
    found.sites.sort_unstable_by(|a, b| {
        (a.folder.as_os_str(), a.is_stack).cmp(&(b.folder.as_os_str(), b.is_stack))
    });
    found.sites.dedup();
    found
}

/// A unit whose file is a link that leads nowhere.
fn dangling(root: &Path, site: &Site) -> Unit {
    let location = Location::Unresolved(
        Gap::broken("its Terragrunt file is not a file that can be read")
            .problem()
            .clone(),
        None,
    );
    let unit = Unit::new(
        relative_name(root, &site.folder),
        site.folder.join(UNIT_FILE),
        site.folder.clone(),
        location,
    );
    Unit {
        might_own: might_own::by_name(None, &site.folder),
        blind: true,
        ..unit
    }
}

/// A backend that Terragrunt generated with no signature, and that `git rm` left behind with nothing to manage.
fn is_leftover_backend(copy: &WorkingCopy, root: &Unit) -> bool {
    let manages_nothing = || {
        let module = ModuleTree::read(&copy.disk, &root.source_folder, &BTreeMap::new());
        module.missing.is_none()
            && ["resource", "module", "data", "output"]
                .iter()
                .all(|kind| module.blocks(kind).next().is_none())
    };
    let is_ignored = || matches!(&copy.repository, Ok(Some(repository)) if repository.ignores(&root.declared_in));
    copy.is_untracked(&root.declared_in) && manages_nothing() && is_ignored()
}
