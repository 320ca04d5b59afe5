//! The units that own states on other branches.

use super::other_trees;
use super::reused::ReusedAddresses;
use super::roles::is_deployed;
use super::tie::{BranchUnit, Tie};
use super::trunk::{self, Trunk, TrunkState};
use crate::backend::StateGroup;
use crate::base::Result;
use crate::git::{Ancestry, Branch, BranchList, Commit};
use crate::history::outsiders::{Outsider, OutsidersBranch};
use crate::history::read::History;
use crate::history::revisions::Revisions;
use crate::terragrunt::{Tree, Unit};
use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::{LazyLock, OnceLock};

/// The branches of a tree's repository. Reading them is slow, so a scan does it only if needed.
pub struct Branches<'a> {
    tree: &'a Tree,
    history: &'a History,
    /// `None` if there is no repository, or if git could not list its branches.
    list: Option<BranchList>,
    trunk: Option<Branch>,
    /// The deployed branches besides the trunk.
    deployed: OnceLock<Vec<Branch>>,
}

impl<'a> Branches<'a> {
    /// Lists the branches and chooses the trunk. `base` is the value of `--base`.
    pub fn list(tree: &'a Tree, history: &'a History, base: Option<&str>) -> Self {
        let revisions = history.revisions();
        let list = revisions.and_then(|revisions| revisions.repository.branches().ok());
        let trunk = revisions
            .zip(list.as_ref())
            .and_then(|(revisions, list)| trunk::choose(tree, revisions, list, base).cloned());
        Self {
            tree,
            history,
            list,
            trunk,
            deployed: OnceLock::new(),
        }
    }

    /// Reads what the trunk says of this checkout's removals.
    pub fn trunk(&self) -> Trunk {
        let Some(revisions) = self.history.revisions() else {
            return Trunk::Absent;
        };
        match (&self.trunk, &self.list) {
            (Some(branch), _) => {
                TrunkState::read(self.tree, revisions, branch).map_or(Trunk::Unknown, Trunk::Known)
            }
            (None, Some(list)) if list.remotes.is_empty() => Trunk::Absent,
            (None, _) => Trunk::Unknown,
        }
    }

    /// Whether this checkout or the trunk sets `require_merged` for a unit's folder.
    pub fn requires_merged(&self, unit_folder: &Path) -> bool {
        let is_required_on_trunk = || {
            let settings = trunk::settings_on(
                self.tree,
                self.history.revisions()?,
                self.trunk.as_ref()?,
                unit_folder,
            );
            Some(settings.requires_merged(Some(unit_folder)))
        };
        self.tree.settings.requires_merged(Some(unit_folder))
            || is_required_on_trunk() == Some(true)
    }

    /// Returns a deployed branch besides the trunk that has a commit, by the name that git shows.
    pub fn deployed_with(&self, commit: &str) -> Option<String> {
        let revisions = self.history.revisions()?;
        let has_commit = |branch: &&Branch| revisions.repository.contains(&branch.tip, commit);
        let mut deployed = self.deployed().iter();
        deployed.find(has_commit).map(Branch::shown_name)
    }

    /// Returns the names in `branches` that no branch of this clone has.
    pub fn missing(&self) -> Vec<String> {
        let Some(list) = &self.list else {
            return Vec::new();
        };
        let is_missing = |name: &&str| list.branches.iter().all(|branch| branch.name != *name);
        let named = self.tree.settings.named_branches();
        named.filter(is_missing).map(String::from).collect()
    }

    /// Returns the main remote, if this clone fetches only some of its branches and the settings
    /// do not say which of them are deployed.
    pub fn partly_fetched_remote(&self) -> Option<&str> {
        let repository = &self.history.revisions()?.repository;
        let remote = self.list.as_ref()?.remotes.first()?;
        let is_in_doubt =
            !self.tree.settings.names_branches() && repository.fetches_only_some_branches(remote);
        is_in_doubt.then_some(remote)
    }

    /// Returns the units that have a claim from another branch, or from another tree's trunk.
    ///
    /// It fails if a deployed branch cannot be read, since that may own anything.
    pub fn units(&self) -> Result<Vec<BranchUnit>> {
        let mut units = other_trees::units_on_their_trunks(self.tree);
        let (Some(revisions), Some(list)) = (self.history.revisions(), &self.list) else {
            return Ok(units);
        };
        let reused = LazyLock::new(|| ReusedAddresses::new(self.tree, &self.history.formers));
        for branch in self.deployed() {
            let mut on_branch =
                revisions.units_differing_or_among(self.tree, &branch.tip, reused.sites())?;
            on_branch.retain(|unit| !reused.is_newcomer(unit, &revisions.repository, &branch.tip));
            for unit in on_branch {
                units.push(BranchUnit {
                    branch: branch.shown_name(),
                    unit,
                    tie: Tie::Deployed,
                });
            }
        }

        let mut unread_tips = revisions.repository.tips_not_in("HEAD")?;
        for branch in self.deployed() {
            unread_tips.remove(&branch.tip);
        }
        // Branches often share a tip, which is then read only once.
        let others: Vec<&Branch> = list
            .branches
            .iter()
            .filter(|each| unread_tips.remove(&each.tip))
            .collect();
        if others.is_empty() {
            return Ok(units);
        }
        let removals = self.removals();
        let ancestry = Ancestry::read(&revisions.repository)?;
        units.par_extend(others.par_iter().flat_map_iter(|branch| {
            let mut changed = self.units_changed_on(revisions, &ancestry, branch, &removals);
            // Merging such a unit brings back nothing that this checkout lacks.
            changed.retain(|it| !reused.looks_like_newcomer(&it.unit));
            changed
        }));
        Ok(units)
    }

    /// Returns the units of other trees and other branches that may be heirs. `claims` is what
    /// [`Self::units`] gave.
    pub fn outsiders(&self, claims: &[BranchUnit]) -> Vec<Outsider> {
        let tree = self.tree;
        let is_in_other_tree = |unit: &&Unit| !unit.declared_in.starts_with(&tree.root);
        let in_other_trees = tree.owners().filter(is_in_other_tree).cloned();
        let mut outsiders: Vec<Outsider> = in_other_trees
            .map(|unit| Outsider { unit, branch: None })
            .collect();
        let removals = self.removals();
        for branch in self.list.iter().flat_map(|list| &list.branches) {
            outsiders.extend(self.outsiders_on(branch, claims, &removals));
        }
        outsiders.retain(|it| it.unit.may_be_deployed() && !it.unit.is_whole_stack);
        outsiders
    }

    fn outsiders_on(
        &self,
        branch: &Branch,
        claims: &[BranchUnit],
        removals: &FxHashMap<&StateGroup, Option<&Commit>>,
    ) -> Vec<Outsider> {
        let branch = OutsidersBranch {
            name: branch.shown_name(),
            tip: branch.tip.clone(),
            is_deployed: self.deployed().iter().any(|it| it.name == branch.name),
        };
        let claimants = claims.iter().filter(|claim| claim.branch == branch.name);
        let mut units: Vec<Unit> = claimants.map(|claim| claim.unit.clone()).collect();
        if !branch.is_deployed {
            // A branch that was squashed and left behind adds what this checkout has, or has had.
            let was_removed =
                |unit: &Unit| unit.states().any(|it| removals.contains_key(&it.group));
            units.retain(|unit| self.tree.unit(&unit.path).is_none() && !was_removed(unit));
        } else if let Some(revisions) = self.history.revisions() {
            units.extend(revisions.units_edited_at(self.tree, &branch.tip));
            units.sort_by(|one, other| one.path.cmp(&other.path));
            units.dedup_by(|one, other| one.path == other.path);
        }
        let on_branch = |unit: Unit| Outsider {
            unit,
            branch: Some(branch.clone()),
        };
        units.into_iter().map(on_branch).collect()
    }

    /// Returns the deployed branches besides the trunk.
    fn deployed(&self) -> &[Branch] {
        self.deployed
            .get_or_init(|| match (self.history.revisions(), &self.list) {
                (Some(revisions), Some(list)) => self.find_deployed(revisions, list),
                _ => Vec::new(),
            })
    }

    /// A pull request cannot loosen `branches`, so what the trunk says of it holds too.
    fn find_deployed(&self, revisions: &Revisions, list: &BranchList) -> Vec<Branch> {
        let tree = self.tree;
        let trunk = self.trunk.as_ref();
        let working_dir = path_clean::clean(tree.root.join(&tree.focus));
        let on_trunk = trunk.map(|trunk| trunk::settings_on(tree, revisions, trunk, &working_dir));
        let trunk_tip = trunk.map_or("HEAD", |trunk| &trunk.tip);
        let now = Timestamp::now();

        let mut deployed = Vec::new();
        for branch in list.branches.iter().filter(|branch| !self.is_trunk(branch)) {
            let has_own_work = || !revisions.repository.contains(trunk_tip, &branch.tip);
            let mut settings = std::iter::once(&tree.settings).chain(&on_trunk);
            if settings.any(|settings| is_deployed(branch, settings, now, has_own_work)) {
                deployed.push(branch.clone());
            }
        }
        deployed
    }

    fn is_trunk(&self, branch: &Branch) -> bool {
        self.trunk
            .as_ref()
            .is_some_and(|trunk| trunk.name == branch.name)
    }

    /// Returns the latest commit that took each group away from a unit.
    fn removals(&self) -> FxHashMap<&'a StateGroup, Option<&'a Commit>> {
        let mut removals = FxHashMap::default();
        for former in &self.history.formers {
            for state in former.unit.states() {
                removals
                    .entry(&state.group)
                    .or_insert(former.removal.as_ref());
            }
        }
        removals
    }

    fn units_changed_on(
        &self,
        revisions: &Revisions,
        ancestry: &Ancestry<'_>,
        branch: &Branch,
        removals: &FxHashMap<&StateGroup, Option<&Commit>>,
    ) -> Vec<BranchUnit> {
        // What the trunk has brought back is the business of the `unmerged` guard.
        let has_trunks_tip = self
            .trunk
            .as_ref()
            .is_some_and(|trunk| trunk.tip == branch.tip);
        let with_tie = |unit: Unit| {
            let is_brought_back = !has_trunks_tip
                && unit
                    .states()
                    .filter_map(|state| *removals.get(&state.group)?)
                    .any(|removal| revisions.repository.contains(&branch.tip, &removal.id));
            BranchUnit {
                branch: branch.shown_name(),
                unit,
                tie: if is_brought_back {
                    Tie::BroughtBack
                } else {
                    Tie::Added
                },
            }
        };
        let base = ancestry.merge_base(&branch.tip);
        let units = revisions.units_changed_on_branch(self.tree, base.as_deref(), &branch.tip);
        units.into_iter().map(with_tie).collect()
    }
}
