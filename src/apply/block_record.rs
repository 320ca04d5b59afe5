//! What `apply` will do for one block, and then what it did.

use super::record::{Outcome, Record, Run, StepRecord};
use super::undo;
use crate::plan::declared::{Hindrance, Task};
use crate::store::BackupId;
use strum::IntoStaticStr;

/// How far one block got.
#[derive(Clone, Copy, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum BlockOutcome {
    Planned,
    Done,
    Refused,
    /// It could not be planned, or not all of its steps were done.
    Failed,
    /// It waits for a related block that is not carried out.
    HeldUp,
    /// The saved plan lacks it.
    Skipped,
}

/// One task, and what came of it.
pub struct BlockRecord {
    pub task: Task,
    pub outcome: BlockOutcome,
    /// Its steps. A hindrance is among the record's objections, errors or notes.
    pub record: Record,
}

impl BlockRecord {
    /// Describes a task that has not run.
    pub fn planned(task: &Task, run: Run) -> Self {
        let command = task.id.work.command();
        let mut record = Record::new(command, run, task.steps.clone(), task.notes.clone());
        let outcome = match &task.hindrance {
            None => BlockOutcome::Planned,
            Some(Hindrance::Refused(objections)) => {
                record.refused.clone_from(objections);
                BlockOutcome::Refused
            }
            Some(Hindrance::Failed(error)) => {
                record.errors.push(error.clone());
                BlockOutcome::Failed
            }
            Some(Hindrance::HeldUp(why)) => {
                record.notes.push(why.clone());
                BlockOutcome::HeldUp
            }
            Some(Hindrance::Unapproved | Hindrance::StoppedEarlier) => {
                record.notes.push("The saved plan lacks this step.".into());
                BlockOutcome::Skipped
            }
        };
        Self {
            task: task.clone(),
            outcome,
            record,
        }
    }

    /// Takes a task's steps out of the record of the round that it was part of. `backup` is the ID
    /// under which they were to be backed up.
    pub(super) fn taken_from(round: &mut Record, task: &Task, backup: &BackupId) -> Self {
        let mut block = Self::planned(task, round.run);
        let is_own = |each: &mut StepRecord| task.has_state(&each.step.state.address);
        let record = &mut block.record;
        record.steps = round.steps.extract_if(.., is_own).collect();
        if record.steps.iter().any(|each| each.backup.is_some()) {
            record.backup = Some(backup.clone());
        }
        let is_done = |each: &StepRecord| each.outcome == Outcome::Done;
        if record.steps.iter().any(is_done) {
            record.undo = Some(undo::how_to_undo(record));
        }
        block.outcome = match round.run {
            Run::Dry if round.errors.is_empty() => BlockOutcome::Planned,
            Run::Real if record.steps.iter().all(is_done) => BlockOutcome::Done,
            Run::Dry | Run::Real => BlockOutcome::Failed,
        };
        block
    }
}
