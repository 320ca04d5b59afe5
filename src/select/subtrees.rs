//! Units that moved together, and that one command repairs.

use super::names::{Names, Prefer};
use super::selected::Naming;
use super::states::{Selection, select};
use crate::base::text::shell_flag;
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
    pub fn between(old: &str, new: &str) -> Self {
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

/// Returns the moves that one command repairs, with a glob where one fits. It reads the old units
/// from git.
pub fn moved_subtrees<'a>(names: &Names<'a>) -> Vec<Subtree<'a>> {
    let scan = names.scan;
    let mut moves = BTreeMap::<Folders, Vec<&Finding>>::new();
    for finding in &scan.findings {
        if let (Some(old), Some(new)) = (finding.status().unit(), finding.status().successor())
            && matches!(finding.action(), Action::Move | Action::Prune)
            && finding.declaration().is_none()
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
        if units_to_move(&findings) < 2 {
            continue;
        }
        let selections = [
            vec![glob_for(&folders.from, &findings)],
            paths_of(&findings),
        ];
        let is_exact = |units: &&Vec<String>| moves_exactly(names, units, &findings);
        if let Some(units) = selections.iter().find(is_exact) {
            let flags: Vec<String> = units
                .iter()
                .map(|unit| shell_flag("--unit", unit))
                .collect();
            subtrees.push(Subtree {
                folders,
                findings,
                command: format!("tgorphan move {}", flags.join(" ")),
            });
        }
    }
    subtrees
}

fn paths_of(findings: &[&Finding]) -> Vec<String> {
    let paths = findings.iter().filter_map(|each| each.status().unit());
    let paths: BTreeSet<&str> = paths.collect();
    paths.into_iter().map(String::from).collect()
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

/// Whether `move` succeeds with these values of `--unit`, and moves just these findings. With a
/// glob it passes over whatever has no unchanged successor, but fails if that is a rename.
fn moves_exactly(names: &Names<'_>, units: &[String], findings: &[&Finding]) -> bool {
    let selection = Selection {
        units: units.to_vec(),
        workspaces: Vec::new(),
    };
    let mut moved = Vec::new();
    for each in select(names, &selection, Prefer::Orphans).unwrap_or_default() {
        let Some(finding) = each.finding() else {
            return false;
        };
        if names.scan.unchanged_successor(finding).is_some() {
            moved.push(finding.state());
        } else if finding.is_rename() || each.naming == Naming::ByItself {
            return false;
        }
    }
    moved
        .into_iter()
        .eq(findings.iter().map(|finding| finding.state()))
}
