//! Looks for heirs among the units of other branches and other trees.

use super::accounts::are_in_different_accounts;
use super::census::{Census, Rarity};
use super::declarations::Estate;
use super::former::Former;
use super::heirs::{Heir, Likeness};
use super::profile::{Profile, Profiler};
use super::revisions::Revisions;
use super::similarity::{Comparison, Naming};
use super::timeline::Whereabouts;
use crate::files::Files;
use crate::terragrunt::{Tree, Unit};
use std::cell::LazyCell;

/// A unit that this checkout's history has not seen as it is.
pub struct Outsider {
    pub unit: Unit,
    /// The branch that has it, or `None` for a unit of another tree.
    pub branch: Option<OutsidersBranch>,
}

/// The branch on which an outsider lies.
#[derive(Clone)]
pub struct OutsidersBranch {
    /// Its name as git shows it.
    pub name: String,
    /// The ID of its newest commit.
    pub tip: String,
    pub is_deployed: bool,
}

/// The outsiders with their indexes. All the positions are those of `outsiders`.
pub struct OutsiderSearch<'a> {
    tree: &'a Tree,
    revisions: &'a Revisions,
    outsiders: &'a [Outsider],
    profiles: Vec<Profile>,
    marks: Census,
    names: Census,
}

impl<'a> OutsiderSearch<'a> {
    /// Reads and indexes the outsiders.
    pub fn new(tree: &'a Tree, revisions: &'a Revisions, outsiders: &'a [Outsider]) -> Self {
        let mut profiles = Vec::new();
        for together in outsiders.chunk_by(|one, other| one.tip() == other.tip()) {
            let units: Vec<&Unit> = together.iter().map(|it| &it.unit).collect();
            let read = |profiler: &Profiler<'_>| profiler.profiles(&units);
            profiles.extend(together[0].with_profiler(tree, revisions, read));
        }
        Self {
            tree,
            revisions,
            outsiders,
            marks: Census::of(profiles.iter().map(Profile::marks)),
            names: Census::of(profiles.iter().map(|it| it.resource_names.iter().copied())),
            profiles,
        }
    }

    /// Returns the outsiders that are a former unit under another path, or declare its resources.
    pub fn heirs_of(
        &self,
        former: &Former,
        estate: &Estate<'_>,
        is_waiting: &dyn Fn(&Unit) -> bool,
    ) -> Vec<Heir> {
        let mut found = estate.namesakes_in(&self.names);
        if former.successor.is_none() {
            found.extend(self.marks.search(estate.former.marks(), |_| true));
        }
        found.sort_unstable();
        found.dedup();
        let heirs = found.into_iter();
        heirs
            .filter_map(|position| self.as_heir(position, former, estate, is_waiting))
            .collect()
    }

    fn as_heir(
        &self,
        position: usize,
        former: &Former,
        estate: &Estate<'_>,
        is_waiting: &dyn Fn(&Unit) -> bool,
    ) -> Option<Heir> {
        let (tree, revisions) = (self.tree, self.revisions);
        let outsider = &self.outsiders[position];
        let profile = &self.profiles[position];
        let old_files = revisions.files_at(&former.last_commit);
        let old_profiler = Profiler::new(tree, &old_files);
        let beside_it = LazyCell::new(|| {
            outsider.branch.as_ref()?;
            let unit = Whereabouts::of(tree, &outsider.unit).resolve(tree, &old_files)?;
            Some(old_profiler.profile(&unit))
        });

        let declared = estate.declared_by(profile, is_waiting(&outsider.unit), |name| {
            let earlier = beside_it.as_ref();
            earlier.is_some_and(|it| it.resource_names.contains(&name))
        });
        outsider.with_profiler(tree, revisions, |profiler| {
            let is_same_unit = former.successor.is_none()
                && is_same_unit(estate.former, profile, profiler.files)
                && beside_it.is_none();
            let is_heir = (is_same_unit || !declared.is_empty())
                && outsider.may_outlive(former, revisions)
                && !are_in_different_accounts(
                    (&former.unit, &old_profiler),
                    (&outsider.unit, profiler),
                );
            let why = if is_same_unit {
                Likeness::Resembles
            } else {
                Likeness::Namesake
            };
            is_heir.then(|| Heir {
                declared,
                outsider: Some(position),
                ..Heir::new(outsider.name(), why)
            })
        })
    }
}

/// Nothing ties an outsider to the removal, so a name that differs at all makes it another unit.
fn is_same_unit(former: &Profile, outsider: &Profile, files: &dyn Files) -> bool {
    let comparison = Comparison::of(former, outsider, files, &Rarity(&[]));
    let has_own_sign = comparison.naming == Naming::Kept || comparison.has_same_folder_name();
    has_own_sign && comparison.naming <= Naming::Kept && comparison.is_rename()
}

impl Outsider {
    /// Returns its path, which on a branch is spelled as git does: `production:live/db`.
    fn name(&self) -> String {
        match &self.branch {
            Some(branch) => format!("{}:{}", branch.name, self.unit.path),
            None => self.unit.path.clone(),
        }
    }

    fn tip(&self) -> Option<&str> {
        self.branch.as_ref().map(|branch| branch.tip.as_str())
    }

    /// A branch that is not deployed may merely be behind. It counts once it has had the removal.
    fn may_outlive(&self, former: &Former, revisions: &Revisions) -> bool {
        let Some(branch) = self.branch.as_ref().filter(|it| !it.is_deployed) else {
            return true;
        };
        let removal = former.removal.as_ref();
        removal.is_some_and(|commit| revisions.repository.contains(&branch.tip, &commit.id))
    }

    fn with_profiler<T>(
        &self,
        tree: &Tree,
        revisions: &Revisions,
        work: impl FnOnce(&Profiler<'_>) -> T,
    ) -> T {
        let files: &dyn Files = match self.tip() {
            Some(tip) => &revisions.files_at(tip),
            None => &tree.disk,
        };
        work(&Profiler::new(tree, files))
    }
}
