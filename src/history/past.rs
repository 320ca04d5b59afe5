//! Evaluates sites at other commits.

use super::readers::Readers;
use crate::base::Result;
use crate::files::{CommitFiles, Disk, Files};
use crate::git::{Change, Objects, Repository};
use crate::terragrunt::{Resolver, Site, SiteUnits, Tree, Unit};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::sync::Arc;

pub struct Past {
    pub repository: Repository,
    pub objects: Arc<Objects>,
    pub uncommitted: Vec<Change>,
    pub readers: Readers,
    ignored: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

impl Past {
    pub fn new(tree: &Tree, repository: &Repository) -> Result<Self> {
        let (uncommitted, readers) = rayon::join(
            || repository.uncommitted_changes(),
            || Readers::of(&tree.traces),
        );
        let (uncommitted, objects) = (uncommitted?, Arc::new(Objects::new(repository)));
        let with_folders = |path: &str| {
            let ends = path
                .match_indices('/')
                .map(|(end, _)| end)
                .chain([path.len()]);
            ends.map(|end| path[..end].to_string()).collect::<Vec<_>>()
        };
        let new: FxHashSet<String> = uncommitted
            .iter()
            .flat_map(|change| with_folders(&change.path))
            .collect();
        let (root, head) = (
            tree.root.clone(),
            CommitFiles::new(&objects, &tree.root, "HEAD"),
        );
        let ignored = Arc::new(move |path: &str| {
            let file = root.join(path);
            !new.contains(path)
                && Disk::default().entry(&file).is_some()
                && head.entry(&file).is_none()
        });
        Ok(Self {
            repository: repository.clone(),
            objects,
            uncommitted,
            readers,
            ignored,
        })
    }

    pub fn files(&self, commit: &str) -> CommitFiles {
        CommitFiles::new(&self.objects, &self.repository.root, commit).with_ignored(&self.ignored)
    }

    /// The units at `to` whose addresses may differ from those at `from`.
    pub fn units_changed(
        &self,
        tree: &Tree,
        changes: &[Change],
        from: &str,
        to: &str,
    ) -> Vec<Unit> {
        let (before, after) = (self.files(from), self.files(to));
        let sites = self.readers.affected(tree, changes, &before, &after);
        resolve(tree, &after, &sites)
            .into_iter()
            .flat_map(|site| site.units)
            .collect()
    }

    /// The units at a commit whose addresses may differ from those on the disk.
    pub fn units_differing_at(&self, tree: &Tree, commit: &str) -> Result<Vec<Unit>> {
        let (head, there) = (self.files("HEAD"), self.files(commit));
        let mut sites = self.readers.affected(
            tree,
            &self.repository.changes_between("HEAD", commit)?,
            &head,
            &there,
        );
        sites.extend(
            self.readers
                .affected(tree, &self.uncommitted, &head, &tree.disk),
        );
        Ok(resolve(tree, &there, &sites)
            .into_iter()
            .flat_map(|site| site.units)
            .collect())
    }
}

pub fn resolve(tree: &Tree, files: &dyn Files, sites: &[Site]) -> Vec<SiteUnits> {
    let resolver = Resolver::new(&tree.root, files, &tree.environments);
    sites
        .par_iter()
        .with_min_len(16)
        .map(|site| resolver.resolve(site))
        .collect()
}
