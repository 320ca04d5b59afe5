//! The report of `plan` and `check`.

use super::blocks;
use super::escape::{code, plain, prose};
use super::size::{MOST_BYTES, as_many_as_fit};
use crate::base::text::some_of;
use crate::report::model::{FindingEntry, ScanReport};

const MOST_ERRORS: usize = 10;
const MOST_RESOURCES: usize = 3;

/// Draws a scan. What matters least comes last, and is left out if the page is full.
pub fn scan(report: &ScanReport) -> String {
    let mut lines = vec![format!("### tgorphan: {}\n\n", plain(&report.verdict()))];
    if let Some(why) = report.incompleteness() {
        lines.push(format!("**{}**\n\n", plain(&why)));
    }
    for error in report.errors.iter().take(MOST_ERRORS) {
        lines.push(format!("- Error: {}\n\n", plain(&error.text)));
    }
    for misplaced in &report.misplaced {
        lines.push(format!(
            "- **Misplaced state:** {}\n\n",
            prose(&misplaced.reason)
        ));
    }
    if let Some(advice) = report.advice_to_declare() {
        lines.push(format!("{}\n\n", prose(&advice)));
    }
    // The blocks come before the table, which could fill the page, and get most of the room.
    lines.extend(blocks::sections(report.blocks(), MOST_BYTES / 4 * 3));
    let orphans = report.listed_orphans();
    if !orphans.is_empty() {
        if !report.blocks().is_empty() {
            lines.push("#### Other orphans\n\n".into());
        }
        lines
            .push("| Orphan | What happened | Tracks | Whom to ask | To settle it |\n|---|---|---|---|---|\n".into());
        let declare = report.declare_command();
        lines.extend(
            orphans
                .into_iter()
                .map(|orphan| table_row(orphan, declare.as_deref())),
        );
        lines.push("\n".into());
    }
    if let Some(older) = report.older_orphans() {
        lines.push(format!("{}\n\n", prose(&older)));
    }
    for collision in &report.collisions {
        lines.push(list_item(
            "Collision on",
            &collision.address,
            &collision.units.join(", "),
        ));
    }
    for unresolved in &report.unresolved {
        if unresolved.is_idle_template {
            continue;
        }
        lines.push(list_item(
            "Unresolved",
            &unresolved.unit,
            &unresolved.reason,
        ));
    }
    for note in &report.notes {
        lines.push(match note.subject.as_str() {
            "" => format!("- Note: {}\n", prose(&note.text)),
            subject => list_item("Note on", subject, &note.text),
        });
    }
    for bucket in &report.buckets {
        lines.push(list_item("Scanned", &bucket.url, &bucket.description()));
    }
    for finding in report
        .findings
        .iter()
        .filter(|each| !each.status.is_orphan())
    {
        let lead = format!("Not an orphan, but {}", finding.status.name());
        lines.push(list_item(&lead, &finding.address, &finding.reason));
    }
    as_many_as_fit(&lines)
}

fn table_row(orphan: &FindingEntry, declare_command: Option<&str>) -> String {
    let name = code(&orphan.name);
    let mut what_happened = plain(&orphan.what_happened);
    if orphan.is_tolerated() {
        what_happened += " (tolerated)";
    }
    if orphan.may_be_replaced {
        what_happened += "<br>Its inputs have changed, so it may be a replacement.";
    }
    if let Some(said) = orphan.what_blocks_say() {
        what_happened += &format!("<br>{}", plain(&said));
    }
    let resources = orphan.resource_summary(MOST_RESOURCES);
    let resources: Vec<String> = resources.iter().map(|line| code(line)).collect();
    let mut tracks = if resources.is_empty() {
        orphan.content.unwrap_or("not read").into()
    } else {
        resources.join("<br>")
    };
    if !orphan.kept.is_empty() {
        let kept = code(&some_of(&orphan.kept, MOST_RESOURCES));
        tracks += &format!("<br>A destroy keeps {kept}");
    }
    let mut command = orphan.command.as_deref().map(code).unwrap_or_default();
    if let Some(declare) = declare_command.filter(|_| orphan.counts == Some(true)) {
        command = format!("{}<br>or by hand: {command}", code(declare));
    }
    let leads = Vec::from_iter(orphan.leads().iter().map(|lead| plain(lead))).join("<br>");
    format!("| {name} | {what_happened} | {tracks} | {leads} | {command} |\n")
}

fn list_item(lead: &str, subject: &str, text: &str) -> String {
    format!("- {lead} {}: {}\n", code(subject), plain(text))
}
