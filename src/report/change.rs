//! Changes, refusals and backups for people.

use super::Page;
use super::page::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW};
use crate::base::text::count;
use crate::change::{Command, Objection, Outcome, Record, Step};
use crate::store::Backup;

/// Objections of one guard that are spelled out.
const MOST_ALIKE: usize = 5;

/// What will be done. Nothing is cut short, since this is what a yes agrees to.
pub fn proposal(record: &Record, mut page: Page) -> String {
    for step in &record.steps {
        page.gap();
        page.heading(
            (YELLOW, "*"),
            step.unit.as_deref().unwrap_or(&step.address.url()),
            "",
        );
        step.destroys
            .iter()
            .for_each(|address| page.line(6, &[(RED, "destroy "), (PLAIN, address)]));
        step.forgets.iter().for_each(|address| {
            page.line(
                6,
                &[
                    (YELLOW, "forget  "),
                    (PLAIN, address),
                    (DIM, "  (stays, untracked)"),
                ],
            )
        });
        let verb = match record.command {
            Command::Move | Command::Restore | Command::Unlock => record.command.name(),
            _ if step.removes_state => "remove",
            _ => "update",
        };
        page.line(
            6,
            &[(BOLD, &format!("{verb:8}")), (PLAIN, &step.address.url())],
        );
        step.to
            .iter()
            .for_each(|to| page.line(6, &[(BOLD, "to      "), (PLAIN, &to.url())]));
        step.notes.iter().for_each(|note| page.prose(6, note));
    }
    page.gap();
    record.notes.iter().for_each(|note| page.prose(0, note));
    page.gap();
    let total = |of: fn(&Step) -> usize| record.steps.iter().map(of).sum::<usize>();
    let resources = [
        (total(|step| step.destroys.len()), "destroy"),
        (total(|step| step.forgets.len()), "forget"),
    ];
    let resources: String = resources
        .iter()
        .filter(|(number, _)| *number > 0)
        .map(|(number, verb)| format!(", {} to {verb}", count(*number, "resource")))
        .collect();
    let ending = if record.dry_run {
        " This was a dry run, so nothing has changed."
    } else {
        ""
    };
    match record.steps.len() {
        0 => page.line(
            0,
            &[(BOLD, &format!("Nothing to {}.", record.command.name()))],
        ),
        states => page.line(
            0,
            &[
                (
                    BOLD,
                    &format!("{} to change{resources}.", count(states, "state")),
                ),
                (PLAIN, ending),
            ],
        ),
    }
    page.finish()
}

pub fn result(record: &Record, mut page: Page) -> String {
    if record.dry_run || record.steps.is_empty() {
        return proposal(record, page);
    }
    let done = match record.command {
        Command::Move => "moved",
        Command::Prune => "pruned",
        Command::Forget => "forgot",
        Command::Restore => "restored",
        Command::Unlock => "unlocked",
        Command::Destroy => "destroyed",
    };
    for step in &record.steps {
        let (style, word) = match step.outcome {
            Outcome::Done => (GREEN, done),
            Outcome::Failed => (RED, "failed"),
            Outcome::Planned | Outcome::Skipped => (YELLOW, "skipped"),
        };
        let some = step.destroys.len() + step.forgets.len();
        let part = if step.removes_state || some == 0 {
            String::new()
        } else {
            format!("{} of ", count(some, "resource"))
        };
        page.line(
            0,
            &[
                (style, &format!("{word:10}")),
                (PLAIN, &part),
                (PLAIN, &step.address.url()),
            ],
        );
        step.to
            .iter()
            .for_each(|to| page.line(0, &[(DIM, "to        "), (PLAIN, &to.url())]));
        step.backup
            .iter()
            .filter(|_| !step.removes_state)
            .for_each(|at| page.line(0, &[(DIM, "backup    "), (PLAIN, &at.url())]));
    }
    page.gap();
    record
        .notes
        .iter()
        .chain(&record.undo)
        .for_each(|text| page.prose(0, text));
    page.finish().trim_end().to_string() + "\n"
}

pub fn refusal(objections: &[Objection], mut page: Page) -> String {
    page.line(0, &[(RED, "Refused."), (PLAIN, " Nothing was changed.")]);
    write_objections(&mut page, objections);
    page.finish()
}

pub(super) fn write_objections(page: &mut Page, objections: &[Objection]) {
    for alike in objections.chunk_by(|a, b| a.guard == b.guard) {
        page.gap();
        page.line(2, &[(YELLOW, alike[0].guard.name())]);
        for same_way in alike[..alike.len().min(MOST_ALIKE)].chunk_by(|a, b| a.way == b.way) {
            same_way
                .iter()
                .for_each(|objection| page.prose(4, &objection.why));
            page.prose(4, &same_way[0].way);
        }
        if alike.len() > MOST_ALIKE {
            page.line(
                4,
                &[(
                    DIM,
                    &format!("and {} more like these", alike.len() - MOST_ALIKE),
                )],
            );
        }
    }
}

pub fn backups(backups: &[Backup], mut page: Page) -> String {
    for run in backups.chunk_by(|a, b| a.id == b.id) {
        page.line(0, &[(BOLD, &run[0].id.0)]);
        run.iter()
            .for_each(|backup| page.line(2, &[(PLAIN, &backup.address.url())]));
    }
    page.gap();
    page.prose(
        0,
        if backups.is_empty() {
            "There are no backups."
        } else {
            "`tgorphan restore ID` puts back all the states of one backup."
        },
    );
    page.finish()
}
