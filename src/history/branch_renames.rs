//! What another branch has made of one of this checkout's units.

use super::census::LazyLiveUnits;
use super::edits::Edits;
use super::read::History;
use super::renames::{self, Version};
use super::revisions::resolve_units;
use crate::terragrunt::{Tree, Unit};

impl History {
    /// Returns a live unit as a branch has it, if the branch has renamed it or has changed its
    /// address since the two parted. `branch` is a name that git knows.
    ///
    /// It is also `None` if the unit had another address when they parted, or if git cannot tell.
    pub fn successor_on(&self, tree: &Tree, branch: &str, unit: &Unit) -> Option<Unit> {
        let revisions = self.revisions()?;
        let repository = &revisions.repository;
        let tip = repository.resolve(branch)?;
        let base = repository.merge_base("HEAD", &tip)?;
        let edits = Edits {
            tree,
            changes: &repository.changes_between(&base, &tip).ok()?,
            before: &revisions.files_at(&base),
            after: &revisions.files_at(&tip),
        };
        let traces = &revisions.traces;
        let mut sites = traces.affected_sites(tree, edits.changes, edits.before, edits.after);
        sites.extend(edits.edited_sites());
        sites.sort();
        sites.dedup();

        let old_units = resolve_units(tree, edits.before, &sites);
        let is_ours = |old: &Unit| old.path == unit.path && old.state() == unit.state();
        if !old_units.iter().any(is_ours) {
            return None;
        }
        let new_units = resolve_units(tree, edits.after, &sites);
        let old = Version {
            files: edits.before,
            units: &edits.differing(&old_units, &new_units),
        };
        let new = Version {
            files: edits.after,
            units: &edits.differing(&new_units, &old_units),
        };
        let pairings = renames::pair(tree, &LazyLiveUnits::default(), old, new);
        let path = match pairings.get(&unit.path) {
            Some(pairing) => pairing.target()?,
            None => &unit.path,
        };
        let successor = new_units.iter().find(|new| new.path == *path)?;
        (successor.state() != unit.state()).then(|| successor.clone())
    }
}
