//! Walks from the disk back to the first commit, and records each unit that lost its path or its
//! address on the way.
//!
//! The walk goes backwards, but "before" and "after" keep their usual meaning: before a commit is
//! its first parent. So when the walk meets a rename, it already knows what became of the new path.

use super::former::Former;
use super::landings::Landings;
use super::renames::{self, Pairing, Side};
use super::revisions::{Revisions, resolve_sites, resolve_units};
use crate::backend::{Address, Pattern};
use crate::files::Files;
use crate::git::{Change, ChangeKind, Commit};
use crate::terragrunt::{Role, Site, Tree, Unit};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;

/// What a walk has found.
pub struct Walked {
    /// The former units, with the most recently removed first.
    pub formers: Vec<Former>,
    /// Whether git could list the changes of every commit that the clone has.
    pub saw_every_commit: bool,
}

/// Finds the former units of a tree, and adds what they read to the index of traces.
pub fn find_former_units(tree: &Tree, revisions: &mut Revisions) -> Walked {
    let repository = revisions.repository.clone();
    let uncommitted = revisions.uncommitted.clone();
    let head = repository.head.as_deref().unwrap_or_default();
    let mut walk = Walk::new(tree, revisions);

    walk.step_back(&Step {
        parent: head,
        commit: None,
        landed: None,
        changes: &uncommitted,
    });

    let mut landings = Landings::starting_at(head);
    let listed = repository.log(|commit, changes| {
        let landed = landings.visit(&commit);
        if let Some(parent) = commit.parents.first() {
            walk.step_back(&Step {
                parent,
                commit: Some(&commit),
                landed: Some(landed),
                changes: &changes,
            });
        }
    });
    Walked {
        formers: walk.finish(),
        saw_every_commit: listed.is_ok(),
    }
}

/// One step back, from a commit to its first parent or from the disk to HEAD.
struct Step<'a> {
    /// The ID of the commit that the step arrives at.
    parent: &'a str,
    /// The commit that made the changes, or `None` if they are not committed.
    commit: Option<&'a Commit>,
    /// When that commit reached this branch.
    landed: Option<Timestamp>,
    changes: &'a [Change],
}

/// A unit's path with all that it owns. Two versions of a unit are the same to us if these agree.
#[derive(PartialEq, Eq, Hash)]
struct Claim {
    path: String,
    addresses: Vec<Address>,
    in_other_environments: Vec<Pattern>,
}

impl Claim {
    fn of(unit: &Unit) -> Self {
        Self {
            path: unit.path.clone(),
            addresses: unit.addresses().cloned().collect(),
            in_other_environments: unit.owns_in_other_environments.clone(),
        }
    }
}

struct Walk<'a> {
    tree: &'a Tree,
    revisions: &'a mut Revisions,
    formers: Vec<Former>,
    /// The place in `formers` of each claim. A claim that went twice is recorded only once.
    recorded: FxHashMap<Claim, usize>,
    /// For each path that is renamed after the commit that the walk has reached, the path of the
    /// live unit at the end of its renames.
    renamed_to_live: FxHashMap<String, String>,
    /// The files that some unit included, at any commit.
    included: FxHashSet<PathBuf>,
    /// The folders that some stack copied its units from, at any commit.
    stack_sources: FxHashSet<PathBuf>,
}

impl<'a> Walk<'a> {
    fn new(tree: &'a Tree, revisions: &'a mut Revisions) -> Self {
        Self {
            tree,
            revisions,
            formers: Vec::new(),
            recorded: FxHashMap::default(),
            renamed_to_live: FxHashMap::default(),
            included: FxHashSet::default(),
            stack_sources: FxHashSet::default(),
        }
    }

    /// Records the units whose paths or addresses one step's changes took away.
    fn step_back(&mut self, step: &Step<'_>) {
        let tree = self.tree;
        let before = self.revisions.files_at(step.parent);
        let after: &dyn Files = match step.commit {
            Some(commit) => &self.revisions.files_at(&commit.id),
            None => &tree.disk,
        };
        let traces = &self.revisions.traces;
        let sites = traces.affected_sites(tree, step.changes, &before, after);
        if sites.is_empty() {
            return;
        }

        let old_units = self.resolve_and_index(&before, &sites);
        if !self.may_have_lost_a_unit(step, &sites, &old_units) {
            return;
        }
        let new_units = resolve_units(tree, after, &sites);
        let old = Side::new(&before, &old_units);
        let new = Side::new(after, &new_units);
        let pairings = renames::pair(&old, &new, &tree.environments);
        self.follow_renames(&pairings);

        let new_by_path: FxHashMap<&str, &Unit> = new_units
            .iter()
            .map(|unit| (unit.path.as_str(), unit))
            .collect();
        for unit in old_units {
            if unit.is_whole_stack || self.is_still_live(&unit) {
                continue;
            }
            let outlasts_step = new_by_path
                .get(unit.path.as_str())
                .is_some_and(|new_unit| Claim::of(new_unit) == Claim::of(&unit));
            if outlasts_step {
                continue;
            }
            let lookalikes = match pairings.get(&unit.path) {
                Some(Pairing::Deleted { lookalikes }) => lookalikes.clone(),
                Some(Pairing::Renamed { .. }) | None => Vec::new(),
            };
            self.record(unit, lookalikes, step);
        }
    }

    /// Evaluates sites at an older commit, and notes what they read there.
    ///
    /// A site may have read other files then, and the commits before must be checked for those.
    fn resolve_and_index(&mut self, files: &dyn Files, sites: &[Site]) -> Vec<Unit> {
        let mut units = Vec::new();
        for (site, resolved) in sites.iter().zip(resolve_sites(self.tree, files, sites)) {
            self.revisions.traces.add(site, &resolved.trace);
            self.included.extend(resolved.included);
            self.stack_sources.extend(resolved.stack_sources);
            units.extend(resolved.units);
        }
        units
    }

    /// Whether the newer side of a step must be evaluated too. For most commits it need not be.
    fn may_have_lost_a_unit(&self, step: &Step<'_>, sites: &[Site], old_units: &[Unit]) -> bool {
        let deletes_a_file = step
            .changes
            .iter()
            .any(|change| change.kind == ChangeKind::Deleted);
        // A mere edit can drop a unit from a stack file.
        let may_remove_a_path = deletes_a_file || sites.iter().any(|site| site.is_stack());

        // A unit that is still live is no former unit. But if its path went here and came back
        // later, it can be a link in a chain of renames.
        old_units
            .iter()
            .filter(|unit| !unit.is_whole_stack)
            .any(|unit| may_remove_a_path || !self.is_still_live(unit))
    }

    /// Whether a live unit has the same path and owns the same states.
    fn is_still_live(&self, unit: &Unit) -> bool {
        let live = self.tree.unit(&unit.path);
        live.is_some_and(|live| Claim::of(live) == Claim::of(unit))
    }

    /// Extends the chains of renames backwards by one step.
    fn follow_renames(&mut self, pairings: &FxHashMap<String, Pairing>) {
        // A new path is never one that the same step removes, so the order does not matter.
        for (old_path, pairing) in pairings {
            let live_path = match pairing {
                Pairing::Renamed { to } => self.end_of_renames(to),
                Pairing::Deleted { .. } => None,
            };
            if let Some(live_path) = live_path {
                self.renamed_to_live.insert(old_path.clone(), live_path);
            } else {
                // Any later rename of this path was of another unit, which took its place.
                self.renamed_to_live.remove(old_path);
            }
        }
    }

    /// Returns the path of the live unit that the unit at `path` goes on to become.
    fn end_of_renames(&self, path: &str) -> Option<String> {
        let renamed = self.renamed_to_live.get(path).cloned();
        renamed.or_else(|| self.live_unit_at(path))
    }

    /// Returns `path` if a live Terragrunt unit is there.
    fn live_unit_at(&self, path: &str) -> Option<String> {
        let live = self.tree.unit(path)?;
        (live.role != Role::TerraformRoot).then(|| live.path.clone())
    }

    fn record(&mut self, unit: Unit, lookalikes: Vec<String>, step: &Step<'_>) {
        let successor = self
            .live_unit_at(&unit.path)
            .or_else(|| self.end_of_renames(&unit.path));
        let claim = Claim::of(&unit);
        if let Some(&place) = self.recorded.get(&claim) {
            credit_merged_commit(&mut self.formers[place], successor, step);
            return;
        }

        self.recorded.insert(claim, self.formers.len());
        self.formers.push(Former {
            unit,
            last_commit: step.parent.into(),
            removal: step.commit.cloned(),
            landed: step.landed,
            successor,
            lookalikes,
        });
    }

    /// Returns the former units, each with its role.
    fn finish(mut self) -> Vec<Former> {
        let mut formers = std::mem::take(&mut self.formers);
        for former in &mut formers {
            former.unit.role = self.role_of(&former.unit);
        }
        formers
    }

    /// Returns a former unit's role, which its own site cannot tell: a file is a parent or a
    /// stack's source because of what other sites do with it, at any commit.
    fn role_of(&self, unit: &Unit) -> Role {
        let live_role = self.tree.unit(&unit.path).map(|live| live.role);
        let was_included = self.included.contains(&unit.declared_in);
        let was_copied_by_a_stack = unit
            .declared_in
            .ancestors()
            .any(|folder| self.stack_sources.contains(folder));

        if was_included || live_role == Some(Role::Parent) {
            Role::Parent
        } else if was_copied_by_a_stack || live_role == Some(Role::StackSource) {
            Role::StackSource
        } else if unit.is_ignored_by(&self.tree.settings, &self.tree.root) {
            Role::Ignored
        } else {
            unit.role
        }
    }
}

/// Moves the credit for a removal from a merge to the commit that the merge brought in.
///
/// The walk meets such a removal twice, and first at the merge. The commit on the merged branch
/// has the author and the subject that explain it, and may show a rename that the merge blurs.
fn credit_merged_commit(former: &mut Former, successor: Option<String>, step: &Step<'_>) {
    let was_seen_at_merge = former.removal.as_ref().is_some_and(Commit::is_merge);
    let landed_with_that_merge = former.landed == step.landed;
    if !(was_seen_at_merge && landed_with_that_merge) {
        return;
    }
    former.removal = step.commit.cloned();
    if former.successor.is_none() {
        former.successor = successor;
    }
}
