//! The documents of the commands that change something, and the list of their backups.

use super::common::{Place, document, list_document, place};
use crate::report::model::{
    ApplyReport, BackupEntry, BlockEntry, ChangeReport, ObjectionEntry, StepEntry,
};
use serde::Serialize;

/// Prints the document of `restore` with no ID.
pub fn backups(backups: &[BackupEntry]) -> String {
    #[derive(Serialize)]
    struct Backup<'a> {
        id: &'a str,
        address: &'a str,
        created: &'a str,
        command: &'a str,
    }
    let backups = backups.iter().map(|backup| Backup {
        id: &backup.id,
        address: &backup.address,
        created: &backup.created,
        command: &backup.command,
    });
    list_document("backups", backups)
}

#[derive(Serialize)]
struct Change<'a> {
    command: &'static str,
    dry_run: bool,
    backup: Option<&'a str>,
    changes: Vec<Step<'a>>,
    refused: Vec<Refusal<'a>>,
    notes: &'a [String],
    errors: &'a [String],
    undo: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocks: Option<Vec<Block<'a>>>,
}

#[derive(Serialize)]
struct Step<'a> {
    address: &'a str,
    unit: Option<&'a str>,
    to: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    moves: &'a [String],
    destroys: &'a [String],
    forgets: &'a [String],
    removes_state: bool,
    backup: Option<&'a str>,
    notes: &'a [String],
    outcome: &'static str,
}

fn step(entry: &StepEntry) -> Step<'_> {
    Step {
        address: &entry.address,
        unit: entry.unit.as_deref(),
        to: entry.to.as_deref(),
        moves: &entry.moves,
        destroys: &entry.destroys,
        forgets: &entry.forgets,
        removes_state: entry.removes_state,
        backup: entry.backup.as_deref(),
        notes: &entry.notes,
        outcome: entry.outcome.into(),
    }
}

#[derive(Serialize)]
struct Refusal<'a> {
    address: Option<&'a str>,
    guard: &'static str,
    reason: &'a str,
    remedy: &'a str,
}

fn refusal(entry: &ObjectionEntry) -> Refusal<'_> {
    Refusal {
        address: entry.address.as_deref(),
        guard: entry.guard,
        reason: &entry.reason,
        remedy: &entry.remedy,
    }
}

/// Prints the document of every command that changes something, but for `apply`.
pub fn change(report: &ChangeReport) -> String {
    document(Change {
        command: report.command.name(),
        dry_run: report.is_dry_run,
        backup: report.backup.as_deref(),
        changes: report.steps.iter().map(step).collect(),
        refused: report.refused.iter().map(refusal).collect(),
        notes: &report.notes,
        errors: &report.errors,
        undo: report.undo.as_deref(),
        blocks: None,
    })
}

#[derive(Serialize)]
pub(super) struct Block<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    action: &'static str,
    outcome: &'static str,
    states: &'a [String],
    allow: &'a [&'static str],
    lifted: Vec<Lifted<'a>>,
    changes: Vec<Step<'a>>,
    refused: Vec<Refusal<'a>>,
    notes: &'a [String],
    errors: &'a [String],
    backup: Option<&'a str>,
    undo: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counts: Option<bool>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    waits_for: &'a [String],
}

#[derive(Serialize)]
struct Lifted<'a> {
    guard: &'static str,
    reason: &'a str,
}

pub(super) fn block(entry: &BlockEntry) -> Block<'_> {
    let change = &entry.change;
    let lifted = entry.lifted.iter().map(|objection| Lifted {
        guard: objection.guard,
        reason: &objection.reason,
    });
    Block {
        place: place(&entry.place),
        action: entry.work.into(),
        outcome: entry.outcome.into(),
        states: &entry.addresses,
        allow: &entry.allow,
        lifted: lifted.collect(),
        changes: change.steps.iter().map(step).collect(),
        refused: change.refused.iter().map(refusal).collect(),
        notes: &change.notes,
        errors: &change.errors,
        backup: change.backup.as_deref(),
        undo: change.undo.as_deref(),
        counts: entry.counts(),
        waits_for: &entry.waits_for,
    }
}

/// Prints the document of `apply`. Its top level gathers the blocks' parts, so that a script can
/// read it as it reads that of any other change.
pub fn applied(report: &ApplyReport) -> String {
    let changes = || report.blocks.iter().map(|block| &block.change);
    let attempted = report.blocks.iter().filter(|block| block.shows_steps());
    let refused = changes().flat_map(|change| &change.refused);
    let errors = changes().flat_map(|change| &change.errors);
    document(Change {
        command: "apply",
        dry_run: report.is_dry_run,
        backup: None,
        changes: attempted
            .flat_map(|block| &block.change.steps)
            .map(step)
            .collect(),
        refused: refused.chain(&report.refused).map(refusal).collect(),
        notes: &report.notes,
        errors: &Vec::from_iter(errors.chain(&report.errors).cloned()),
        undo: None,
        blocks: Some(report.blocks.iter().map(block).collect()),
    })
}
