//! What a change will do, and then what it did.

use crate::backend::Address;
use crate::base::Notice;
use crate::store::BackupId;

#[derive(Clone, Copy)]
pub enum Command {
    Destroy,
    Forget,
    Move,
    Prune,
    Restore,
    Unlock,
}

impl Command {
    pub fn name(self) -> &'static str {
        match self {
            Self::Destroy => "destroy",
            Self::Forget => "forget",
            Self::Move => "move",
            Self::Prune => "prune",
            Self::Restore => "restore",
            Self::Unlock => "unlock",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Planned,
    Done,
    Failed,
    /// An earlier failure or an interrupt stopped it from starting.
    Skipped,
}

/// The change to one state.
#[derive(Clone)]
pub struct Step {
    pub address: Address,
    pub unit: Option<String>,
    /// Where a move puts it.
    pub to: Option<Address>,
    /// Instances.
    pub destroys: Vec<String>,
    pub forgets: Vec<String>,
    pub removes_state: bool,
    pub notes: Vec<String>,
    pub backup: Option<Address>,
    pub outcome: Outcome,
}

impl Step {
    pub fn new(address: &Address, unit: Option<&str>) -> Self {
        Self {
            address: address.clone(),
            unit: unit.map(String::from),
            to: None,
            destroys: Vec::new(),
            forgets: Vec::new(),
            removes_state: false,
            notes: Vec::new(),
            backup: None,
            outcome: Outcome::Planned,
        }
    }
}

pub struct Record {
    pub command: Command,
    pub dry_run: bool,
    pub steps: Vec<Step>,
    /// What was left alone, and why.
    pub notes: Vec<String>,
    pub backup: Option<BackupId>,
    pub undo: Option<String>,
    /// With any, the command has failed.
    pub failures: Vec<Notice>,
}

impl Record {
    pub fn new(command: Command, dry_run: bool, steps: Vec<Step>) -> Self {
        Self {
            command,
            dry_run,
            steps,
            notes: Vec::new(),
            backup: None,
            undo: None,
            failures: Vec::new(),
        }
    }
}
