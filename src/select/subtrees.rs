//! Units that moved together, and that one command repairs.

use super::names::{Names, Prefer};
use super::states::{Selection, select};
use crate::base::text::command;
use crate::scan::{Action, Finding};
use std::collections::{BTreeMap, BTreeSet};

/// The two folders of a move. Both are empty where the units stayed and their addresses changed.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Folders {
    pub from: String,
    pub to: String,
}

impl Folders {
    /// Takes what is left of two paths without the segments that they end in alike.
    fn between(old: &str, new: &str) -> Self {
        let mut from: Vec<&str> = old.split('/').collect();
        let mut to: Vec<&str> = new.split('/').collect();
        while !from.is_empty() && from.last() == to.last() {
            from.pop();
            to.pop();
        }
        Self {
            from: from.join("/"),
            to: to.join("/"),
        }
    }
}

/// Several units that went from one folder to another unchanged.
pub struct Subtree<'a> {
    pub folders: Folders,
    /// Their states, sorted by address.
    pub findings: Vec<&'a Finding>,
    /// The command that moves exactly these.
    pub command: String,
}

/// Returns the moves that one command with a glob repairs. It reads the old units from git.
pub fn moved_subtrees<'a>(names: &Names<'a>) -> Vec<Subtree<'a>> {
    let scan = names.scan;
    let mut moves = BTreeMap::<Folders, Vec<&Finding>>::new();
    for finding in &scan.findings {
        if let (Some(old), Some(new)) = (finding.status().unit(), finding.status().successor())
            && matches!(finding.action(), Action::Move | Action::Prune)
        {
            moves
                .entry(Folders::between(old, new))
                .or_default()
                .push(finding);
        }
    }

    let mut subtrees = Vec::new();
    for (folders, mut findings) in moves {
        // The first count saves reading git for a unit that moved alone.
        if units_to_move(&findings) < 2 {
            continue;
        }
        findings.retain(|finding| scan.unchanged_successor(finding).is_some());
        let glob = glob_for(&folders.from, &findings);
        if units_to_move(&findings) >= 2 && moves_exactly(names, &glob, &findings) {
            subtrees.push(Subtree {
                folders,
                findings,
                command: command("move", &glob),
            });
        }
    }
    subtrees
}

fn units_to_move(findings: &[&Finding]) -> usize {
    let units: BTreeSet<Option<&str>> = findings
        .iter()
        .filter(|finding| finding.action() == Action::Move)
        .map(|finding| finding.status().unit())
        .collect();
    units.len()
}

fn glob_for(folder: &str, findings: &[&Finding]) -> String {
    if folder.is_empty() {
        return "**".into();
    }
    let top = globset::escape(folder);
    let mut units = findings.iter().map(|finding| finding.status().unit());
    if units.any(|unit| unit == Some(folder)) {
        format!("{{{top},{top}/**}}")
    } else {
        format!("{top}/**")
    }
}

/// With a glob, `move` passes over whatever has no unchanged successor.
fn moves_exactly(names: &Names<'_>, glob: &str, findings: &[&Finding]) -> bool {
    let selection = Selection {
        units: vec![glob.into()],
        workspaces: Vec::new(),
    };
    let selected = select(names, &selection, Prefer::Orphans).unwrap_or_default();
    let moved = selected
        .iter()
        .filter_map(|each| each.finding())
        .filter(|finding| names.scan.unchanged_successor(finding).is_some())
        .map(Finding::state);
    moved.eq(findings.iter().map(|finding| finding.state()))
}
