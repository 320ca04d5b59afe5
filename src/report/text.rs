//! The report for people: the verdict first, then the evidence, then the command.

use super::page::{BOLD, COMMAND, DIM, GREEN, PLAIN, RED, YELLOW};
use super::{Page, Report, wording};
use crate::base::text::{count, some_of};
use crate::scan::{Action, Finding, Status};
use crate::select::Subtree;
use anstyle::Style;
use std::collections::{BTreeMap, BTreeSet};

/// Beyond this many entries, each gets two lines.
const MOST_IN_FULL: usize = 20;
/// Beyond this many, findings that need the same command or none are listed under one heading.
const MOST_ALIKE: usize = 3;

fn mark(finding: &Finding) -> (Style, &'static str) {
    match finding.status {
        Status::Renamed => (YELLOW, "~"),
        Status::Deleted => (RED, "-"),
        _ => (YELLOW, "?"),
    }
}

pub fn render(report: &Report<'_>, mut page: Page) -> String {
    let scan = report.scan;
    let buckets: Vec<String> = scan
        .tallies
        .iter()
        .map(|(bucket, tally)| format!("{}: {}", bucket.url(), wording::tally(tally)))
        .collect();
    page.list(0, &buckets, 10);

    let mut orphans = report.orphans();
    for subtree in scan.moved_subtrees() {
        let moved: BTreeSet<_> = subtree
            .findings
            .iter()
            .map(|finding| &finding.address)
            .collect();
        orphans.retain(|finding| !moved.contains(&finding.address));
        write_subtree(&mut page, report, &subtree);
    }
    let empty: Vec<&Finding> = orphans
        .iter()
        .copied()
        .filter(|finding| finding.action == Action::Prune)
        .collect();
    if empty.len() > MOST_ALIKE {
        orphans.retain(|finding| finding.action != Action::Prune);
    }
    let mut namesakes = BTreeMap::<String, usize>::new();
    for finding in scan.orphans() {
        *namesakes.entry(wording::name(finding)).or_default() += 1;
    }
    for (index, finding) in orphans.iter().enumerate() {
        let is_ambiguous = namesakes[&wording::name(finding)] > 1;
        write_orphan(
            &mut page,
            report,
            finding,
            index < MOST_IN_FULL,
            is_ambiguous,
        );
    }
    if empty.len() > MOST_ALIKE {
        page.gap();
        page.heading((RED, "-"), &count(empty.len(), "empty state"), "");
        page.list(
            6,
            &empty.into_iter().map(wording::name).collect::<Vec<_>>(),
            10,
        );
        page.line(6, &[(COMMAND, "tgorphan prune")]);
    }
    write_others(&mut page, report);

    page.gap();
    let style = if scan.orphans().next().is_none() && scan.is_complete() {
        GREEN
    } else {
        BOLD
    };
    page.line(0, &[(style, &report.verdict())]);
    report
        .incompleteness()
        .into_iter()
        .for_each(|why| page.prose(0, &why));
    page.finish()
}

fn write_orphan(
    page: &mut Page,
    report: &Report<'_>,
    finding: &Finding,
    in_full: bool,
    with_address: bool,
) {
    page.gap();
    let size = finding
        .resources()
        .filter(|all| !in_full && !all.is_empty())
        .map(|all| format!("; {}", count(all.len(), "resource")));
    let tolerated = if report.is_tolerated(finding) {
        " (tolerated)"
    } else {
        ""
    };
    page.heading(
        mark(finding),
        &wording::name(finding),
        &format!(
            "{}{}{tolerated}",
            report.evidence(finding),
            size.unwrap_or_default()
        ),
    );
    if with_address || (in_full && finding.unit.is_some() && finding.unit == finding.successor) {
        page.line(6, &[(DIM, &finding.address.url())]);
    }
    if in_full {
        page.list(6, &wording::resources(finding, 4), 4);
        page.prose(6, &finding.reason);
    }
    if let Some(lock) = &finding.lock {
        page.prose(6, &format!("Locked by {}.", lock.describe()));
    }
    finding
        .command
        .iter()
        .for_each(|command| page.line(6, &[(COMMAND, command)]));
}

fn write_subtree(page: &mut Page, report: &Report<'_>, subtree: &Subtree<'_>) {
    let Subtree {
        from,
        to,
        findings,
        command,
    } = subtree;
    let (states, when) = (count(findings.len(), "state"), report.when(findings[0]));
    let folder = |path: &str| {
        if path.is_empty() {
            "./".into()
        } else {
            format!("{path}/")
        }
    };
    page.gap();
    if from == to {
        page.heading(
            (YELLOW, "~"),
            &states,
            &format!("left behind when the addresses changed{when}"),
        );
    } else {
        page.heading(
            (YELLOW, "~"),
            &folder(from),
            &format!("moved to {}{when}; {states}", folder(to)),
        );
    }
    page.list(
        6,
        &findings
            .iter()
            .map(|finding| wording::name(finding))
            .collect::<Vec<_>>(),
        5,
    );
    page.prose(6, "These units have no state at their new addresses, so applying them would start from nothing.");
    page.line(6, &[(COMMAND, command)]);
}

fn write_others(page: &mut Page, report: &Report<'_>) {
    for status in [
        Status::Uncertain,
        Status::OnBranch,
        Status::OtherEnvironment,
    ] {
        let findings: Vec<&Finding> = report
            .scan
            .findings
            .iter()
            .filter(|finding| finding.status == status)
            .collect();
        if findings.is_empty() {
            continue;
        }
        page.gap();
        page.heading(
            (DIM, "="),
            &format!("{} {}", findings.len(), status.name()),
            if findings.len() == 1 {
                "not an orphan"
            } else {
                "not orphans"
            },
        );
        for finding in findings.iter().take(MOST_ALIKE) {
            page.line(6, &[(PLAIN, &finding.address.url())]);
            page.prose(8, &finding.reason);
        }
        if findings.len() > MOST_ALIKE {
            page.line(
                6,
                &[(
                    DIM,
                    &format!(
                        "and {} more, which --format json lists",
                        findings.len() - MOST_ALIKE
                    ),
                )],
            );
        }
    }
    for collision in &report.scan.collisions {
        page.gap();
        page.heading((RED, "!"), &collision.address.url(), "collision");
        page.prose(
            6,
            &format!(
                "{} share this state, so each would destroy the others' resources.",
                some_of(&collision.units, 5)
            ),
        );
    }
    page.gap();
    report
        .scan
        .notes
        .iter()
        .for_each(|note| page.prose(0, &format!("Note: {}", note.failure.message)));
}
