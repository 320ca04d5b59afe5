//! Walks from the disk back to the first commit, and records each unit that lost its path or its address.

use super::Former;
use super::past::{self, Past};
use super::renames::{self, Pairing};
use crate::backend::{Address, Pattern};
use crate::base::Result;
use crate::files::Files;
use crate::git::{Change, Commit};
use crate::terragrunt::{Role, Tree, Unit};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;

/// A unit's path with all that it claims.
type Claim = (String, Vec<Address>, Vec<Pattern>);

fn claim(unit: &Unit) -> Claim {
    (
        unit.path.clone(),
        unit.addresses().cloned().collect(),
        unit.owns_in_other_environments.clone(),
    )
}

struct Walk<'a> {
    tree: &'a Tree,
    past: &'a mut Past,
    formers: Vec<Former>,
    recorded: FxHashMap<Claim, usize>,
    /// The live unit that the unit at a path went on to become, as of the commit that the walk has reached.
    fate: FxHashMap<String, Option<String>>,
    included: FxHashSet<PathBuf>,
    stack_sources: FxHashSet<PathBuf>,
}

/// One step back in time.
struct Step<'a> {
    parent: &'a str,
    /// `None` for the step from the disk to HEAD.
    commit: Option<&'a Commit>,
    landed: Option<Timestamp>,
    changes: &'a [Change],
}

/// Also says whether the whole history could be walked.
pub fn former_units(tree: &Tree, past: &mut Past) -> (Vec<Former>, Result<()>) {
    let (repository, uncommitted) = (past.repository.clone(), past.uncommitted.clone());
    let head = repository.head.clone().unwrap_or_default();
    let mut walk = Walk {
        tree,
        past,
        formers: Vec::new(),
        recorded: FxHashMap::default(),
        fate: FxHashMap::default(),
        included: FxHashSet::default(),
        stack_sources: FxHashSet::default(),
    };
    walk.step(&Step {
        parent: &head,
        commit: None,
        landed: None,
        changes: &uncommitted,
    });

    let (mut next_on_branch, mut landings) = (head, FxHashMap::<String, Timestamp>::default());
    let walked = repository.log(|commit, changes| {
        let mut landed = landings.remove(&commit.id).unwrap_or(commit.time);
        let Some(parent) = commit.parents.first() else {
            return;
        };
        if commit.id == next_on_branch {
            (landed, next_on_branch) = (commit.time, parent.clone());
        }
        for parent in &commit.parents {
            landings
                .entry(parent.clone())
                .and_modify(|time| *time = landed.min(*time))
                .or_insert(landed);
        }
        walk.step(&Step {
            parent,
            commit: Some(&commit),
            landed: Some(landed),
            changes: &changes,
        });
    });
    (walk.finish(), walked)
}

impl Walk<'_> {
    fn step(&mut self, step: &Step<'_>) {
        let tree = self.tree;
        let (before, committed) = (
            self.past.files(step.parent),
            step.commit.map(|commit| self.past.files(&commit.id)),
        );
        let after: &dyn Files = committed.as_ref().map_or(&tree.disk, |files| files);
        let sites = self
            .past
            .readers
            .affected(tree, step.changes, &before, after);
        if sites.is_empty() {
            return;
        }
        let mut old = Vec::new();
        for (site, found) in sites.iter().zip(past::resolve(tree, &before, &sites)) {
            self.past.readers.add(site, &found.trace);
            self.included.extend(found.included);
            self.stack_sources.extend(found.stack_sources);
            old.extend(found.units.into_iter().filter(|unit| !unit.is_whole_stack));
        }
        // A unit that is just as it is now matters only as a link in a chain of renames.
        let is_as_now = |unit: &Unit| {
            tree.unit(&unit.path)
                .is_some_and(|live| claim(live) == claim(unit))
        };
        let may_remove = step.changes.iter().any(|change| change.is_deletion)
            || sites.iter().any(|site| site.is_stack);
        if old.is_empty() || (!may_remove && old.iter().all(is_as_now)) {
            return;
        }

        let new: Vec<Unit> = past::resolve(tree, after, &sites)
            .into_iter()
            .flat_map(|site| site.units)
            .collect();
        let remaining: FxHashMap<&str, &Unit> =
            new.iter().map(|unit| (unit.path.as_str(), unit)).collect();
        let removed: Vec<&Unit> = old
            .iter()
            .filter(|unit| !remaining.contains_key(unit.path.as_str()))
            .collect();
        let pairings = self.pair(&removed, &new, &sites, &before, after);
        let fates: Vec<_> = pairings
            .iter()
            .map(|(path, pairing)| {
                (
                    path.clone(),
                    pairing.renamed_to.as_ref().and_then(|to| self.fate_of(to)),
                )
            })
            .collect();
        self.fate.extend(fates);

        for unit in old {
            if !is_as_now(&unit)
                && remaining
                    .get(unit.path.as_str())
                    .is_none_or(|next| claim(next) != claim(&unit))
            {
                let lookalikes = pairings
                    .get(&unit.path)
                    .map(|pairing| pairing.lookalikes.clone())
                    .unwrap_or_default();
                self.record(unit, lookalikes, step);
            }
        }
    }

    fn pair(
        &self,
        removed: &[&Unit],
        new: &[Unit],
        sites: &[crate::terragrunt::Site],
        before: &dyn Files,
        after: &dyn Files,
    ) -> FxHashMap<String, Pairing> {
        let mut added: Vec<&Unit> = new
            .iter()
            .filter(|unit| !removed.is_empty() && !unit.is_whole_stack)
            .collect();
        if !added.is_empty() {
            let existing = past::resolve(self.tree, before, sites)
                .into_iter()
                .flat_map(|site| site.units);
            let existing: FxHashSet<String> = existing.map(|unit| unit.path).collect();
            added.retain(|unit| !existing.contains(&unit.path));
        }
        renames::pair(removed, before, &added, after, &self.tree.environments)
    }

    fn fate_of(&self, path: &str) -> Option<String> {
        self.fate
            .get(path)
            .cloned()
            .flatten()
            .or_else(|| self.live_at(path))
    }

    fn live_at(&self, path: &str) -> Option<String> {
        self.tree
            .unit(path)
            .filter(|live| live.role != Role::TerraformRoot)
            .map(|live| live.path.clone())
    }

    fn record(&mut self, unit: Unit, lookalikes: Vec<String>, step: &Step<'_>) {
        let successor = self
            .live_at(&unit.path)
            .or_else(|| self.fate_of(&unit.path));
        let Some(&known) = self.recorded.get(&claim(&unit)) else {
            self.recorded.insert(claim(&unit), self.formers.len());
            let (last_commit, removal, landed) =
                (step.parent.into(), step.commit.cloned(), step.landed);
            return self.formers.push(Former {
                unit,
                last_commit,
                removal,
                landed,
                successor,
                lookalikes,
            });
        };
        // A merge only brought the removal in. The commit on the merged branch made it, and may show a rename.
        let former = &mut self.formers[known];
        if former.landed == step.landed
            && former
                .removal
                .as_ref()
                .is_some_and(|commit| commit.parents.len() > 1)
        {
            former.removal = step.commit.cloned();
            former.successor = former.successor.take().or(successor);
        }
    }

    fn finish(mut self) -> Vec<Former> {
        for Former { unit, .. } in &mut self.formers {
            let live_role = self.tree.unit(&unit.path).map(|live| live.role);
            if self.included.contains(&unit.declared_in) || live_role == Some(Role::Parent) {
                unit.role = Role::Parent;
            } else if live_role == Some(Role::StackSource)
                || unit
                    .declared_in
                    .ancestors()
                    .any(|folder| self.stack_sources.contains(folder))
            {
                unit.role = Role::StackSource;
            } else if unit.is_ignored_by(&self.tree.settings, &self.tree.root) {
                unit.role = Role::Ignored;
            }
        }
        self.formers
    }
}
