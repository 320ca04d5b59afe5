//! Records what `restore` needs to undo a change, and says how to undo it.

use super::locks::Locks;
use super::record::{Record, StepRecord};
use crate::backend::Address;
use crate::base::{ErrorExt, Result};
use crate::plan::{Command, Operation, Step, Treatment};
use crate::store::{BackupId, UndoRecord, WritableStores};
use crate::tfstate::Detail;
use miette::WrapErr;

/// Records where a step is about to move its state, if it is a move. This comes before the move,
/// so that one which has crashed can be undone too.
pub fn record_move(stores: &WritableStores, step: &Step, backup: &Address) -> Result<()> {
    let Operation::Move(destination) = &step.operation else {
        return Ok(());
    };
    let record = UndoRecord::Moved {
        to: destination.state.address.url(),
        unit: destination.unit.clone(),
    };
    write(stores, &record, backup)
}

/// Records what a finished step has left in the place of a state that it backed up, if anything.
/// The step is done all the same if that fails, and the result is then a note for the person.
pub fn record_rewrite(
    stores: &WritableStores,
    locks: &Locks<'_>,
    each: &StepRecord,
) -> Option<String> {
    let backup = each.backup.as_ref()?;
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
/// far as its backup.
pub fn after_failure(record: &Record) -> Option<String> {
    let id = record.backup.as_ref()?;
    Some(format!(
        "The states are backed up as {id}. Run the command again to finish."
    ))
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
