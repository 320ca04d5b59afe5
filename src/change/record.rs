//! What a change will do, and then what it did.

use crate::base::Failure;
use crate::state::Address;
use crate::store::BackupId;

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
        let (to, destroys, forgets, notes, backup) = Default::default();
        let (address, unit) = (address.clone(), unit.map(String::from));
        Self { address, unit, to, destroys, forgets, removes_state: false, notes, backup, outcome: Outcome::Planned }
    }
}

pub struct Record {
    pub command: &'static str,
    pub dry_run: bool,
    pub steps: Vec<Step>,
    /// What was left alone, and why.
    pub notes: Vec<String>,
    pub backup: Option<BackupId>,
    pub undo: Option<String>,
    /// With any, the command has failed.
    pub failures: Vec<Failure>,
}

impl Record {
    pub fn new(command: &'static str, dry_run: bool, steps: Vec<Step>) -> Self {
        Self { command, dry_run, steps, notes: Vec::new(), backup: None, undo: None, failures: Vec::new() }
    }
}
