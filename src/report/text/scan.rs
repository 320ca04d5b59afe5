//! A scan for people. It has the verdict first, then what to do, then what else was seen.

use super::blocks::write_previews;
use super::orphans::{Length, mark, write_orphans};
use super::page::{BOLD, DETAIL, DIM, GREEN, PLAIN, Page, RED};
use crate::base::text::some_of;
use crate::report::model::{FindingEntry, ScanReport, StatusKind};

/// Beyond this many, the findings of a status that makes no orphan are only counted.
const MOST_ALIKE: usize = 3;
const MOST_BUCKETS: usize = 10;
const MOST_UNITS: usize = 5;
/// A report with more lines than a small terminal has gives its verdict again at the end.
const LINES_ON_SCREEN: usize = 24;

/// Draws the report of `plan` or `check`.
pub fn scan(report: &ScanReport, length: Length, mut page: Page) -> String {
    write_verdict(&mut page, report);
    let buckets: Vec<String> = report
        .buckets
        .iter()
        .map(|bucket| format!("{}: {}", bucket.url, bucket.description()))
        .collect();
    page.list(0, &buckets, MOST_BUCKETS);

    for misplaced in &report.misplaced {
        page.gap();
        page.heading((RED, "!"), &misplaced.address, "misplaced");
        page.prose(DETAIL, &misplaced.reason);
    }
    write_previews(&mut page, report.blocks());
    write_orphans(&mut page, report, length);
    for text in [report.older_orphans(), report.advice_to_declare()]
        .iter()
        .flatten()
    {
        page.gap();
        page.prose(0, text);
    }
    for status in [
        StatusKind::Uncertain,
        StatusKind::OnBranch,
        StatusKind::OtherEnvironment,
    ] {
        write_other_findings(&mut page, report, status);
    }
    for collision in &report.collisions {
        let units = some_of(&collision.units, MOST_UNITS);
        page.gap();
        page.heading((RED, "!"), &collision.address, "collision");
        page.prose(
            DETAIL,
            &format!("{units} share this state, so each would destroy the others' resources."),
        );
    }
    if !report.notes.is_empty() {
        page.gap();
    }
    for note in &report.notes {
        page.prose(0, &format!("Note: {}", note.text));
    }

    if page.line_count() > LINES_ON_SCREEN {
        page.gap();
        write_verdict(&mut page, report);
    }
    page.finish()
}

fn write_verdict(page: &mut Page, report: &ScanReport) {
    let style = if report.is_good_news() { GREEN } else { BOLD };
    page.verdict(style, &report.verdict());
    if let Some(why) = report.incompleteness() {
        page.prose(0, &why);
    }
}

/// Writes the findings of one status that makes no orphan.
fn write_other_findings(page: &mut Page, report: &ScanReport, status: StatusKind) {
    let findings = report.findings.iter();
    let findings: Vec<&FindingEntry> = findings.filter(|each| each.status == status).collect();
    let summary = match findings.len() {
        0 => return,
        1 => "not an orphan",
        _ => "not orphans",
    };
    page.gap();
    page.heading(
        mark(status),
        &format!("{} {}", findings.len(), status.name()),
        summary,
    );
    for finding in findings.iter().take(MOST_ALIKE) {
        page.line(DETAIL, &[(PLAIN, &finding.address)]);
        page.prose(DETAIL + 2, &finding.reason);
    }
    if findings.len() > MOST_ALIKE {
        let rest = format!(
            "and {} more, which --format json lists",
            findings.len() - MOST_ALIKE
        );
        page.line(DETAIL, &[(DIM, &rest)]);
    }
}
