//! Fills `page.html`.

use super::diagram::{BOX_HEIGHT, BOX_WIDTH, Diagrams};
use super::neighbours::Neighbours;
use crate::base::Result;
use crate::base::text::{count, printable_lines};
use crate::report::model::{FindingEntry, GraphReport, ScanReport};
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use miette::IntoDiagnostic;
use sha2::{Digest, Sha256};
use std::collections::BTreeSet;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// A finding's evidence describes its resources in about this many lines.
const MOST_RESOURCE_LINES: usize = 12;

#[derive(Template)]
#[template(path = "page.html", config = "src/report/html/askama.toml")]
struct Page<'a> {
    report: &'a ScanReport,
    totals: Vec<Total>,
    /// The orphans in the order of the text report, and then the other findings.
    rows: Vec<Row<'a>>,
    actions: BTreeSet<&'static str>,
    owners: BTreeSet<&'a str>,
    /// A mirror has none, and the column is then left out.
    has_write_times: bool,
    diagrams: Diagrams<'a>,
    /// The page may run no script but the one with this hash.
    script_hash: String,
}

struct Total {
    number: usize,
    label: &'static str,
}

struct Row<'a> {
    finding: &'a FindingEntry,
    resources: Vec<String>,
    /// A line for each type that may bill.
    billable: Vec<String>,
    /// The units that its unit depends on, and those that depend on it.
    needs: String,
    needed_by: String,
}

/// Draws the report of `plan` or `check`, with the parts of `graph` around its former units.
pub fn scan(report: &ScanReport, graph: &GraphReport) -> Result<String> {
    let neighbours = Neighbours::new(graph);
    let orphans = report.orphans();
    let others = report.findings.iter().filter(|it| !it.status.is_orphan());
    let findings: Vec<&FindingEntry> = orphans.iter().copied().chain(others).collect();
    let owners = findings.iter().flat_map(|finding| &finding.owners);
    let page = Page {
        report,
        totals: totals(report, &orphans),
        rows: findings.iter().map(|it| Row::of(it, &neighbours)).collect(),
        actions: findings.iter().map(|it| it.action.name()).collect(),
        owners: owners.map(String::as_str).collect(),
        has_write_times: findings.iter().any(|it| it.written.is_some()),
        diagrams: Diagrams::around(
            &neighbours,
            orphans.iter().filter_map(|it| it.unit.as_deref()),
        ),
        // A checkout on Windows may have given the script carriage returns, which the page loses.
        script_hash: BASE64_STANDARD.encode(Sha256::digest(SCRIPT.replace('\r', ""))),
    };
    let html = printable_lines(&page.render().into_diagnostic()?);
    // A CI runner would obey `##[` in a name, if the page went to a job's log.
    Ok(html.replace("##", "#&#35;") + "\n")
}

fn totals(report: &ScanReport, orphans: &[&FindingEntry]) -> Vec<Total> {
    let states = report.buckets.iter().map(|bucket| bucket.tally.states);
    let totals = [
        (orphans.len(), "Orphans"),
        (
            orphans.iter().filter(|it| it.may_bill()).count(),
            "May bill",
        ),
        (
            orphans.iter().map(|it| it.resource_count()).sum(),
            "Resources",
        ),
        (states.sum(), "All states"),
        (report.units, "Live units"),
    ];
    totals.map(|(number, label)| Total { number, label }).into()
}

impl Page<'_> {
    fn columns(&self) -> usize {
        4 + usize::from(!self.owners.is_empty()) + usize::from(self.has_write_times)
    }
}

impl<'a> Row<'a> {
    fn of(finding: &'a FindingEntry, neighbours: &Neighbours<'_>) -> Self {
        let unit = finding
            .unit
            .as_deref()
            .filter(|_| finding.status.is_orphan());
        let (needs, needed_by) = unit.map(|it| neighbours.in_words(it)).unwrap_or_default();
        let types = finding.resources.iter().flat_map(|it| it.by_type());
        Self {
            finding,
            resources: finding.resource_summary(MOST_RESOURCE_LINES),
            billable: types
                .filter(|it| it.may_bill)
                .map(|it| it.heading())
                .collect(),
            needs,
            needed_by,
        }
    }

    /// Returns a number by which rows sort as their contents may cost.
    fn weight(&self) -> usize {
        self.finding.billable().len() * 1_000_000 + self.finding.resource_count()
    }
}
