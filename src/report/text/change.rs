//! Changes, refusals and backups for people.

use super::page::{BOLD, DETAIL, DIM, GREEN, HEADING, PLAIN, Page, RED, YELLOW};
use crate::base::text::count;
use crate::report::model::{
    BackupEntry, ChangeReport, Command, ObjectionEntry, Outcome, StepEntry,
};
use std::collections::{BTreeMap, BTreeSet};

/// How many objections of one guard are spelled out.
const MOST_ALIKE: usize = 5;
/// The indent of what stands under a guard's name.
const UNDER_GUARD: usize = 4;

/// Draws what will be done. Nothing is cut short, since this is what a yes agrees to.
pub fn proposal(report: &ChangeReport, mut page: Page) -> String {
    for step in &report.steps {
        write_proposed_step(&mut page, report.command, step);
    }
    write_refused(&mut page, &report.refused);
    page.gap();
    for note in &report.notes {
        page.prose(0, note);
    }
    page.gap();
    if report.steps.is_empty() {
        page.line(
            0,
            &[(BOLD, &format!("Nothing to {}.", report.command.name()))],
        );
    } else if report.is_dry_run {
        let reassurance = " This was a dry run, so nothing has changed.";
        page.line(0, &[(BOLD, &totals(report)), (PLAIN, reassurance)]);
    } else {
        page.line(0, &[(BOLD, &totals(report))]);
    }
    page.finish()
}

/// Writes all that one step will do.
pub(super) fn write_proposed_step(page: &mut Page, command: Command, step: &StepEntry) {
    page.gap();
    page.heading((YELLOW, "*"), &step.name, "");
    for address in &step.destroys {
        page.line(DETAIL, &[(RED, "destroy "), (PLAIN, address)]);
    }
    for address in &step.forgets {
        page.line(
            DETAIL,
            &[
                (YELLOW, "forget  "),
                (PLAIN, address),
                (DIM, "  (keeps running)"),
            ],
        );
    }
    for address in &step.moves {
        page.line(DETAIL, &[(GREEN, "move    "), (PLAIN, address)]);
    }
    let verb = match command {
        _ if !step.moves.is_empty() => "from",
        Command::Move if step.to.is_none() => "remove",
        Command::Move | Command::Unlock => command.name(),
        _ if step.removes_state => "remove",
        Command::Restore => command.name(),
        Command::Destroy | Command::Forget | Command::Prune => "update",
    };
    page.line(
        DETAIL,
        &[(BOLD, &format!("{verb:8}")), (PLAIN, &step.address)],
    );
    if let Some(to) = &step.to {
        page.line(DETAIL, &[(BOLD, "to      "), (PLAIN, to)]);
    }
    for note in &step.notes {
        page.prose(DETAIL, note);
    }
}

fn totals(report: &ChangeReport) -> String {
    let destroyed: usize = report.steps.iter().map(|step| step.destroys.len()).sum();
    let forgotten: usize = report.steps.iter().map(|step| step.forgets.len()).sum();
    let moved: usize = report.steps.iter().map(|step| step.moves.len()).sum();
    let receivers = report.steps.iter().filter(|step| !step.moves.is_empty());
    let states = report.steps.len() + receivers.count();
    let mut text = format!("{} to change", count(states, "state"));
    if moved > 0 {
        text += &format!(", {} to move", count(moved, "resource"));
    }
    if destroyed > 0 {
        text += &format!(", {} to destroy", count(destroyed, "resource"));
    }
    if forgotten > 0 {
        text += &format!(", {} to forget", count(forgotten, "resource"));
    }
    text + "."
}

/// Draws what was done. For a dry run, that is what would be done.
pub fn result(report: &ChangeReport, mut page: Page) -> String {
    if report.is_dry_run || report.steps.is_empty() {
        return proposal(report, page);
    }
    for step in &report.steps {
        write_finished_step(&mut page, report.command, step);
    }
    write_refused(&mut page, &report.refused);
    page.gap();
    for text in report.notes.iter().chain(&report.undo) {
        page.prose(0, text);
    }
    page.finish().trim_end().to_string() + "\n"
}

/// Writes what came of one step.
pub(super) fn write_finished_step(page: &mut Page, command: Command, step: &StepEntry) {
    let (style, verb) = match step.outcome {
        Outcome::Done if !step.moves.is_empty() => return write_what_was_moved(page, step),
        Outcome::Done => match command {
            Command::Destroy | Command::Forget => return write_what_was_done(page, step),
            Command::Move => (GREEN, "moved"),
            Command::Prune => (GREEN, "pruned"),
            Command::Restore if step.removes_state => (GREEN, "removed"),
            Command::Restore => (GREEN, "restored"),
            Command::Unlock => (GREEN, "unlocked"),
        },
        Outcome::Failed => (RED, "failed"),
        Outcome::Planned | Outcome::Skipped => (YELLOW, "skipped"),
    };
    page.line(0, &[(style, &format!("{verb:10}")), (PLAIN, &step.address)]);
    if let Some(to) = &step.to {
        page.line(0, &[(DIM, "to        "), (PLAIN, to)]);
    }
}

/// Says in one sentence how many of a state's resources went where, and whether the state is gone.
fn write_what_was_moved(page: &mut Page, step: &StepEntry) {
    let resources = count(step.moves.len(), "resource");
    let to = step.to.as_deref().unwrap_or_default();
    let ending = if step.removes_state {
        ", and removed its own state."
    } else {
        "."
    };
    let what = format!(" {resources} of {} to {to}{ending}", step.name);
    page.line(0, &[(GREEN, "Moved"), (PLAIN, &what)]);
}

/// Says in one sentence what became of a state's resources, and of the state.
fn write_what_was_done(page: &mut Page, step: &StepEntry) {
    let name = &step.name;
    let resources = |addresses: &[String]| count(addresses.len(), "resource");
    let (verb, what) = match (&step.destroys[..], &step.forgets[..]) {
        ([], []) if step.removes_state => ("Removed", format!("the state of {name}")),
        ([], []) => ("Updated", format!("the state of {name}")),
        ([], forgets) => ("Forgot", format!("{} of {name}", resources(forgets))),
        (destroys, []) => ("Destroyed", format!("{} of {name}", resources(destroys))),
        (destroys, kept) => (
            "Destroyed",
            format!(
                "{} of {name}, left {} running",
                resources(destroys),
                kept.len()
            ),
        ),
    };
    let has_resources = !step.destroys.is_empty() || !step.forgets.is_empty();
    let ending = if step.removes_state && has_resources {
        ", and removed its state."
    } else {
        "."
    };
    page.line(0, &[(GREEN, verb), (PLAIN, &format!(" {what}{ending}"))]);
}

/// Names every state that was passed by, and then says why.
fn write_refused(page: &mut Page, refused: &[ObjectionEntry]) {
    let mut guards_by_state = BTreeMap::<&str, BTreeSet<&str>>::new();
    for objection in refused {
        if let Some(address) = &objection.address {
            guards_by_state
                .entry(address)
                .or_default()
                .insert(objection.guard);
        }
    }
    if guards_by_state.is_empty() {
        return;
    }
    page.gap();
    for (address, guards) in guards_by_state {
        let guards = format!("  ({})", Vec::from_iter(guards).join(", "));
        page.line(
            0,
            &[(YELLOW, "passed by "), (PLAIN, address), (DIM, &guards)],
        );
    }
    write_objections(page, refused);
}

/// Draws the objections that stopped a change. They must be sorted by guard.
pub fn refusal(objections: &[ObjectionEntry], mut page: Page) -> String {
    page.line(0, &[(RED, "Refused."), (PLAIN, " Nothing was changed.")]);
    write_objections(&mut page, objections);
    page.finish()
}

/// Writes each guard's name once, and each remedy once after the reasons that share it.
pub(super) fn write_objections(page: &mut Page, objections: &[ObjectionEntry]) {
    for of_one_guard in objections.chunk_by(|first, second| first.guard == second.guard) {
        // Several targets may have met the very same objection.
        let mut distinct: Vec<&ObjectionEntry> = of_one_guard.iter().collect();
        distinct.dedup_by_key(|each| (&each.reason, &each.remedy));
        let (shown, rest) = distinct.split_at(distinct.len().min(MOST_ALIKE));
        page.gap();
        page.line(HEADING, &[(YELLOW, shown[0].guard)]);
        for with_one_remedy in shown.chunk_by(|first, second| first.remedy == second.remedy) {
            for objection in with_one_remedy {
                page.prose(UNDER_GUARD, &objection.reason);
            }
            page.prose(UNDER_GUARD, &with_one_remedy[0].remedy);
        }
        if !rest.is_empty() {
            page.line(
                UNDER_GUARD,
                &[(DIM, &format!("and {} more like these", rest.len()))],
            );
        }
    }
}

/// Draws each backup's ID with its states. Those of one ID must be next to each other.
pub fn backups(backups: &[BackupEntry], mut page: Page) -> String {
    for of_one_run in backups.chunk_by(|first, second| first.id == second.id) {
        page.line(0, &[(BOLD, &of_one_run[0].id)]);
        for backup in of_one_run {
            page.line(HEADING, &[(PLAIN, &backup.address)]);
        }
    }
    page.gap();
    if backups.is_empty() {
        page.prose(0, "There are no backups.");
    } else {
        page.prose(
            0,
            "`tgorphan restore ID` puts back all the states of one backup.",
        );
    }
    page.finish()
}
