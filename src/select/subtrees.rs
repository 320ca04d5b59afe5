//! Units that moved together, and that one command repairs.

use super::{Names, Prefer};
use crate::base::text::command;
use crate::scan::{Action, Finding, Scan, Status};
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

pub struct Subtree<'a> {
    /// Folders. They are equal, and empty, where the units stayed and their addresses changed.
    pub from: String,
    pub to: String,
    pub findings: Vec<&'a Finding>,
    pub command: String,
}

/// What is left of two paths without the segments that they end in alike.
fn differing_starts(old: &str, new: &str) -> (String, String) {
    let (mut from, mut to): (Vec<&str>, Vec<&str>) =
        (old.split('/').collect(), new.split('/').collect());
    while !from.is_empty() && from.last() == to.last() {
        from.pop();
        to.pop();
    }
    (from.join("/"), to.join("/"))
}

impl Scan {
    pub fn moved_subtrees(&self) -> Vec<Subtree<'_>> {
        let mut groups = BTreeMap::<(String, String), Vec<&Finding>>::new();
        for finding in self.findings.iter().filter(|f| {
            f.status == Status::Renamed && matches!(f.action, Action::Move | Action::Prune)
        }) {
            if let Some((old, new)) = finding.unit.as_ref().zip(finding.successor.as_ref()) {
                groups
                    .entry(differing_starts(old, new))
                    .or_default()
                    .push(finding);
            }
        }
        let (names, mut subtrees) = (LazyCell::new(|| Names::new(self)), Vec::new());
        for ((from, to), mut findings) in groups
            .into_iter()
            .filter(|(_, findings)| findings.len() > 1)
        {
            findings.retain(|finding| self.unchanged_successor(finding).is_some());
            let units: BTreeSet<_> = findings
                .iter()
                .filter(|finding| finding.action == Action::Move)
                .map(|finding| &finding.unit)
                .collect();
            let glob = match globset::escape(&from) {
                _ if from.is_empty() => "**".into(),
                top if findings
                    .iter()
                    .any(|finding| finding.unit.as_ref() == Some(&from)) =>
                {
                    format!("{{{top},{top}/**}}")
                }
                top => format!("{top}/**"),
            };
            if units.len() > 1 && self.moves_exactly(&names, &glob, &findings) {
                subtrees.push(Subtree {
                    from,
                    to,
                    findings,
                    command: command("move", &glob),
                });
            }
        }
        subtrees
    }

    /// With a glob, `move` passes over what has no unchanged successor.
    fn moves_exactly(&self, names: &Names<'_>, glob: &str, findings: &[&Finding]) -> bool {
        let selected = names
            .select(&[glob.into()], &[], Prefer::Orphans)
            .unwrap_or_default();
        let moved = selected
            .iter()
            .filter_map(|choice| choice.finding)
            .filter(|finding| self.unchanged_successor(finding).is_some());
        moved
            .map(|finding| &finding.address)
            .eq(findings.iter().map(|finding| &finding.address))
    }
}
