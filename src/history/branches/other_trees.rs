//! The trunks of the other trees. A checkout of someone else's repository is often behind.

use super::roles::default_trunk;
use super::tie::{BranchUnit, Tie};
use crate::base::paths::relative_name;
use crate::config::Settings;
use crate::files::CommitFiles;
use crate::git::Objects;
use crate::terragrunt::{OtherTree, Resolver, Site, Tree, Unit};
use rayon::prelude::*;
use std::sync::Arc;

/// Returns the units on each other tree's trunk, unless that is what is checked out there.
pub fn units_on_their_trunks(tree: &Tree) -> Vec<BranchUnit> {
    let trees = tree.other_trees.iter();
    trees
        .filter_map(|other| units_on_trunk(tree, other))
        .flatten()
        .collect()
}

fn units_on_trunk(tree: &Tree, other: &OtherTree) -> Option<Vec<BranchUnit>> {
    let repository = other.repository.as_ref()?;
    let list = repository.branches().ok()?;
    let trunk = default_trunk(repository, &list, &Settings::default())?;
    let mut changes = repository.changes_between("HEAD", &trunk.tip).ok()?;
    changes.extend(repository.uncommitted_changes().ok()?);
    if changes.is_empty() {
        return None;
    }

    let objects = Arc::new(Objects::new(repository));
    let files = CommitFiles::new(&objects, &other.top, &trunk.tip);
    let mut sites = Site::below(&files, &other.top, &other.environments);
    // Plain roots are not among those, so the changed files must lead to them.
    let changed = changes.iter().map(|change| &change.path);
    sites.extend(changed.filter_map(|path| Site::at(&other.top, path, &other.environments)));
    sites.sort();
    sites.dedup();

    let resolver = Resolver::new(&tree.root, &files, &other.environments);
    let units: Vec<Unit> = sites
        .par_iter()
        .flat_map_iter(|site| resolver.resolve(site).units)
        .collect();
    let branch = format!(
        "{} of {}",
        trunk.shown_name(),
        relative_name(&tree.root, &other.top)
    );
    let on_trunk = |unit: Unit| BranchUnit {
        branch: branch.clone(),
        unit,
        tie: Tie::Deployed,
    };
    Some(units.into_iter().map(on_trunk).collect())
}
