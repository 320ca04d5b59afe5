//! Everyone who is known to own a state: in this tree, in the other trees, and on other branches.

use super::unread::{Cause, Unread};
use crate::backend::{Location, Pattern, StateGroup};
use crate::hcl::{self, Kind};
use crate::history::{BranchUnit, Branches, Tie};
use crate::scan::Scan;
use crate::terragrunt::{Role, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

/// The known owners.
pub struct Owners<'a> {
    scan: &'a Scan,
    on_branches: Vec<BranchUnit>,
}

impl<'a> Owners<'a> {
    /// Reads the other branches. The rest is in the scan.
    pub fn of(scan: &'a Scan, unread: &mut Unread) -> Self {
        let branches = Branches::list(&scan.tree, &scan.history, None);
        let mut on_branches = branches.units().unwrap_or_else(|_| {
            unread.add(Cause::Branches, "the units of the deployed branches");
            Vec::new()
        });
        let tree = &scan.tree;
        // A branch gives no roles, so a parent or a template is told by the one at its path here.
        on_branches.retain(|BranchUnit { unit, .. }| {
            let may_be_deployed = tree.unit(&unit.path).is_none_or(Unit::may_be_deployed);
            may_be_deployed && !unit.is_ignored_by(&tree.settings, &tree.root)
        });
        Self { scan, on_branches }
    }

    /// Returns the units and plain roots of every tree and of every deployed branch.
    pub fn deployed(&self) -> impl Iterator<Item = &Unit> {
        let on_branches = self.on_branches.iter();
        let on_deployed_branches = on_branches.filter(|each| each.tie == Tie::Deployed);
        let in_trees = self.scan.tree.owners();
        in_trees
            .chain(on_deployed_branches.map(|each| &each.unit))
            .filter(|unit| unit.may_be_deployed())
    }

    /// Returns those that someone may have applied, though nothing says so: loose files, ignored
    /// units, and the units of branches that are not deployed.
    pub fn perhaps_deployed(&self) -> impl Iterator<Item = &Unit> {
        let on_branches = self.on_branches.iter();
        let proposed = on_branches.filter(|each| each.tie != Tie::Deployed);
        let in_trees = self.scan.tree.owners();
        in_trees
            .filter(|unit| matches!(unit.role, Role::LooseFile | Role::Ignored))
            .chain(proposed.map(|each| &each.unit))
    }

    /// Adds the live units of whose states we do not even know the bucket.
    pub fn add_those_in_unknown_buckets(&self, unread: &mut Unread) {
        let scan = self.scan;
        let formers = scan.history.formers.iter().map(|former| &former.unit);
        let once_resolved: FxHashSet<&str> = formers
            .filter(|former| former.address().is_some())
            .map(|former| former.path.as_str())
            .collect();

        let in_named_buckets = groups_in_named_buckets(scan);

        for unit in scan.tree.owners().filter(|unit| unit.may_be_deployed()) {
            // The scan lists the bucket that a broken unit last resolved to.
            let is_accounted_for = || {
                let is_broken = unit.problem().is_some_and(|it| it.kind != Kind::Unknown);
                (is_broken && once_resolved.contains(unit.path.as_str()))
                    || was_never_applied(scan, unit)
                    || might_own_any(unit, &in_named_buckets)
            };
            if in_unknown_buckets(scan, unit).next().is_some() && !is_accounted_for() {
                unread.add(Cause::UnknownBucket, &unit.path);
            }
        }
    }
}

/// Returns what an unresolved unit might own in buckets whose names have holes.
fn in_unknown_buckets<'u>(scan: &Scan, unit: &'u Unit) -> impl Iterator<Item = &'u Pattern> {
    // A unit with no backend of its own is only guessed to have one in its remote module.
    let has_backend = !matches!(unit.location, Location::NoBackend);
    unit.might_own.iter().filter(move |pattern| {
        let is_ignored = scan.tree.settings.ignores_bucket(&pattern.address().bucket);
        has_backend && pattern.known_bucket().is_none() && !is_ignored
    })
}

/// Whether Terragrunt fails on one of our units wherever it runs. A variable or a file that is
/// missing here may well be there in the pipeline.
fn was_never_applied(scan: &Scan, unit: &Unit) -> bool {
    let fails_everywhere = unit.problem().is_some_and(|problem| {
        let is_in_the_text = matches!(problem.cause, hcl::Cause::Other | hcl::Cause::Syntax);
        problem.kind != Kind::Unknown && is_in_the_text
    });
    let history_would_know = scan.tree.unit(&unit.path).is_some() && scan.history.notes.is_empty();
    fails_everywhere && history_would_know
}

/// Returns the groups that the `buckets` setting has led the scan to, by their keys.
fn groups_in_named_buckets(scan: &Scan) -> FxHashMap<String, StateGroup> {
    let named = &scan.tree.settings.buckets;
    let addresses = scan.listing.addresses();
    addresses
        .filter(|address| named.contains(&address.bucket))
        .flat_map(|address| scan.listing.readings(address))
        .map(|state| (state.group.key.clone(), state.group))
        .collect()
}

fn might_own_any(unit: &Unit, groups: &FxHashMap<String, StateGroup>) -> bool {
    unit.might_own.iter().any(|pattern| {
        if pattern.has_open_key() {
            groups.values().any(|group| pattern.fits(group))
        } else {
            groups.get(pattern.key()).is_some_and(|it| pattern.fits(it))
        }
    })
}
