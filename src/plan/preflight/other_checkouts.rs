//! A state that has left the unit's address, because another checkout has renamed the unit.

use super::newcomer::Newcomer;
use super::presence::has_state;
use crate::backend::{Address, StateRef};
use crate::base::Result;
use crate::base::text::{printable, shell_word};
use crate::history::Tie;
use crate::plan::objection::Objection;
use crate::scan::Status;
use crate::store::{Backup, UndoRecord};
use crate::terragrunt::Unit;
use std::collections::BTreeSet;

/// How many moves in a row are followed.
const MOST_MOVES: usize = 8;

/// Objects if the unit's state has moved to a unit that this checkout does not have.
pub fn moved_away(newcomer: &Newcomer<'_>, backups: &[Backup]) -> Result<Option<Objection>> {
    if let Some(objection) = left_by_a_stack(newcomer)? {
        return Ok(Some(objection));
    }
    if let Some(objection) = moved_by_us(newcomer, backups)? {
        return Ok(Some(objection));
    }
    renamed_on_a_branch(newcomer)
}

/// A stack leaves the folder of a unit that it has renamed, and Terragrunt still applies that.
fn left_by_a_stack(newcomer: &Newcomer<'_>) -> Result<Option<Objection>> {
    let (scan, path) = (newcomer.scan, &newcomer.unit.path);
    if scan.tree.unit(path).is_some() {
        return Ok(None);
    }
    let mut formers = scan.history.formers.iter();
    let former = formers.find(|former| former.unit.path == *path);
    let successor = former.and_then(|former| scan.tree.unit(former.successor.as_ref()?));
    let Some(successor) = successor else {
        return Ok(None);
    };
    let Some(theirs) = state_held_by(newcomer, successor)? else {
        return Ok(None);
    };
    let name = printable(&successor.path);
    Ok(Some(newcomer.objection(
        &format!("It has been renamed to {name}, whose state is {theirs}."),
        "This folder is left over. Delete it, or run `terragrunt stack clean`.",
    )))
}

/// Goes by the record beside a move's backup, which is there even if no branch has been fetched.
fn moved_by_us(newcomer: &Newcomer<'_>, backups: &[Backup]) -> Result<Option<Objection>> {
    let mut address = newcomer.state.address.clone();
    for _ in 0..MOST_MOVES {
        let latest = backups.iter().rfind(|it| it.state.address == address);
        let Some((backup, to, unit)) = latest.and_then(|it| move_recorded_with(newcomer, it))
        else {
            break;
        };
        if is_known_here(newcomer, &to) {
            break;
        }
        if has_state(newcomer.stores, &to.address)? {
            let whereabouts = format!(
                "Its state has been moved to {to} for the unit {}, which this checkout does not \
                 have there.",
                printable(&unit)
            );
            let remedy = format!(
                "Update this checkout, or apply from the branch that has that unit. If the move \
                 was a mistake, run `tgorphan restore {}` there.",
                shell_word(&backup.id.0)
            );
            return Ok(Some(newcomer.objection(&whereabouts, &remedy)));
        }
        address = to.address;
    }
    Ok(None)
}

/// Returns a backup with the state and the unit that it was moved to, if it was made for a move.
fn move_recorded_with<'a>(
    newcomer: &Newcomer<'_>,
    backup: &'a Backup,
) -> Option<(&'a Backup, StateRef, String)> {
    let record = UndoRecord::read(newcomer.stores, &backup.object.address).ok()??;
    let UndoRecord::Moved { to, unit } = record else {
        return None;
    };
    Some((backup, StateRef::at(&Address::parse(&to)?)?, unit))
}

/// Whether a live or former unit of this checkout has a state's address. The checkout then knows of
/// the move, and the newcomer is another unit that has taken the old name.
fn is_known_here(newcomer: &Newcomer<'_>, state: &StateRef) -> bool {
    let scan = newcomer.scan;
    let formers = scan.history.formers.iter().map(|former| &former.unit);
    let mut states = scan.tree.owners().chain(formers).flat_map(Unit::states);
    states.any(|known| known.group == state.group)
}

/// Goes by git, which also finds a state that some other tool has moved.
///
/// A deployed branch is left out, since it has states of its own beside this checkout's.
fn renamed_on_a_branch(newcomer: &Newcomer<'_>) -> Result<Option<Objection>> {
    let scan = newcomer.scan;
    let mut branches = BTreeSet::new();
    for finding in &scan.findings {
        if let Status::OnBranch { branch, tie, .. } = finding.status()
            && *tie != Tie::Deployed
        {
            branches.insert(branch);
        }
    }
    for branch in branches {
        if let Some(successor) = scan.history.successor_on(&scan.tree, branch, newcomer.unit)
            && let Some(theirs) = state_held_by(newcomer, &successor)?
        {
            let whereabouts = format!(
                "The branch {} has it as {}, whose state is {theirs}.",
                printable(branch),
                printable(&successor.path)
            );
            let remedy = "Merge that branch into this checkout, or apply from there.";
            return Ok(Some(newcomer.objection(&whereabouts, remedy)));
        }
    }
    Ok(None)
}

/// Returns the state that a later version of the unit has in its place, unless that is empty.
fn state_held_by(newcomer: &Newcomer<'_>, successor: &Unit) -> Result<Option<StateRef>> {
    let theirs = newcomer.state_of(successor);
    let Some(theirs) = theirs.filter(|state| state.group.bucket.scheme.is_remote()) else {
        return Ok(None);
    };
    Ok(has_state(newcomer.stores, &theirs.address)?.then_some(theirs))
}
