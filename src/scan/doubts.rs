//! The reasons to think that an orphan is still in use. Each function here is one guard, which
//! turns the advice to `review` and refuses the command that would have been advised.

use super::doubt::{Doubt, DoubtKind};
use super::evidence::Evidence;
use super::inventory::Inventory;
use super::merge::Merge;
use super::namespace::Placement;
use super::status::Status;
use crate::base::text::{printable, some_of};
use crate::history::Former;
use crate::terragrunt::{Role, Unit};
use jiff::{SignedDuration, Timestamp};

/// Pipelines that were already running may still write this long after a removal.
const GRACE: SignedDuration = SignedDuration::from_hours(24);
/// People often apply a unit for some days before they commit it.
const LONGEST_WAIT_FOR_COMMIT: SignedDuration = SignedDuration::from_hours(7 * 24);

/// What the doubts about one orphan need to know of the tree and of the other orphans.
pub struct Doubter<'i, 'a> {
    inventory: &'i Inventory<'a>,
    /// The deployed units of whose prefix nothing is known.
    blind_units: Vec<&'a Unit>,
    /// The units that changed their address, while someone still writes the old one.
    rekeyed_in_use: Vec<(&'i Evidence, &'a Former)>,
}

impl<'i, 'a> Doubter<'i, 'a> {
    /// `all` is the evidence on every finding of the scan.
    pub fn new(inventory: &'i Inventory<'a>, all: &'i [Evidence]) -> Self {
        let owners = inventory.owners.iter().copied();
        let mut rekeyed_in_use = Vec::new();
        for evidence in all {
            let status = &evidence.status;
            if let Some(former) = status.former()
                && status.successor() == status.unit()
                && in_use(evidence).is_some()
            {
                rekeyed_in_use.push((evidence, inventory.former(former)));
            }
        }
        Self {
            inventory,
            blind_units: owners
                .filter(|unit| unit.role == Role::Unit && unit.blind)
                .collect(),
            rekeyed_in_use,
        }
    }

    /// Returns the doubts that an orphan is one at all, and is this tree's to change.
    pub fn doubts_on_ownership(&self, orphan: &Evidence) -> Vec<Doubt> {
        let doubts = [
            self.unresolved(orphan),
            self.no_history(orphan),
            in_use(orphan),
            unmerged(orphan).or_else(|| missing_branches(orphan)),
        ];
        doubts.into_iter().flatten().collect()
    }

    /// Doubts any orphan while some unit's address could be anything, or a folder is out of sight.
    fn unresolved(&self, orphan: &Evidence) -> Option<Doubt> {
        let bucket = &orphan.state.group.bucket;
        let may_use_bucket =
            |unit: &&&Unit| unit.might_own.iter().any(|each| each.fits_bucket(bucket));
        let units = self
            .blind_units
            .iter()
            .filter(may_use_bucket)
            .map(|unit| &unit.path);
        let folders = self.inventory.unseen.iter().map(|folder| &folder.path);
        let paths = some_of(units.chain(folders), 3);
        if paths.is_empty() {
            return None;
        }
        Some(Doubt::new(
            DoubtKind::Unresolved,
            format!("Nothing is known of the address of {paths}, which might be this one."),
            "`tgorphan plan` says how to resolve it. If it is never deployed, add it to \
             ignore_units.",
        ))
    }

    /// Doubts an orphan that history does not tie to this tree, or ties to it only loosely.
    fn no_history(&self, orphan: &Evidence) -> Option<Doubt> {
        let remedy = "Make sure that no other repository writes it.";
        if orphan.status == Status::Unclaimed {
            let reason = format!(
                "No known unit ever had {}, so its owner, protections and providers are unknown.",
                orphan.state
            );
            return Some(match self.inventory.limits_of_history {
                [] => Doubt::new(DoubtKind::NoHistory, reason, remedy),
                limits => Doubt::new(DoubtKind::NoHistory, reason, limits.join(" ")),
            });
        }
        let former = self.inventory.former(orphan.status.former()?);
        if former.dropped_settings.ignored(&orphan.state) {
            let reason = format!(
                "ignore_states named {} until {} went, so it may be someone else's.",
                orphan.state,
                printable(&former.unit.path)
            );
            let remedy = "If it is, name it in ignore_states again.";
            return Some(Doubt::new(DoubtKind::NoHistory, reason, remedy));
        }
        let reason = fits_only_through_variable(orphan, former)
            .or_else(|| is_older_than_its_unit(orphan, former))
            .or_else(|| self.lies_among_states_in_use(orphan, former))?;
        Some(Doubt::new(DoubtKind::NoHistory, reason, remedy))
    }

    /// A repository that began as a copy of another has the original's addresses in its history.
    /// The sign is that some of the states which it re-keyed are still being written.
    fn lies_among_states_in_use(&self, orphan: &Evidence, former: &Former) -> Option<String> {
        if in_use(orphan).is_some() {
            return None;
        }
        let removed = former.removal.as_ref()?.time;
        let (neighbour, _) = self.rekeyed_in_use.iter().find(|(neighbour, rekeyed)| {
            let is_same_place = neighbour.state.group.bucket == orphan.state.group.bucket
                && rekeyed.unit.namespaces == former.unit.namespaces;
            // A unit that lived on after the change of addresses is surely this tree's own.
            let left_no_later = rekeyed
                .removal
                .as_ref()
                .is_some_and(|commit| removed <= commit.time);
            is_same_place && left_no_later
        })?;
        Some(format!(
            "This tree has left the place where {} lies, but {} is still being written there. \
             Both may belong to a repository that this one was copied from.",
            orphan.state, neighbour.state
        ))
    }
}

fn fits_only_through_variable(orphan: &Evidence, former: &Former) -> Option<String> {
    let had_exact_address = former
        .unit
        .states()
        .any(|own| own.group == orphan.state.group);
    if had_exact_address || orphan.placement != Placement::Outside {
        return None;
    }
    let variables = match &former.unit.variables[..] {
        [] => "a variable".into(),
        names => some_of(names, 3),
    };
    Some(format!(
        "{} would have had {} only with another value for {variables}, and no other state of this \
         tree has that value.",
        printable(&former.unit.path),
        orphan.state
    ))
}

fn is_older_than_its_unit(orphan: &Evidence, former: &Former) -> Option<String> {
    let written = orphan.stored.object()?.written?;
    let first_named = former.first_named?;
    if first_named.duration_since(written) <= LONGEST_WAIT_FOR_COMMIT {
        return None;
    }
    Some(format!(
        "{} was last written on {}, but no unit had that address until {}, so {} never wrote it.",
        orphan.state,
        day(written),
        day(first_named),
        printable(&former.unit.path)
    ))
}

/// Doubts an orphan that someone else has written well after its removal reached the trunk.
fn in_use(orphan: &Evidence) -> Option<Doubt> {
    let Merge::Merged { on: Some(removed) } = orphan.merge else {
        return None;
    };
    let object = orphan.stored.object()?;
    let written = object.written?;
    if object.is_written_by_us() || written.duration_since(removed) <= GRACE {
        return None;
    }
    let reason = format!(
        "{} was removed on {}, but its state was written on {}, so something may still be using \
         it.",
        orphan.name(),
        day(removed),
        day(written)
    );
    let remedy = "Look for a branch, checkout or pipeline that applies it.";
    Some(Doubt::new(DoubtKind::InUse, reason, remedy))
}

/// Doubts a removal that the trunk contradicts, or with `require_merged`, one that it has not had.
/// Any other unmerged removal is only warned of, since a pull request may settle its own orphans.
fn unmerged(orphan: &Evidence) -> Option<Doubt> {
    let mut reason = orphan.merge.why_unmerged(&orphan.name())?;
    if !orphan.merge.is_contradicted() {
        if !orphan.must_be_merged {
            return None;
        }
        reason += " The tree sets require_merged.";
    }
    Some(Doubt::new(
        DoubtKind::Unmerged,
        reason,
        orphan.merge.remedy(),
    ))
}

/// Doubts destroying the state that a live unit has only just left. An edit that points a checkout
/// at another environment looks the same, and the old address is then as alive as ever.
pub fn unmerged_change_of_address(orphan: &Evidence) -> Option<Doubt> {
    let has_kept_its_path = orphan.status.successor() == orphan.status.unit();
    let is_unmerged = matches!(
        orphan.merge,
        Merge::Uncommitted | Merge::StillOnTrunk { .. }
    );
    if !has_kept_its_path || !is_unmerged || orphan.must_be_merged {
        return None;
    }
    let reason = format!(
        "{} has another address only in this checkout. Everyone else still uses {}.",
        orphan.name(),
        orphan.state
    );
    let remedy = "If the change is meant, merge it first.";
    Some(Doubt::new(DoubtKind::Unmerged, reason, remedy))
}

/// Doubts an orphan while a deployed branch, which may still have its unit, is out of sight.
fn missing_branches(orphan: &Evidence) -> Option<Doubt> {
    if orphan.missing_branches.is_empty() {
        return None;
    }
    let reason = format!(
        "`branches` names {}, which this clone lacks, so it is not known that {} is gone from there.",
        some_of(&orphan.missing_branches, 3),
        orphan.name()
    );
    let remedy = "Fetch it, or correct `branches`, which takes names without their remote.";
    Some(Doubt::new(DoubtKind::Unmerged, reason, remedy))
}

/// Doubts destroying a plain root. Only a Terragrunt unit's configuration can be run or read, so
/// its providers' settings and its protections would be lost.
pub fn lost_config(orphan: &Evidence, former: &Former) -> Option<Doubt> {
    if former.unit.role != Role::TerraformRoot {
        return None;
    }
    let reason = format!(
        "{} was a plain Terraform root, so a destroy would know neither its providers' settings \
         nor its protections.",
        orphan.name()
    );
    let remedy = "Bring it back and run the engine's own `destroy`, or give the providers their \
        settings through the environment.";
    Some(Doubt::new(DoubtKind::LostConfig, reason, remedy))
}

fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}
