//! The reports of the commands that change something, of a refusal, and of the list of backups.

use crate::apply::{Outcome, Record, Run, StepRecord};
use crate::backend::Address;
use crate::base::Notice;
use crate::plan::guards::Objection;
use crate::plan::{Command, Operation, Treatment};
use crate::store::Backup;

/// What a change will do, or what it did.
pub struct ChangeReport {
    pub command: Command,
    pub is_dry_run: bool,
    /// In the order of acting.
    pub steps: Vec<StepEntry>,
    /// The objections to the targets that were passed by, sorted by guard.
    pub refused: Vec<ObjectionEntry>,
    /// What was left alone, and why.
    pub notes: Vec<String>,
    /// The ID of the backup.
    pub backup: Option<String>,
    pub undo: Option<String>,
    pub errors: Vec<String>,
}

/// The change to one state.
pub struct StepEntry {
    pub address: String,
    pub unit: Option<String>,
    /// What people call it: its unit and workspace, or else its address.
    pub name: String,
    /// Where a move puts it.
    pub to: Option<String>,
    /// The instances that go there, unless the whole state does.
    pub moves: Vec<String>,
    /// The instances that are destroyed.
    pub destroys: Vec<String>,
    /// The instances that leave the state, and keep running.
    pub forgets: Vec<String>,
    pub removes_state: bool,
    /// The address of its backup.
    pub backup: Option<String>,
    pub notes: Vec<String>,
    pub outcome: Outcome,
}

impl ChangeReport {
    /// Describes a change before or after it has run.
    pub fn of(record: &Record) -> Self {
        Self {
            command: record.command,
            is_dry_run: record.run == Run::Dry,
            steps: record.steps.iter().map(StepEntry::of).collect(),
            refused: ObjectionEntry::all_of(&record.refused),
            notes: record.notes.clone(),
            backup: record.backup.as_ref().map(ToString::to_string),
            undo: record.undo.clone(),
            errors: record.errors.iter().map(Notice::sentence).collect(),
        }
    }
}

impl StepEntry {
    fn of(record: &StepRecord) -> Self {
        let step = &record.step;
        let unit = step.unit.as_ref().map(|unit| unit.path.as_str());
        let mut entry = Self {
            address: step.state.address.url(),
            unit: unit.map(String::from),
            name: step
                .preview
                .clone()
                .unwrap_or_else(|| step.state.name_under(unit)),
            to: step.destination().map(|to| to.state.address.url()),
            moves: Vec::new(),
            destroys: Vec::new(),
            forgets: Vec::new(),
            removes_state: step.removes_state(),
            backup: record.backup.as_ref().map(Address::url),
            notes: step.notes.clone(),
            outcome: record.outcome,
        };
        match &step.operation {
            Operation::Remove { forgets } => entry.forgets = forgets.clone(),
            Operation::Transfer(transfer) => entry.moves = transfer.instances.clone(),
            Operation::RunEngine(run) => {
                entry.destroys = run
                    .addresses(Treatment::Destroy)
                    .map(String::from)
                    .collect();
                entry.forgets = run.addresses(Treatment::Forget).map(String::from).collect();
            }
            Operation::Move(_)
            | Operation::Restore { .. }
            | Operation::Leave
            | Operation::BreakLock { .. } => {}
        }
        entry
    }
}

/// What one guard has against a change.
pub struct ObjectionEntry {
    pub guard: &'static str,
    /// The target that it is against, unless it is against the whole change.
    pub address: Option<String>,
    pub reason: String,
    pub remedy: String,
}

impl ObjectionEntry {
    /// Describes objections, and keeps their order.
    pub fn all_of(objections: &[Objection]) -> Vec<Self> {
        let entry = |objection: &Objection| Self {
            guard: objection.guard.name(),
            address: objection.state.as_ref().map(Address::url),
            reason: objection.reason.clone(),
            remedy: objection.remedy.clone(),
        };
        objections.iter().map(entry).collect()
    }
}

/// The backup of one state.
pub struct BackupEntry {
    pub id: String,
    /// The address of the state that it is a copy of.
    pub address: String,
    pub created: String,
    /// The command that made it.
    pub command: String,
}

impl BackupEntry {
    /// Describes backups, and keeps their order.
    pub fn all_of(backups: &[Backup]) -> Vec<Self> {
        let entry = |backup: &Backup| Self {
            id: backup.id.to_string(),
            address: backup.state.address.url(),
            created: format!("{:.0}", backup.created),
            command: backup.id.command().into(),
        };
        backups.iter().map(entry).collect()
    }
}
