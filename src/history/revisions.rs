//! Evaluates parts of the tree as they are at other commits.

use super::trace_index::TraceIndex;
use crate::base::Result;
use crate::files::{CommitFiles, Disk, Files, IsIgnored};
use crate::git::{Change, Objects, Repository};
use crate::terragrunt::{Resolver, Site, SiteUnits, Tree, Unit};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// Most commits affect only a few sites, which are not worth handing to other threads.
const MIN_SITES_PER_THREAD: usize = 16;

/// The commits of a tree's repository, with what it takes to evaluate only what they changed.
pub struct Revisions {
    /// The repository, which has at least one commit.
    pub repository: Repository,
    /// How the disk differs from HEAD.
    pub uncommitted: Vec<Change>,
    /// What each site has read, on the disk and at the commits that have been walked.
    pub traces: TraceIndex,
    objects: Arc<Objects>,
    is_ignored: IsIgnored,
}

impl Revisions {
    /// Indexes what the live units have read. Fails if git cannot compare the disk with HEAD.
    pub fn open(tree: &Tree, repository: &Repository) -> Result<Self> {
        let ask_git = || {
            if tree.has_only_tracked_files() {
                repository.changes_to_tracked_files()
            } else {
                repository.uncommitted_changes()
            }
        };
        let (uncommitted, traces) = rayon::join(ask_git, || TraceIndex::new(&tree.traces));
        let uncommitted = uncommitted?;
        let objects = Arc::new(Objects::new(repository));
        let is_ignored = ignored_paths(tree, &objects, &uncommitted);
        Ok(Self {
            repository: repository.clone(),
            uncommitted,
            traces,
            objects,
            is_ignored,
        })
    }

    /// Whether an evaluation has needed a file that this clone does not have.
    pub fn missed_any_file(&self) -> bool {
        self.objects.missed_any()
    }

    /// Returns the files of a commit, together with those on the disk that git ignores.
    pub fn files_at(&self, commit: &str) -> CommitFiles {
        CommitFiles::new(&self.objects, &self.repository.root, commit)
            .with_ignored(&self.is_ignored)
    }

    /// Returns the units at a branch's tip whose addresses the branch may have changed since it
    /// parted from HEAD at `base`.
    ///
    /// Returns none if the branch's changes cannot be listed.
    pub fn units_changed_on_branch(&self, tree: &Tree, base: Option<&str>, tip: &str) -> Vec<Unit> {
        // Without a common ancestor, as in a shallow clone, every difference from HEAD counts.
        let base = base.unwrap_or("HEAD");
        let changes = self.objects.changes_between(base, tip).unwrap_or_default();

        let before = self.files_at(base);
        let after = self.files_at(tip);
        let sites = self.traces.affected_sites(tree, &changes, &before, &after);
        resolve_units(tree, &after, &sites)
    }

    /// Returns the units at a commit whose addresses may differ from those on the disk.
    ///
    /// Fails if git cannot compare the commit with HEAD.
    pub fn units_differing_at(&self, tree: &Tree, commit: &str) -> Result<Vec<Unit>> {
        self.units_differing_or_among(tree, commit, Vec::new())
    }

    /// Does what [`Self::units_differing_at`] does, and adds the units of some more sites.
    pub fn units_differing_or_among(
        &self,
        tree: &Tree,
        commit: &str,
        mut sites: Vec<Site>,
    ) -> Result<Vec<Unit>> {
        let at_head = self.files_at("HEAD");
        let at_commit = self.files_at(commit);
        let committed = self.repository.changes_between("HEAD", commit)?;

        // The commit and the disk can differ only where one of them differs from HEAD.
        let traces = &self.traces;
        sites.extend(traces.affected_sites(tree, &committed, &at_head, &at_commit));
        sites.extend(traces.affected_sites(tree, &self.uncommitted, &at_head, &tree.disk));
        sites.sort();
        sites.dedup();
        Ok(resolve_units(tree, &at_commit, &sites))
    }

    /// Returns the units at a commit whose own files differ from HEAD's, whatever their addresses.
    ///
    /// Returns none if git cannot compare the two.
    pub fn units_edited_at(&self, tree: &Tree, commit: &str) -> Vec<Unit> {
        let changes = self.repository.changes_between("HEAD", commit);
        let mut sites = Vec::new();
        for change in changes.unwrap_or_default() {
            match Site::at(&tree.root, &change.path, &tree.environments) {
                // The engine's files may be those of a unit in the same folder.
                Some(site) if site.is_terraform_root() => sites.push(Site::of_unit(site.folder)),
                site => sites.extend(site),
            }
        }
        sites.sort();
        sites.dedup();
        resolve_units(tree, &self.files_at(commit), &sites)
    }
}

/// Evaluates each site against one version of the files. The results are in the sites' order.
pub fn resolve_sites(tree: &Tree, files: &dyn Files, sites: &[Site]) -> Vec<SiteUnits> {
    let resolver = Resolver::new(&tree.root, files, &tree.environments);
    sites
        .par_iter()
        .with_min_len(MIN_SITES_PER_THREAD)
        .map(|site| resolver.resolve(site))
        .collect()
}

/// Returns the units that some sites declare in one version of the files.
pub fn resolve_units(tree: &Tree, files: &dyn Files, sites: &[Site]) -> Vec<Unit> {
    let resolved = resolve_sites(tree, files, sites);
    resolved.into_iter().flat_map(|site| site.units).collect()
}

/// Returns a test for the paths that git ignores, which does not run git for each one.
///
/// A path is ignored if it is on the disk, is not in HEAD, and is no uncommitted change either.
fn ignored_paths(tree: &Tree, objects: &Arc<Objects>, uncommitted: &[Change]) -> IsIgnored {
    let changed: FxHashSet<String> = uncommitted
        .iter()
        .flat_map(|change| path_and_its_folders(&change.path))
        .map(String::from)
        .collect();
    let root = tree.root.clone();
    let at_head = CommitFiles::new(objects, &root, "HEAD");

    Arc::new(move |path: &str| {
        let file = root.join(path);
        !changed.contains(path)
            && Disk::default().entry(&file).is_some()
            && at_head.entry(&file).is_none()
    })
}

/// Returns `a`, `a/b` and `a/b/c` for `a/b/c`.
fn path_and_its_folders(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.chain([path])
}
