//! The documents of `plan`, `check` and `show`.

use super::changes::{Block, block};
use super::common::{Place, Unresolved, document, place, unresolved};
use crate::report::model::{
    AcknowledgementEntry, DeclarationEntry, FindingEntry, InspectionReport, LockEntry, Message,
    ScanReport,
};
use serde::Serialize;

#[derive(Serialize)]
struct Lock<'a> {
    id: &'a str,
    who: &'a str,
    operation: &'a str,
    created: &'a str,
}

fn lock(entry: &LockEntry) -> Lock<'_> {
    Lock {
        id: &entry.id,
        who: &entry.who,
        operation: &entry.operation,
        created: &entry.created,
    }
}

#[derive(Serialize)]
struct Declaration<'a> {
    blocks: Vec<Place<'a>>,
    action: &'static str,
    to: Option<&'a str>,
    keep: &'a [String],
    allow: &'a [&'static str],
    merged: bool,
}

fn declaration(entry: &DeclarationEntry) -> Declaration<'_> {
    Declaration {
        blocks: entry.blocks.iter().map(place).collect(),
        action: entry.action,
        to: entry.to.as_deref(),
        keep: &entry.keep,
        allow: &entry.allow,
        merged: entry.is_merged,
    }
}

#[derive(Serialize)]
struct Acknowledgement<'a> {
    #[serde(flatten)]
    place: Place<'a>,
    reason: &'a str,
    until: &'a str,
}

fn acknowledgement(entry: &AcknowledgementEntry) -> Acknowledgement<'_> {
    Acknowledgement {
        place: place(&entry.block),
        reason: &entry.reason,
        until: &entry.until,
    }
}

#[derive(Serialize)]
struct Removal<'a> {
    author: &'a str,
    subject: &'a str,
    date: &'a str,
}

#[derive(Serialize)]
struct Finding<'a> {
    address: &'a str,
    workspace: &'a str,
    status: &'static str,
    orphan: bool,
    content: Option<&'static str>,
    unit: Option<&'a str>,
    successor: Option<&'a str>,
    candidates: &'a [String],
    commit: Option<&'a str>,
    removal: Option<Removal<'a>>,
    owners: &'a [String],
    written: Option<&'a str>,
    resources: Option<Vec<&'a str>>,
    billable: Vec<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    kept: &'a [String],
    lock: Option<Lock<'a>>,
    action: &'static str,
    reason: &'a str,
    command: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    declaration: Option<Declaration<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    acknowledgement: Option<Acknowledgement<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    counts: Option<bool>,
}

fn finding(entry: &FindingEntry) -> Finding<'_> {
    Finding {
        address: &entry.address,
        workspace: &entry.workspace,
        status: entry.status.name(),
        orphan: entry.status.is_orphan(),
        content: entry.content,
        unit: entry.unit.as_deref(),
        successor: entry.successor.as_deref(),
        candidates: &entry.candidates,
        commit: entry.removal.as_ref().map(|commit| commit.id.as_str()),
        removal: entry.removal.as_ref().map(|commit| Removal {
            author: &commit.author,
            subject: &commit.subject,
            date: &commit.time.exact,
        }),
        owners: &entry.owners,
        written: entry.written.as_ref().map(|time| time.exact.as_str()),
        billable: entry.billable(),
        resources: entry
            .resources
            .as_ref()
            .map(|resources| resources.addresses()),
        kept: &entry.kept,
        lock: entry.lock.as_ref().map(lock),
        action: entry.action.name(),
        reason: &entry.reason,
        command: entry.command.as_deref(),
        declaration: entry.declaration.as_ref().map(declaration),
        acknowledgement: entry.acknowledgement.as_ref().map(acknowledgement),
        counts: entry.counts,
    }
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Remark<'a> {
    subject: &'a str,
    message: &'a str,
}

fn sorted_remarks(messages: &[Message]) -> Vec<Remark<'_>> {
    let mut remarks: Vec<Remark<'_>> = messages
        .iter()
        .map(|message| Remark {
            subject: &message.subject,
            message: &message.text,
        })
        .collect();
    remarks.sort();
    remarks
}

/// Prints the document of `plan` and `check`.
pub fn scan(report: &ScanReport) -> String {
    #[derive(Serialize)]
    struct Scan<'a> {
        complete: bool,
        history: &'static str,
        findings: Vec<Finding<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        blocks: Option<Vec<Block<'a>>>,
        unresolved: Vec<Unresolved<'a>>,
        collisions: Vec<Collision<'a>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        misplaced: Vec<Misplaced<'a>>,
        errors: Vec<Remark<'a>>,
        notes: Vec<Remark<'a>>,
        summary: Summary,
    }
    #[derive(Serialize)]
    struct Collision<'a> {
        address: &'a str,
        units: &'a [String],
    }
    #[derive(Serialize)]
    struct Summary {
        units: usize,
        states: usize,
        owned: usize,
        orphans: usize,
        ignored: usize,
        foreign: usize,
    }
    #[derive(Serialize)]
    struct Misplaced<'a> {
        address: &'a str,
        unit: &'a str,
        former_unit: &'a str,
        reason: &'a str,
    }
    let misplaced = report.misplaced.iter().map(|entry| Misplaced {
        address: &entry.address,
        unit: &entry.unit,
        former_unit: &entry.former_unit,
        reason: &entry.reason,
    });
    let collisions = report.collisions.iter().map(|collision| Collision {
        address: &collision.address,
        units: &collision.units,
    });
    let tallies = || report.buckets.iter().map(|bucket| bucket.tally);
    document(Scan {
        complete: report.is_complete(),
        history: report.history,
        findings: report.findings.iter().map(finding).collect(),
        blocks: report
            .planned_blocks
            .as_ref()
            .map(|blocks| blocks.iter().map(block).collect()),
        unresolved: report.unresolved.iter().map(unresolved).collect(),
        collisions: collisions.collect(),
        misplaced: misplaced.collect(),
        errors: sorted_remarks(&report.errors),
        notes: sorted_remarks(&report.notes),
        summary: Summary {
            units: report.units,
            states: tallies().map(|tally| tally.states).sum(),
            owned: tallies().map(|tally| tally.owned).sum(),
            orphans: report.orphans().len(),
            ignored: tallies().map(|tally| tally.ignored).sum(),
            foreign: tallies().map(|tally| tally.foreign).sum(),
        },
    })
}

/// Prints the document of `show`.
pub fn inspection(report: &InspectionReport) -> String {
    #[derive(Serialize)]
    struct Inspection<'a> {
        states: Vec<State<'a>>,
        guards: Vec<Objection<'a>>,
        obstacle: Option<&'a str>,
    }
    #[derive(Serialize)]
    struct State<'a> {
        address: &'a str,
        unit: Option<&'a str>,
        content: &'static str,
        resources: Option<Vec<&'a str>>,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        kept: &'a [String],
        instances: Vec<Instance<'a>>,
        lock: Option<Lock<'a>>,
        finding: Option<Finding<'a>>,
    }
    #[derive(Serialize)]
    struct Instance<'a> {
        address: &'a str,
        project: Option<&'a str>,
        place: Option<&'a str>,
        id: Option<&'a str>,
    }
    #[derive(Serialize)]
    struct Objection<'a> {
        guard: &'static str,
        reason: &'a str,
        remedy: &'a str,
    }
    let states = report.states.iter().map(|state| State {
        address: &state.address,
        unit: state.unit.as_deref(),
        content: state.content,
        resources: state
            .resources
            .as_ref()
            .map(|resources| resources.addresses()),
        kept: &state.kept,
        instances: Vec::from_iter(state.whereabouts.iter().map(|(address, found)| Instance {
            address,
            project: found.project.as_deref(),
            place: found.place.as_deref(),
            id: found.id.as_deref(),
        })),
        lock: state.lock.as_ref().map(lock),
        finding: state.finding.as_ref().map(finding),
    });
    let guards = report.objections.iter().map(|objection| Objection {
        guard: objection.guard,
        reason: &objection.reason,
        remedy: &objection.remedy,
    });
    document(Inspection {
        states: states.collect(),
        guards: guards.collect(),
        obstacle: report.obstacle.as_deref(),
    })
}
