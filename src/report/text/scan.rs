//! A scan for people. Each orphan has its verdict first, then the evidence, then the command.

use super::blocks::write_previews;
use super::page::{BOLD, COMMAND, DETAIL, DIM, GREEN, PLAIN, Page, Piece, RED, YELLOW};
use crate::base::text::{count, some_of};
use crate::report::model::{Action, FindingEntry, MovedSubtree, ScanReport, StatusKind};
use std::collections::{BTreeMap, BTreeSet};

/// Beyond this many orphans, each gets only its heading and its command.
const MOST_IN_FULL: usize = 20;
/// Beyond this many, findings that need the same command or none are summed up.
const MOST_ALIKE: usize = 3;
const MOST_BUCKETS: usize = 10;
const MOST_EMPTY_STATES: usize = 10;
const MOST_RESOURCE_LINES: usize = 4;
const MOST_UNITS: usize = 5;

/// How much is said of one orphan.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Length {
    Full,
    Brief,
}

/// Draws the report of `plan` or `check`.
pub fn scan(report: &ScanReport, mut page: Page) -> String {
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
    write_orphans(&mut page, report);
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
    page.gap();
    for note in &report.notes {
        page.prose(0, &format!("Note: {}", note.text));
    }

    page.gap();
    let is_clean = report.orphans().is_empty()
        && report.misplaced.is_empty()
        && report.blocks().is_empty()
        && report.is_complete();
    let style = if is_clean { GREEN } else { BOLD };
    page.verdict(style, &report.verdict());
    if let Some(why) = report.incompleteness() {
        page.prose(0, &why);
    }
    page.finish()
}

fn write_orphans(page: &mut Page, report: &ScanReport) {
    let mut orphans = report.listed_orphans();
    let mut namesakes = BTreeMap::<&str, usize>::new();
    for orphan in &orphans {
        *namesakes.entry(&orphan.name).or_default() += 1;
    }

    for subtree in &report.moved_subtrees {
        let addresses: BTreeSet<&String> = subtree.addresses.iter().collect();
        let is_moved = |finding: &FindingEntry| addresses.contains(&finding.address);
        let moved: Vec<&FindingEntry> = report
            .findings
            .iter()
            .filter(|each| is_moved(each))
            .collect();
        if moved.iter().any(|finding| !finding.is_older) {
            write_subtree(page, subtree, &moved);
        }
        orphans.retain(|orphan| !is_moved(orphan));
    }

    let is_empty = |orphan: &FindingEntry| {
        orphan.action == Action::Prune && orphan.what_blocks_say().is_none()
    };
    let empty: Vec<&FindingEntry> = orphans
        .iter()
        .copied()
        .filter(|each| is_empty(each))
        .collect();
    let sums_up_empty = empty.len() > MOST_ALIKE;
    if sums_up_empty {
        orphans.retain(|orphan| !is_empty(orphan));
    }
    for (position, orphan) in orphans.iter().enumerate() {
        let length = if position < MOST_IN_FULL {
            Length::Full
        } else {
            Length::Brief
        };
        write_heading(page, orphan, length);
        let has_namesake = namesakes[orphan.name.as_str()] > 1;
        let changed_only_its_address = orphan.unit.is_some() && orphan.unit == orphan.successor;
        if has_namesake || (changed_only_its_address && length == Length::Full) {
            page.line(DETAIL, &[(DIM, &orphan.address)]);
        }
        write_details(page, orphan, length);
    }
    if sums_up_empty {
        page.gap();
        page.heading((RED, "-"), &count(empty.len(), "empty state"), "");
        page.list(DETAIL, &names_of(&empty), MOST_EMPTY_STATES);
        page.line(DETAIL, &[(COMMAND, "tgorphan prune")]);
    }
}

fn names_of<'a>(findings: &[&'a FindingEntry]) -> Vec<&'a str> {
    findings
        .iter()
        .map(|finding| finding.name.as_str())
        .collect()
}

fn mark(status: StatusKind) -> Piece<'static> {
    match status {
        StatusKind::Renamed => (YELLOW, "~"),
        StatusKind::Deleted => (RED, "-"),
        StatusKind::Unclaimed => (YELLOW, "?"),
        StatusKind::Owned
        | StatusKind::Ignored
        | StatusKind::Foreign
        | StatusKind::OtherEnvironment
        | StatusKind::Uncertain
        | StatusKind::OnBranch => (DIM, "="),
    }
}

fn write_heading(page: &mut Page, orphan: &FindingEntry, length: Length) {
    let mut summary = orphan.what_happened.clone();
    if length == Length::Brief && orphan.resource_count() > 0 {
        summary += &format!("; {}", count(orphan.resource_count(), "resource"));
    }
    if orphan.is_tolerated() {
        summary += " (tolerated)";
    }
    page.gap();
    page.heading(mark(orphan.status), &orphan.name, &summary);
}

fn write_details(page: &mut Page, orphan: &FindingEntry, length: Length) {
    if length == Length::Full {
        let resources = orphan.resource_summary(MOST_RESOURCE_LINES);
        page.list(DETAIL, &resources, MOST_RESOURCE_LINES);
        page.prose(DETAIL, &orphan.explanation());
    } else if let Some(said) = orphan.what_blocks_say() {
        page.prose(DETAIL, &said);
    }
    if let Some(kept) = orphan.what_is_kept(MOST_RESOURCE_LINES) {
        page.prose(DETAIL, &kept);
    }
    if let Some(lock) = &orphan.lock {
        page.prose(DETAIL, &format!("Locked by {}.", lock.holder));
    }
    if let Some(command) = &orphan.command {
        page.line(DETAIL, &[(COMMAND, command)]);
    }
}

fn write_subtree(page: &mut Page, subtree: &MovedSubtree, moved: &[&FindingEntry]) {
    let MovedSubtree { from, to, when, .. } = subtree;
    let states = count(moved.len(), "state");
    let as_folder = |path: &str| format!("{}/", if path.is_empty() { "." } else { path });
    let mark = mark(StatusKind::Renamed);
    page.gap();
    if from == to {
        let summary = format!("left behind when the addresses changed{when}");
        page.heading(mark, &states, &summary);
    } else {
        let summary = format!("moved to {}{when}; {states}", as_folder(to));
        page.heading(mark, &as_folder(from), &summary);
    }
    page.list(DETAIL, &names_of(moved), MOST_UNITS);
    page.prose(
        DETAIL,
        "These units have no state at their new addresses, so applying them would start from \
         nothing.",
    );
    page.line(DETAIL, &[(COMMAND, &subtree.command)]);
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
