//! Finds the references of every live unit, in each environment that is listed for it.

use super::blocks::References;
use super::modules::ModuleReader;
use super::scope::Root;
use super::variables::Given;
use crate::backend::{DEFAULT_WORKSPACE, StateRef};
use crate::base::paths::{folder_of, relative_name};

use crate::hcl::limits::Budget;
use crate::terragrunt::environments::{Environments, Variables};
use crate::terragrunt::evaluation::{Choices, Configuration, Leftovers, Observed, VariableMode};
use crate::terragrunt::file_cache::FileCache;
use crate::terragrunt::locate::locate;
use crate::terragrunt::site::{STACK_FILE, Site, SiteKind};
use crate::terragrunt::stack::{self, Member};
use crate::terragrunt::tree::Tree;
use crate::terragrunt::tree_view::TreeView;
use crate::terragrunt::unit::{ChosenWorkspace, Role, Unit};
use crate::terragrunt::workspace::chosen_workspace;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::Path;

/// This many sites share a cache of files. With one for the whole tree, every module's text would
/// be in memory at once.
const SITES_PER_CACHE: usize = 64;

/// The references of one unit in one environment.
pub struct UnitReferences {
    /// The unit's path from the tree's root.
    pub unit: String,
    /// The states that it applies to there, if they are known. Only a plain root has several.
    pub states: Vec<StateRef>,
    pub references: References,
}

/// Says whether a unit's references are worth keeping. It is called on many threads.
type Filter<'a> = &'a (dyn Fn(&UnitReferences) -> bool + Sync);

/// Returns the references of the units and plain roots in our tree and in the others, where they
/// are wanted. The rest are dropped as they are found, to save memory.
pub fn references_in(tree: &Tree, is_wanted: Filter<'_>) -> Vec<UnitReferences> {
    let mut found = references_of(tree, &tree.environments, &tree.units, is_wanted);
    for other in &tree.other_trees {
        found.extend(references_of(
            tree,
            &other.environments,
            &other.owners,
            is_wanted,
        ));
    }
    found
}

fn references_of(
    tree: &Tree,
    environments: &Environments,
    units: &[Unit],
    is_wanted: Filter<'_>,
) -> Vec<UnitReferences> {
    let (root, files) = (&tree.root, &tree.disk);
    let deployed = units.iter().filter(|unit| unit.may_be_deployed());
    let sites: BTreeMap<Site, &Unit> = deployed.map(|unit| (site_of(unit), unit)).collect();
    let sites = Vec::from_iter(sites);
    let in_sites = |sites: &[(Site, &Unit)]| {
        let file_cache = FileCache::default();
        let mut found = Vec::new();
        for (site, unit) in sites {
            let view = TreeView {
                root,
                files,
                environments: environments.in_folder(root, &site.folder),
                file_cache: &file_cache,
                leftovers: Leftovers::Ignore,
            };
            if site.is_terraform_root() {
                found.extend(of_plain_root(&view, unit));
            } else {
                found.extend(of_site(&view, site));
            }
        }
        found
    };
    let chunks = sites.par_chunks(SITES_PER_CACHE);
    chunks.flat_map_iter(in_sites).filter(is_wanted).collect()
}

fn site_of(unit: &Unit) -> Site {
    let kind = if unit.role == Role::TerraformRoot {
        SiteKind::TerraformRoot
    } else if unit.declared_in.ends_with(STACK_FILE) {
        SiteKind::Stack
    } else {
        SiteKind::Unit
    };
    Site {
        folder: folder_of(&unit.declared_in).into(),
        kind,
    }
}

fn of_plain_root(view: &TreeView<'_>, unit: &Unit) -> Option<UnitReferences> {
    let folder = &unit.source_folder;
    let module = ModuleReader::new(view.files, view.file_cache).read_folder(folder)?;
    let environment = &view.environments.current.environment;
    let mut references = References::default();
    for given in Given::to_plain_root(view.files, folder, environment) {
        let root = Root {
            files: view.files,
            folder,
            workspace: DEFAULT_WORKSPACE,
            budget: Budget::default(),
        };
        references.add_root(&root, &module, given);
    }
    Some(UnitReferences {
        unit: unit.path.clone(),
        states: unit.states().cloned().collect(),
        references,
    })
}

fn of_site(view: &TreeView<'_>, site: &Site) -> Vec<UnitReferences> {
    let mut found = Vec::new();
    let mut read_with = |variables: &Variables| {
        let surroundings = view.surroundings(variables, VariableMode::AsSet);
        stack::expand(surroundings, site, &mut |member, site_record| {
            found.extend(of_member(view.root, &member, site_record));
        })
    };
    let expanded = read_with(&view.environments.current);
    // `TF_VAR_` variables reach a module without Terragrunt's reading them.
    let sets_engine_variables = || {
        let mut listed = view.environments.listed_variables.iter();
        listed.any(|name| name.starts_with("TF_VAR_"))
    };
    if !expanded.observed.variables.is_empty() || sets_engine_variables() {
        for (_, variables) in &view.environments.named {
            read_with(variables);
        }
    }
    found
}

fn of_member(
    tree_root: &Path,
    member: &Member<'_>,
    site_record: &mut Observed,
) -> Option<UnitReferences> {
    let run = member.start(Choices::LeaveUnknown).ok()?;
    let unit = Configuration::of(&run);
    let surroundings = member.surroundings;
    let Some(module) =
        ModuleReader::new(surroundings.files, surroundings.file_cache).read_unit(unit)
    else {
        site_record.absorb(&mut run.take_observed());
        return None;
    };

    let workspace = match chosen_workspace(unit) {
        ChosenWorkspace::Named(name) => name,
        ChosenWorkspace::NotChosen | ChosenWorkspace::Unknown => DEFAULT_WORKSPACE.into(),
    };
    let root = Root {
        files: surroundings.files,
        folder: &module.folder,
        workspace: &workspace,
        budget: Budget::default(),
    };
    let mut references = References::default();
    references.add_root(&root, &module, Given::to_unit(unit));
    site_record.absorb(&mut run.take_observed());

    let location = locate(tree_root, member, Choices::LeaveUnknown, site_record).location;
    let state = location.state().map(|state| state.in_workspace(&workspace));
    Some(UnitReferences {
        unit: relative_name(tree_root, member.folder),
        states: Vec::from_iter(state),
        references,
    })
}
