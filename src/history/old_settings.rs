//! Reads the `.tgorphan.hcl` files of earlier commits, where today's would misjudge a unit.

use super::former::Former;
use super::revisions::Revisions;
use super::timeline::Whereabouts;
use crate::base::paths::folder_of;
use crate::config::{DroppedSettings, Removal, SETTINGS_FILE, Settings, folders_with_file};
use crate::files::Files;
use crate::git::Change;
use crate::terragrunt::{Environments, Resolver, Site, Tree, Unit};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Gives each former unit the settings that went with it. One that has lost its `environment`
/// blocks is evaluated again with them.
pub fn add_dropped_settings(tree: &Tree, revisions: &Revisions, formers: &mut [Former]) {
    let mut by_nearest_file = FxHashMap::default();
    let mut by_site = FxHashMap::default();
    for former in formers {
        let before = revisions.files_at(&former.last_commit);
        let folder = tree.root.join(&former.unit.path);
        let Some(nearest) = folders_with_file(&before, &tree.root, &folder).pop() else {
            continue;
        };
        let compare = || {
            let after: &dyn Files = match &former.landed_in {
                Some(commit) => &revisions.files_at(commit),
                None => &tree.disk,
            };
            let removal = Removal {
                root: &tree.root,
                before: &before,
                after,
            };
            Arc::new(DroppedSettings::of(nearest, removal, &tree.settings))
        };
        let change = (former.last_commit.clone(), former.landed_in.clone());
        let known = by_nearest_file.entry((change, nearest.to_path_buf()));
        former.dropped_settings = known.or_insert_with(compare).clone();
        if !former.dropped_settings.has_environments() {
            continue;
        }

        let site = Whereabouts::of(tree, &former.unit).site;
        let known = by_site.entry((former.last_commit.clone(), site));
        let units = known.or_insert_with_key(|(_, site)| {
            let current = &tree.environments.current;
            let blocks = former.environment_blocks(tree);
            let environments = Environments::new(&current.environment, &current.features, &blocks);
            let resolver = Resolver::new(&tree.root, &before, &environments);
            resolver.resolve(site).units
        });
        if let Some(unit) = units.iter().find(|it| it.path == former.unit.path) {
            let role = former.unit.role;
            former.unit = Unit {
                role,
                ..unit.clone()
            };
        }
    }
}

/// Returns the units at a commit that an `environment` block covered which has since been dropped
/// or changed. They are evaluated with that commit's blocks.
///
/// `changes` hold all that differs between the commit and the disk, and `differing` are the
/// commit's units whose addresses those may affect. A mistake in the commit's files must not stop
/// the change that mends it, so it gives no units.
pub fn units_under_old_blocks<'a>(
    tree: &Tree,
    files: &dyn Files,
    changes: impl Iterator<Item = &'a Change>,
    differing: &[Unit],
) -> Vec<Unit> {
    let paths = changes.map(|change| tree.root.join(&change.path));
    let changed: Vec<PathBuf> = paths.filter(|it| it.ends_with(SETTINGS_FILE)).collect();
    if changed.is_empty() {
        return Vec::new();
    }
    let mut changed_folders: Vec<&Path> = changed.iter().map(|it| folder_of(it)).collect();
    let folders: Vec<&Path> = (tree.settings.folders().chain(changed_folders.clone())).collect();
    let Ok(old) = Settings::of_old_tree(files, &tree.root, &folders) else {
        return Vec::new();
    };
    changed_folders.retain(|folder| {
        let todays = tree.settings.environments_in(folder);
        let blocks = old.environments_in(folder);
        blocks.iter().any(|block| !todays.contains(block))
    });

    let live_sites = tree.traces.iter().map(|(site, _)| site.clone());
    let old_sites = differing.iter().map(|it| Whereabouts::of(tree, it).site);
    let is_covered = |site: &Site| changed_folders.iter().any(|it| site.folder.starts_with(it));
    let sites: BTreeSet<Site> = live_sites.chain(old_sites).filter(is_covered).collect();

    let current = &tree.environments.current;
    let environments =
        Environments::of_tree(&current.environment, &current.features, &old, &tree.root);
    let resolver = Resolver::new(&tree.root, files, &environments);
    let resolved = sites.iter().map(|site| resolver.resolve(site));
    resolved.flat_map(|site| site.units).collect()
}
