//! The guard `unmoved`.

use super::former_addresses::claimed_former_addresses;
use super::newcomer::Newcomer;
use super::orphans::{awaited_orphans, awaited_resources};
use super::other_checkouts::moved_away;
use crate::backend::StateRef;
use crate::base::paths::relative_name;
use crate::base::text::shell_word;
use crate::base::{Notice, Result};
use crate::plan::objection::Objection;
use crate::plan::{Command, list_backups};
use crate::scan::Scan;
use crate::store::{Backup, Stores};
use crate::terragrunt::{LoneUnit, Unit};

/// What a scan says of applying a unit that has no state.
pub struct Verdict {
    /// With none, the unit may start from nothing.
    pub objections: Vec<Objection>,
    /// What could not be looked at, and what was found but is no reason to refuse.
    pub warnings: Vec<Notice>,
}

/// Looks for the state of a unit that has none at `state`. `scan` must cover the whole tree.
///
/// It fails only if it cannot read an address at which that state may lie. What is wrong with
/// other units and their buckets does not stop it.
pub fn unmoved(scan: &Scan, stores: &Stores, lone: &LoneUnit, state: &StateRef) -> Result<Verdict> {
    let path = relative_name(&scan.tree.root, &lone.folder);
    // The tree lacks a folder that a stack has generated and no longer declares.
    let as_on_disk = Unit {
        path,
        ..lone.unit.clone()
    };
    let in_tree = scan.tree.unit(&as_on_disk.path);
    let agreeing = in_tree.filter(|unit| unit.state() == as_on_disk.state());
    let newcomer = Newcomer {
        unit: agreeing.unwrap_or(&as_on_disk),
        state,
        scan,
        stores,
    };

    let awaited = awaited_orphans(&newcomer);
    let mut objections = awaited.objections;
    objections.extend(awaited_resources(&newcomer)?);
    objections.extend(claimed_former_addresses(&newcomer)?);
    let mut warnings = awaited.warnings;
    if objections.is_empty() {
        // Backups that cannot be listed are no reason to stop an apply, since git may still tell.
        let backups = list_backups(scan, stores).backups;
        if let Some(objection) = moved_away(&newcomer, &backups)? {
            objections.push(objection);
        } else {
            warnings.extend(once_forgotten(&newcomer, &backups));
            warnings.extend(blind_spots(&newcomer));
        }
    }
    Ok(Verdict {
        objections,
        warnings,
    })
}

/// Warns if the last change to the unit's state was to forget it, as when that removal is reverted.
/// Its resources then still run. It is no refusal, since another unit may have taken the name.
fn once_forgotten(newcomer: &Newcomer<'_>, backups: &[Backup]) -> Option<Notice> {
    let latest = backups
        .iter()
        .rfind(|it| it.state.address == newcomer.state.address)?;
    if latest.id.command() != Command::Forget.name() {
        return None;
    }
    let message = format!(
        "{} has no state, but an earlier one there was forgotten, and its resources may still run",
        newcomer.unit.path
    );
    let hint = format!(
        "If they are this unit's, run `tgorphan restore {}` before you apply it.",
        shell_word(&latest.id.0)
    );
    Some(Notice::warning(message).with_hint(hint))
}

/// Says what may have hidden the unit's state from the scan.
fn blind_spots(newcomer: &Newcomer<'_>) -> Vec<Notice> {
    let scan = newcomer.scan;
    let failure = scan.listing.failures.get(&newcomer.state.group.bucket);
    let unlisted = failure.map(|failure| &failure.message);
    let message = format!(
        "{} has no state, and it is not certain that it never had one",
        newcomer.unit.path
    );
    let causes = scan.history.notes.iter().chain(unlisted);
    causes
        .map(|cause| Notice::warning(&message).with_hint(cause))
        .collect()
}
