//! The parents of every commit on any branch, so that many branches can be asked about without a
//! run of git for each.

use super::repository::Repository;
use crate::base::Result;
use rustc_hash::{FxHashMap, FxHashSet};

/// The commits behind the branches, told apart by whether HEAD has them too.
pub struct Ancestry<'a> {
    repository: &'a Repository,
    /// The parents of each commit that HEAD lacks.
    unmerged: FxHashMap<String, Vec<String>>,
}

impl<'a> Ancestry<'a> {
    /// Reads the commits. Fails if git does.
    pub fn read(repository: &'a Repository) -> Result<Self> {
        // `--not HEAD` would stop sooner, but it goes by dates, which may be out of order.
        let everything = [
            "rev-list",
            "--parents",
            "--branches",
            "--remotes",
            "HEAD",
            "--",
        ];
        let listing = repository.query(&everything)?;
        let mut parents = FxHashMap::<&str, Vec<&str>>::default();
        for line in listing.lines() {
            let mut ids = line.split(' ');
            parents.extend(ids.next().map(|commit| (commit, ids.collect())));
        }

        let mut behind_head = Vec::from_iter(repository.head.as_deref());
        while let Some(commit) = behind_head.pop() {
            behind_head.extend(parents.remove(commit).unwrap_or_default());
        }
        let owned = |ids: Vec<&str>| ids.into_iter().map(String::from).collect();
        let unmerged = parents.into_iter();
        Ok(Self {
            repository,
            unmerged: unmerged.map(|(id, its)| (id.into(), owned(its))).collect(),
        })
    }

    /// Returns the best common ancestor of HEAD and a branch's tip, or `None` if this clone has none.
    pub fn merge_base(&self, tip: &str) -> Option<String> {
        match self.meeting_points(tip)[..] {
            [] => None,
            [only] => Some(only.into()),
            // The branch has merged this one at some time, and git knows which point is best.
            _ => self.repository.merge_base("HEAD", tip),
        }
    }

    /// Returns each commit of HEAD's that the ways back from a tip reach first.
    fn meeting_points<'s>(&'s self, tip: &'s str) -> Vec<&'s str> {
        let mut points = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![tip];
        while let Some(commit) = pending.pop() {
            if !seen.insert(commit) {
                continue;
            }
            match self.unmerged.get(commit) {
                Some(parents) => pending.extend(parents.iter().map(String::as_str)),
                None => points.push(commit),
            }
        }
        points
    }
}
