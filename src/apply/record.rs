//! What a change will do, and then what it did.

use crate::backend::Address;
use crate::base::Notice;
use crate::plan::guards::Objection;
use crate::plan::{Command, Step};
use crate::store::BackupId;
use strum::IntoStaticStr;

/// Whether a change is really made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Run {
    /// It locks, checks and plans, and then stops.
    Dry,
    Real,
}

/// How far one step got.
#[derive(Clone, Copy, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Planned,
    Done,
    Failed,
    /// An earlier failure, an outage or an interrupt stopped it from starting.
    Skipped,
}

/// One step of a plan, and what came of it.
pub struct StepRecord {
    pub step: Step,
    /// Where its state was backed up.
    pub backup: Option<Address>,
    pub outcome: Outcome,
}

/// A plan, and what came of it.
pub struct Record {
    pub command: Command,
    pub run: Run,
    pub steps: Vec<StepRecord>,
    /// The objections to the targets that `--skip-refused` has passed by, sorted by guard.
    pub refused: Vec<Objection>,
    /// What was left alone, and why.
    pub notes: Vec<String>,
    /// `None` if no state needed a backup.
    pub backup: Option<BackupId>,
    /// How to undo it, if anything was done.
    pub undo: Option<String>,
    /// With any, the command has failed.
    pub errors: Vec<Notice>,
}

impl Record {
    /// Starts the record of steps that have not run yet.
    pub(super) fn new(command: Command, run: Run, steps: Vec<Step>, notes: Vec<String>) -> Self {
        let planned = |step: Step| StepRecord {
            step,
            backup: None,
            outcome: Outcome::Planned,
        };
        Self {
            command,
            run,
            steps: steps.into_iter().map(planned).collect(),
            refused: Vec::new(),
            notes,
            backup: None,
            undo: None,
            errors: Vec::new(),
        }
    }

    /// Returns the steps themselves, in the order of acting.
    pub(super) fn planned_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().map(|each| &each.step)
    }
}
