//! Blocks for people: what each will do, what it did, and what stops it.

use super::change::{write_finished_step, write_objections, write_proposed_step};
use super::page::{BOLD, DIM, HEADING, PLAIN, Page, RED, YELLOW};
use crate::report::model::{ApplyReport, BlockEntry, BlockOutcome, effect_of};

/// Draws what `apply` asks about. Nothing is cut short, since this is what a yes agrees to.
pub fn proposed_blocks(blocks: &[BlockEntry], mut page: Page) -> String {
    write_previews(&mut page, blocks);
    if let Some(effect) = effect_of(blocks) {
        page.gap();
        page.line(0, &[(BOLD, &format!("This will {effect}."))]);
    }
    page.finish()
}

/// Writes each block that has not run, with its steps or with what stops it.
pub(super) fn write_previews(page: &mut Page, blocks: &[BlockEntry]) {
    for block in blocks {
        write_heading(page, block);
        if block.outcome == BlockOutcome::Planned {
            write_steps_to_come(page, block);
        }
        write_reasons(page, block);
        for error in &block.change.errors {
            page.prose(HEADING, error);
        }
    }
}

/// Draws what was done. For a dry run, that is what would be done.
pub fn applied(report: &ApplyReport, mut page: Page) -> String {
    for block in &report.blocks {
        write_heading(&mut page, block);
        if block.outcome == BlockOutcome::Planned {
            write_steps_to_come(&mut page, block);
        } else if block.shows_steps() {
            for step in &block.change.steps {
                write_finished_step(&mut page, block.command_of(step), step);
            }
        }
        if !matches!(block.outcome, BlockOutcome::Refused | BlockOutcome::HeldUp) {
            for text in block.change.notes.iter().chain(&block.change.undo) {
                page.prose(0, text);
            }
        }
    }
    page.gap();
    for note in &report.notes {
        page.prose(0, note);
    }
    page.gap();
    page.verdict(BOLD, &report.verdict());
    page.finish()
}

/// Draws why some blocks were left undone.
pub fn refused_blocks(report: &ApplyReport, mut page: Page) -> String {
    let extent = if report.may_have_changed_anything() {
        " The other blocks went ahead."
    } else {
        " Nothing was changed."
    };
    page.line(0, &[(RED, "Refused."), (PLAIN, extent)]);
    write_objections(&mut page, &report.refused);
    for block in &report.blocks {
        if block.setback().is_some() && block.outcome != BlockOutcome::Failed {
            write_heading(&mut page, block);
            write_reasons(&mut page, block);
        }
    }
    page.finish()
}

fn write_heading(page: &mut Page, block: &BlockEntry) {
    let place = format!("{}: ", block.labels().join(", "));
    let request = block.request();
    let mut pieces = vec![(DIM, place.as_str()), (BOLD, &request)];
    let setback = block.setback().map(|word| format!(" ({word})"));
    pieces.extend(setback.as_deref().map(|text| (RED, text)));
    if block.is_own == Some(false) {
        pieces.push((YELLOW, " (from an earlier change)"));
    }
    page.gap();
    page.line(0, &pieces);
}

fn write_steps_to_come(page: &mut Page, block: &BlockEntry) {
    if !block.allow.is_empty() {
        page.prose(
            HEADING,
            &format!("The block lifts {}.", block.allow.join(", ")),
        );
    }
    for lifted in &block.lifted {
        page.prose(
            HEADING,
            &format!("Lifted ({}): {}", lifted.guard, lifted.reason),
        );
    }
    for step in &block.change.steps {
        write_proposed_step(page, block.command_of(step), step);
    }
}

fn write_reasons(page: &mut Page, block: &BlockEntry) {
    for note in &block.change.notes {
        page.prose(HEADING * 2, note);
    }
    write_objections(page, &block.change.refused);
}
