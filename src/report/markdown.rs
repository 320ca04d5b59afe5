//! A job summary or a pull-request comment.

use super::{Report, wording};
use crate::base::text::{count, printable};
use crate::scan::Finding;

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_BYTES: usize = 60_000;
/// No single name may use up the page.
const LONGEST_TEXT: usize = 2_000;

/// Text that can hold no markup, link or mention.
fn plain(text: &str) -> String {
    let text = printable(text);
    let mut escaped = String::new();
    for c in text.chars().take(LONGEST_TEXT) {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            // GitHub finds mentions and links after unescaping, so only an invisible joiner stops them.
            '@' | '#' => escaped += &format!("\\{c}&#8288;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '!' => {
                escaped += &format!("\\{c}")
            }
            c => escaped.push(c),
        }
    }
    escaped
        .replace("://", ":&#8288;//")
        .replace("www.", "www&#8288;.")
}

/// A code span, in which everything is text.
fn code(text: &str) -> String {
    let text = printable(text);
    if text.contains(['`', '<', '>', '|']) || text.len() > LONGEST_TEXT {
        format!("<code>{}</code>", plain(&text))
    } else {
        format!("`{text}`")
    }
}

fn row(report: &Report<'_>, finding: &Finding) -> String {
    let tolerated = if report.is_tolerated(finding) {
        " (tolerated)"
    } else {
        ""
    };
    let resources: Vec<String> = wording::resources(finding, 3)
        .iter()
        .map(|line| code(line))
        .collect();
    let content = if resources.is_empty() {
        finding
            .content()
            .map_or("not read", |content| content.name())
            .into()
    } else {
        resources.join("<br>")
    };
    let (name, evidence) = (
        code(&wording::name(finding)),
        plain(&report.evidence(finding)),
    );
    format!(
        "| {name} | {evidence}{tolerated} | {content} | {} |\n",
        finding.command.as_deref().map(code).unwrap_or_default()
    )
}

pub fn render(report: &Report<'_>) -> String {
    let scan = report.scan;
    let mut lines = vec![format!("### tgorphan: {}\n\n", report.verdict())];
    lines.extend(
        report
            .incompleteness()
            .map(|why| format!("**{}**\n\n", plain(&why))),
    );
    lines.extend(
        scan.errors
            .iter()
            .take(10)
            .map(|error| format!("- Error: {}\n\n", plain(&error.failure.sentence()))),
    );
    let orphans = report.orphans();
    if !orphans.is_empty() {
        lines
            .push("| Orphan | What happened | Tracks | To settle it |\n|---|---|---|---|\n".into());
        lines.extend(orphans.iter().map(|finding| row(report, finding)));
        lines.push("\n".into());
    }
    let item = |lead: &str, subject: &str, text: &str| {
        format!("- {lead} {}: {}\n", code(subject), plain(text))
    };
    lines.extend(
        scan.collisions
            .iter()
            .map(|each| item("Collision on", &each.address.url(), &each.units.join(", "))),
    );
    lines.extend(
        scan.unresolved()
            .filter_map(|unit| Some(item("Unresolved", &unit.path, &unit.problem()?.reason))),
    );
    lines.extend(
        scan.notes
            .iter()
            .map(|note| item("Note on", &note.subject, &note.failure.message)),
    );
    lines.extend(
        scan.tallies
            .iter()
            .map(|(bucket, tally)| item("Scanned", &bucket.url(), &wording::tally(tally))),
    );
    let others = scan.findings.iter().filter(|finding| !finding.is_orphan());
    lines.extend(others.map(|finding| {
        item(
            &format!("Not an orphan, but {}", finding.status.name()),
            &finding.address.url(),
            &finding.reason,
        )
    }));

    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        if text.len() + line.len() > MOST_BYTES {
            return text
                + &format!(
                    "\n{} did not fit. `tgorphan plan` shows everything.\n",
                    count(lines.len() - index, "more line")
                );
        }
        text += line;
    }
    text
}
