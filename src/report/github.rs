//! Annotations for GitHub Actions. It shows only ten of each level, so the worst come first.

use super::{Report, wording};
use crate::base::paths::relative_name;
use crate::base::text::printable;
use crate::scan::{Action, Status};
use std::collections::BTreeSet;

fn annotation(level: &str, title: &str, place: Option<(String, usize)>, lines: &[&str]) -> String {
    let data = |text: &str| printable(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let place = place
        .map(|(file, line)| format!("file={},line={line},", property(&file)))
        .unwrap_or_default();
    let lines: Vec<String> = lines
        .iter()
        .filter(|line| !line.is_empty())
        .map(|line| data(line))
        .collect();
    format!(
        "::{level} {place}title={}::{}\n",
        property(title),
        lines.join("%0A")
    )
}

pub fn render(report: &Report<'_>) -> String {
    let (scan, tree) = (report.scan, &report.scan.tree);
    let file_of = |path: &str| {
        tree.unit(path)
            .map(|unit| (relative_name(&tree.root, &unit.declared_in), 1))
    };
    let mut text = String::new();
    // One line for all that failed, so that errors cannot crowd out the orphans.
    if let Some(why) = report.incompleteness() {
        let causes: Vec<String> = scan
            .errors
            .iter()
            .take(10)
            .map(|error| error.failure.sentence())
            .collect();
        text += &annotation(
            "error",
            "Incomplete scan",
            None,
            &[&why]
                .into_iter()
                .chain(&causes)
                .map(String::as_str)
                .collect::<Vec<_>>(),
        );
    }
    for finding in report.orphans() {
        let is_mild = report.is_tolerated(finding)
            || (report.fails.is_none() && finding.action == Action::Prune);
        let headline = format!("{}: {}", finding.address.url(), report.evidence(finding));
        let lines = [
            &headline,
            &wording::resources(finding, 4).join(", "),
            &finding.reason,
            finding.command.as_deref().unwrap_or_default(),
        ];
        let title = format!("Orphaned state of {}", wording::name(finding));
        text += &annotation(
            if is_mild { "warning" } else { "error" },
            &title,
            finding.successor.as_deref().and_then(file_of),
            &lines,
        );
    }
    for collision in &scan.collisions {
        let message = format!(
            "{} share {}",
            collision.units.join(", "),
            collision.address.url()
        );
        text += &annotation(
            "warning",
            "Units share a state",
            file_of(&collision.units[0]),
            &[&message],
        );
    }
    for finding in scan
        .findings
        .iter()
        .filter(|finding| finding.status == Status::Uncertain)
    {
        text += &annotation(
            "warning",
            "Uncertain state",
            None,
            &[&finding.address.url(), &finding.reason],
        );
    }
    let mut causes = BTreeSet::new();
    for (unit, problem) in scan
        .unresolved()
        .filter_map(|unit| Some((unit, unit.problem()?)))
        .filter(|(_, problem)| causes.insert(&problem.reason))
    {
        let place = problem
            .place
            .as_ref()
            .map(|place| (relative_name(&tree.root, &place.source.path), place.line()));
        text += &annotation(
            "warning",
            &format!("Unresolved unit {}", unit.path),
            place,
            &[&problem.reason],
        );
    }
    text.extend(
        scan.notes
            .iter()
            .map(|note| annotation("notice", "tgorphan", None, &[&note.failure.message])),
    );
    text + &report.verdict() + "\n"
}
