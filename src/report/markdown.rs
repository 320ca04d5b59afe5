//! A job summary or a pull-request comment.

use super::model::{FindingEntry, ScanReport};
use crate::base::text::{count, printable, some_of};

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 60_000;
/// No single name may use up the page.
const LONGEST_TEXT: usize = 2_000;
const MOST_ERRORS: usize = 10;
const MOST_RESOURCES: usize = 3;
/// GitHub finds mentions and links after unescaping, so only this invisible character stops them.
const WORD_JOINER: &str = "&#8288;";

/// Draws a scan. What matters least comes last, and is left out if the page is full.
pub fn scan(report: &ScanReport) -> String {
    let mut lines = vec![format!("### tgorphan: {}\n\n", report.verdict())];
    if let Some(why) = report.incompleteness() {
        lines.push(format!("**{}**\n\n", plain(&why)));
    }
    for error in report.errors.iter().take(MOST_ERRORS) {
        lines.push(format!("- Error: {}\n\n", plain(&error.text)));
    }
    let orphans = report.orphans();
    if !orphans.is_empty() {
        lines
            .push("| Orphan | What happened | Tracks | To settle it |\n|---|---|---|---|\n".into());
        lines.extend(orphans.into_iter().map(table_row));
        lines.push("\n".into());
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
        lines.push(list_item("Note on", &note.subject, &note.text));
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

fn as_many_as_fit(lines: &[String]) -> String {
    let mut text = String::new();
    for (position, line) in lines.iter().enumerate() {
        if text.len() + line.len() > MOST_BYTES {
            let rest = count(lines.len() - position, "more line");
            return format!("{text}\n{rest} did not fit. `tgorphan plan` shows everything.\n");
        }
        text += line;
    }
    text
}

fn table_row(orphan: &FindingEntry) -> String {
    let name = code(&orphan.name);
    let mut what_happened = plain(&orphan.what_happened);
    if orphan.is_tolerated() {
        what_happened += " (tolerated)";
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
    let command = orphan.command.as_deref().map(code).unwrap_or_default();
    format!("| {name} | {what_happened} | {tracks} | {command} |\n")
}

fn list_item(lead: &str, subject: &str, text: &str) -> String {
    format!("- {lead} {}: {}\n", code(subject), plain(text))
}

/// Returns text that can hold no markup, link or mention.
fn plain(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars().take(LONGEST_TEXT) {
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '@' | '#' => escaped += &format!("\\{character}{WORD_JOINER}"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => {
                escaped += &format!("\\{character}");
            }
            _ => escaped.push(character),
        }
    }
    escaped
        .replace("://", &format!(":{WORD_JOINER}//"))
        .replace("www.", &format!("www{WORD_JOINER}."))
}

/// Returns a code span, in which everything is text.
fn code(text: &str) -> String {
    let text = printable(text);
    let could_leave_backticks = text.contains(['`', '<', '>', '|']);
    if could_leave_backticks || text.len() > LONGEST_TEXT {
        format!("<code>{}</code>", plain(&text))
    } else {
        format!("`{text}`")
    }
}
