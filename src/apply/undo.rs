//! Records what `restore` needs to undo a change, and says how to undo it.

use super::locks::Locks;
use super::operations;
use super::record::{Record, StepRecord};
use crate::backend::{Address, StateRef};
use crate::base::{ErrorExt, Result};
use crate::plan::{Command, Operation, Step, Treatment};
use crate::store::{Arrival, BackupId, Gift, UndoRecord, WritableStores};
use crate::terragrunt::Tree;
use crate::tfstate::Detail;
use miette::WrapErr;

/// Backs up each state that a step would lose something of, and returns the backup of its own.
///
/// What a move is about to do is recorded now, so that one which has crashed can be undone too.
pub fn back_up(
    stores: &WritableStores,
    locks: &Locks<'_>,
    tree: &Tree,
    step: &Step,
    id: &BackupId,
) -> Result<Option<Address>> {
    if !step.needs_backup() {
        return Ok(None);
    }
    let copy = |state: &StateRef, unit: Option<&str>| {
        let unit_folder = unit.map(|path| tree.root.join(path));
        let folder = tree.settings.backups_for(unit_folder.as_deref());
        operations::back_up(stores, locks, &state.address, id, folder)
    };
    let backup = copy(&step.state, step.unit.as_ref().map(|unit| &*unit.path))?;
    if let Some(record) = record_of_move(step) {
        write(stores, &record, &backup)?;
    }

    if let Operation::Transfer(transfer) = &step.operation
        && let Some(digest) = transfer.digests.destination
        && transfer.to.holds_something()
    {
        let record = UndoRecord::Received {
            from: step.state.address.url(),
            sha256: hex::encode(digest),
        };
        let their_backup = copy(&transfer.to.state, Some(&transfer.to.unit))?;
        write(stores, &record, &their_backup)?;
    }
    Ok(Some(backup))
}

/// Returns what a step is about to do with its own state, if it is a move.
fn record_of_move(step: &Step) -> Option<UndoRecord> {
    let destination = step.destination()?;
    let to = destination.state.address.url();
    let unit = destination.unit.clone();
    let Operation::Transfer(transfer) = &step.operation else {
        return Some(UndoRecord::Moved { to, unit });
    };
    let arrival = match transfer.digests.destination.map(hex::encode) {
        None => Arrival::AlreadyThere,
        Some(_) if destination.holds_something() => Arrival::Added,
        Some(sha256) => Arrival::NewState { sha256 },
    };
    Some(UndoRecord::Gave(Gift {
        to,
        unit,
        instances: transfer.instances.clone(),
        sha256: transfer.digests.source.map(hex::encode),
        arrival,
    }))
}

/// Records what a finished step has left in the place of a state that it backed up, if anything.
/// The step is done all the same if that fails, and the result is then a note for the person.
pub fn record_rewrite(
    stores: &WritableStores,
    locks: &Locks<'_>,
    each: &StepRecord,
) -> Option<String> {
    let backup = each.backup.as_ref()?;
    let is_recorded_already = each.step.destination().is_some();
    if is_recorded_already {
        return None;
    }
    let address = &each.step.state.address;
    let object = locks.state(address).ok()?.current()?.clone();
    let recorded = stores
        .readable()
        .read_version(&object, Detail::Identifiers)
        .wrap_err_with(|| format!("cannot read {address}"))
        .and_then(|now| {
            let sha256 = hex::encode(now.state.digest);
            write(stores, &UndoRecord::Rewritten { sha256 }, backup)
        });
    Some(format!(
        "`tgorphan restore` will refuse to overwrite {address} ({}). To undo the change there, \
         download {backup} and run `terragrunt state push -force` on it.",
        recorded.err()?.message()
    ))
}

fn write(stores: &WritableStores, record: &UndoRecord, backup: &Address) -> Result<()> {
    record
        .write(stores, backup)
        .wrap_err_with(|| format!("cannot write {}", UndoRecord::address_beside(backup)))
}

/// Returns whole sentences, for a change of which at least one step is done.
pub fn how_to_undo(record: &Record) -> String {
    match (record.command, &record.backup) {
        (Command::Prune, _) => {
            "There is nothing to undo: `terragrunt init` makes an empty state again.".into()
        }
        (Command::Unlock, _) => {
            "There is nothing to undo: the next run takes a lock of its own.".into()
        }
        (Command::Restore, backup) => after_restore(record, backup.as_ref()),
        (Command::Move | Command::Forget | Command::Destroy, None) => {
            "There is nothing to undo: the states were empty.".into()
        }
        (Command::Move | Command::Forget | Command::Destroy, Some(id)) => by_restoring(record, id),
    }
}

/// Returns whole sentences for a change whose steps have all failed or were skipped, if it got as
/// far as its backup. A failure of the engine says for itself what to do next.
pub fn after_failure(record: &Record) -> Option<String> {
    let id = record.backup.as_ref()?;
    let has_run_engine = record
        .planned_steps()
        .any(|step| step.engine_run().is_some());
    let way_on = if has_run_engine {
        ""
    } else {
        " Run the command again to finish."
    };
    Some(format!("The states are backed up as {id}.{way_on}"))
}

fn after_restore(record: &Record, backup: Option<&BackupId>) -> String {
    if record
        .planned_steps()
        .all(|step| step.operation == Operation::Leave)
    {
        return "There is nothing to undo: the states were back already.".into();
    }
    let undid_move = record.planned_steps().any(Step::removes_state);
    let way_back = match backup {
        _ if undid_move => "run the `tgorphan move` again".into(),
        Some(id) => format!("run `tgorphan restore {id}`"),
        None => "run `tgorphan forget` on each orphan that came back".into(),
    };
    format!("The backup stays. To undo this, {way_back}.")
}

fn by_restoring(record: &Record, id: &BackupId) -> String {
    let mut runs = record.planned_steps().filter_map(Step::engine_run);
    let has_destroyed = runs.any(|run| run.has_any(Treatment::Destroy));
    let leaves_a_state =
        record.command == Command::Move || !record.planned_steps().all(Step::removes_state);
    let deadline = if leaves_a_state {
        " before the next apply"
    } else {
        ""
    };
    if has_destroyed {
        format!(
            "Only a new apply brings back what was destroyed. To put the old state back, run \
             `tgorphan restore {id}`{deadline}."
        )
    } else {
        format!("To undo it, run `tgorphan restore {id}`{deadline}.")
    }
}
