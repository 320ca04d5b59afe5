//! Changes, refusals and backups for people.

use super::page::{BOLD, DETAIL, DIM, GREEN, HEADING, PLAIN, Page, RED, YELLOW};
use crate::base::text::count;
use crate::report::model::{
    BackupEntry, ChangeReport, Command, ObjectionEntry, Outcome, StepEntry,
};

/// How many objections of one guard are spelled out.
const MOST_ALIKE: usize = 5;
/// The indent of what stands under a guard's name.
const UNDER_GUARD: usize = 4;

/// Draws what will be done. Nothing is cut short, since this is what a yes agrees to.
pub fn proposal(report: &ChangeReport, mut page: Page) -> String {
    for step in &report.steps {
        write_proposed_step(&mut page, report.command, step);
    }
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

fn write_proposed_step(page: &mut Page, command: Command, step: &StepEntry) {
    page.gap();
    page.heading(
        (YELLOW, "*"),
        step.unit.as_ref().unwrap_or(&step.address),
        "",
    );
    for address in &step.destroys {
        page.line(DETAIL, &[(RED, "destroy "), (PLAIN, address)]);
    }
    for address in &step.forgets {
        page.line(
            DETAIL,
            &[
                (YELLOW, "forget  "),
                (PLAIN, address),
                (DIM, "  (stays, untracked)"),
            ],
        );
    }
    let verb = match command {
        Command::Move | Command::Restore | Command::Unlock => command.name(),
        Command::Destroy | Command::Forget | Command::Prune if step.removes_state => "remove",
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
    let mut text = format!("{} to change", count(report.steps.len(), "state"));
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
    page.gap();
    for text in report.notes.iter().chain(&report.undo) {
        page.prose(0, text);
    }
    page.finish().trim_end().to_string() + "\n"
}

fn write_finished_step(page: &mut Page, command: Command, step: &StepEntry) {
    let (style, verb) = match step.outcome {
        Outcome::Done => (GREEN, past_tense(command)),
        Outcome::Failed => (RED, "failed"),
        Outcome::Planned | Outcome::Skipped => (YELLOW, "skipped"),
    };
    let changed = step.destroys.len() + step.forgets.len();
    let what = if step.removes_state || changed == 0 {
        step.address.clone()
    } else {
        format!("{} of {}", count(changed, "resource"), step.address)
    };
    page.line(0, &[(style, &format!("{verb:10}")), (PLAIN, &what)]);
    if let Some(to) = &step.to {
        page.line(0, &[(DIM, "to        "), (PLAIN, to)]);
    }
    // `restore` refuses a state that is still there, so its backup must be fetched by hand.
    if let Some(backup) = &step.backup
        && !step.removes_state
    {
        page.line(0, &[(DIM, "backup    "), (PLAIN, backup)]);
    }
}

fn past_tense(command: Command) -> &'static str {
    match command {
        Command::Move => "moved",
        Command::Prune => "pruned",
        Command::Forget => "forgot",
        Command::Restore => "restored",
        Command::Unlock => "unlocked",
        Command::Destroy => "destroyed",
    }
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
        let (shown, rest) = of_one_guard.split_at(of_one_guard.len().min(MOST_ALIKE));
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
