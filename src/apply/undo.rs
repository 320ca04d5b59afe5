//! Says how to undo a change.

use super::record::Record;
use crate::plan::{Command, Step, Treatment};
use crate::store::BackupId;

/// Returns whole sentences, for a change of which at least one step is done.
pub fn how_to_undo(record: &Record) -> String {
    let ran_engine = record
        .planned_steps()
        .any(|step| step.engine_run().is_some());
    match (record.command, &record.backup) {
        (Command::Prune, _) => {
            "There is nothing to undo: `terragrunt init` makes an empty state again.".into()
        }
        (Command::Unlock, _) => {
            "There is nothing to undo: the next run takes a lock of its own.".into()
        }
        (Command::Restore, _) => {
            "The backup stays. To undo this, run `tgorphan forget` on each orphan that came back."
                .into()
        }
        (Command::Move, backup) => after_move(backup.as_ref()),
        (Command::Forget | Command::Destroy, None) => {
            "There is nothing to undo: the states were empty.".into()
        }
        (Command::Forget, Some(id)) if !ran_engine => {
            format!("To undo it, run `tgorphan restore {id}`.")
        }
        (Command::Forget | Command::Destroy, Some(id)) => after_engine(record, id),
    }
}

fn after_move(backup: Option<&BackupId>) -> String {
    let mut text =
        String::from("To undo it, revert the rename and run `tgorphan move` the other way.");
    if let Some(id) = backup {
        text += &format!(" `tgorphan restore {id}` puts the old states back beside the new ones.");
    }
    text
}

fn after_engine(record: &Record, id: &BackupId) -> String {
    let mut text = String::new();
    let mut runs = record.planned_steps().filter_map(Step::engine_run);
    if runs.any(|run| run.has_any(Treatment::Destroy)) {
        text += "Only a new apply brings back what was destroyed. ";
    }
    if record.planned_steps().all(Step::removes_state) {
        text += &format!("`tgorphan restore {id}` puts the old state back.");
    } else {
        text += &format!(
            "To track the others again, import them, or download the backup {id} and run \
             `terragrunt state push -force` on it."
        );
    }
    text
}
