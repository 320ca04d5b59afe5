//! What each block will do, for a reviewer, and what it did.

use super::escape::{code, plain, prose};
use super::size::{MOST_BYTES, as_many_as_fit};
use crate::base::text::count;
use crate::report::model::{
    ApplyReport, BlockEntry, BlockOutcome, ObjectionEntry, Outcome, StepEntry, Work,
};
use std::cmp::Reverse;

/// How many items of each list are shown.
#[derive(Clone, Copy)]
struct Limits {
    /// For what is moved, which a reviewer can best do without.
    moved: usize,
    others: usize,
}

/// The limits that are tried in turn, until the blocks fit.
const EVER_SHORTER: [Limits; 6] = [
    Limits::of(usize::MAX, usize::MAX),
    Limits::of(0, usize::MAX),
    Limits::of(0, 200),
    Limits::of(0, 50),
    Limits::of(0, 10),
    Limits::of(0, 2),
];

impl Limits {
    const fn of(moved: usize, others: usize) -> Self {
        Self { moved, others }
    }
}

/// Draws the result of `apply`.
pub fn applied(report: &ApplyReport) -> String {
    let mut lines = vec![format!("### tgorphan: {}\n\n", report.verdict())];
    for error in &report.errors {
        lines.push(format!("- Error: {}\n\n", prose(error)));
    }
    lines.extend(report.refused.iter().map(|each| refusal(each) + "\n"));
    lines.extend(sections(&report.blocks, MOST_BYTES / 10 * 9));
    for note in &report.notes {
        lines.push(format!("- Note: {}\n", prose(note)));
    }
    as_many_as_fit(&lines)
}

/// Returns the lines of each block: first those that are stopped, then those that destroy. If they
/// need more `room` than there is, the lists are cut short, and the first line says so.
pub(super) fn sections(blocks: &[BlockEntry], room: usize) -> Vec<String> {
    let mut blocks = Vec::from_iter(blocks);
    blocks.sort_by_key(|block| Reverse((block.is_stopped(), block.work)));
    let mut lines = Vec::new();
    for (attempt, limits) in EVER_SHORTER.into_iter().enumerate() {
        lines.clear();
        if attempt > 0 {
            let warning =
                "**Some lists are cut short to fit.** `--format json` has them whole.\n\n";
            lines.push(warning.into());
        }
        for block in &blocks {
            write_block(&mut lines, block, limits);
        }
        if lines.iter().map(String::len).sum::<usize>() <= room {
            break;
        }
    }
    lines
}

fn write_block(lines: &mut Vec<String>, block: &BlockEntry, limits: Limits) {
    let lead = match block.outcome {
        BlockOutcome::Planned => "Will",
        BlockOutcome::Done => "Done:",
        BlockOutcome::Refused | BlockOutcome::Failed | BlockOutcome::HeldUp => "Cannot",
        BlockOutcome::Skipped => "Skipped:",
    };
    lines.push(format!("#### {lead} {}\n\n", plain(&block.request())));

    let places: Vec<String> = block.labels().iter().map(|label| code(label)).collect();
    let mut about = format!("Declared at {}.", places.join(" and "));
    if !block.waits_for.is_empty() {
        about += " Another branch still has the unit. The first `tgorphan apply` after that branch \
                  has dropped it will do this, with no further review.";
    }
    if block.is_own == Some(false) {
        about += " An earlier change has left this undone, so it does not fail this check.";
    }
    if !block.allow.is_empty() {
        let guards: Vec<String> = block.allow.iter().map(|guard| code(guard)).collect();
        about += &format!(" **The block lifts {}.**", guards.join(", "));
    }
    if block.verifies && block.outcome == BlockOutcome::Planned {
        about += " Its `verify` runs only in `tgorphan apply`, and may still refuse.";
    }
    lines.push(about + "\n\n");

    let change = &block.change;
    write_some(lines, "", change.refused.iter().map(refusal), limits.others);
    let remarks = [("**Error:**", &change.errors), ("Note:", &change.notes)];
    for (lead, texts) in remarks {
        lines.extend(
            texts
                .iter()
                .map(|text| format!("- {lead} {}\n", prose(text))),
        );
    }
    let lifted = |it: &ObjectionEntry| format!("- Lifted, `{}`: {}\n", it.guard, prose(&it.reason));
    write_some(lines, "", block.lifted.iter().map(lifted), limits.others);
    if block.shows_steps() {
        let shown = change.steps.len().min(limits.others);
        for step in &change.steps[..shown] {
            write_step(lines, block, step, limits);
        }
        if shown < change.steps.len() {
            lines.push(format!(
                "- and {}\n",
                count(change.steps.len() - shown, "more state")
            ));
        }
    }
    lines.extend(
        change
            .undo
            .iter()
            .map(|undo| format!("\n{}\n", prose(undo))),
    );
    lines.push("\n".into());
}

fn refusal(objection: &ObjectionEntry) -> String {
    let ObjectionEntry {
        guard,
        reason,
        remedy,
        ..
    } = objection;
    format!(
        "- **Refused by `{guard}`:** {} {}\n",
        prose(reason),
        prose(remedy)
    )
}

fn write_step(lines: &mut Vec<String>, block: &BlockEntry, step: &StepEntry, limits: Limits) {
    let address = code(&step.address);
    let mut line = match &step.to {
        Some(to) if step.moves.is_empty() => format!("- Move {address} to {}", code(to)),
        Some(to) => format!("- Take from {address} and give to {}", code(to)),
        None => format!("- Remove {address}"),
    };
    if matches!(step.outcome, Outcome::Failed | Outcome::Skipped) {
        line += &format!(" (**{}**)", <&str>::from(step.outcome));
    }
    lines.push(line + "\n");

    let spared = match block.work {
        Work::Destroy => "keep",
        Work::Forget | Work::Move | Work::MoveOnly => "leave running",
    };
    let lists = [
        ("**destroy**", &step.destroys[..], limits.others),
        (spared, &step.forgets[..], limits.others),
        ("move", block.moved_by(step), limits.moved),
    ];
    for (verb, instances, most) in lists {
        let shown = instances.len().min(most);
        for instance in &instances[..shown] {
            lines.push(format!("  - {verb} {}\n", code(instance)));
        }
        if shown < instances.len() {
            let rest = count(instances.len() - shown, "unlisted resource");
            lines.push(format!("  - {verb} {rest}\n"));
        }
    }
    let note = |text: &String| format!("  - Note: {}\n", prose(text));
    write_some(lines, "  ", step.notes.iter().map(note), limits.others);
}

/// Writes at most `most` items of a list, and counts the rest.
fn write_some(
    lines: &mut Vec<String>,
    indent: &str,
    items: impl ExactSizeIterator<Item = String>,
    most: usize,
) {
    let rest = items.len().saturating_sub(most);
    lines.extend(items.take(most));
    if rest > 0 {
        lines.push(format!("{indent}- and {rest} more like these\n"));
    }
}
