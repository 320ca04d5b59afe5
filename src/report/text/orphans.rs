//! A scan's orphans, grouped by what to do about them.

use super::page::{BOLD, COMMAND, DETAIL, DIM, HEADING, PLAIN, Page, Piece, RED, YELLOW};
use crate::base::text::{count, printable, some_of};
use crate::report::model::{FindingEntry, MovedSubtree, ScanReport, StatusKind};
use std::collections::{BTreeMap, BTreeSet};
use textwrap::core::display_width;

/// Up to this many orphans are given in full without `--details`, as a failed check needs.
const MOST_IN_FULL: usize = 5;
const MOST_RESOURCE_LINES: usize = 4;
const MOST_UNITS: usize = 5;
/// A wider cell pushes only its own line to the right.
const WIDEST_COLUMN: usize = 44;

/// How much is said of each orphan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    Full,
    OneLine,
}

impl Length {
    /// Chooses by the number of orphans.
    pub fn for_report(report: &ScanReport) -> Self {
        if single_orphans(report).len() <= MOST_IN_FULL {
            Self::Full
        } else {
            Self::OneLine
        }
    }
}

/// Returns the listed orphans that did not move with a whole folder.
fn single_orphans(report: &ScanReport) -> Vec<&FindingEntry> {
    let subtrees = report.moved_subtrees.iter();
    let moved: BTreeSet<&String> = subtrees.flat_map(|it| &it.addresses).collect();
    let mut orphans = report.listed_orphans();
    orphans.retain(|orphan| !moved.contains(&orphan.address));
    orphans
}

/// Writes the folders that have moved, and then the other orphans under a heading for each action.
pub(super) fn write_orphans(page: &mut Page, report: &ScanReport, length: Length) {
    for subtree in &report.moved_subtrees {
        let is_moved = |it: &&FindingEntry| subtree.addresses.binary_search(&it.address).is_ok();
        let moved: Vec<&FindingEntry> = report.findings.iter().filter(is_moved).collect();
        if moved.iter().any(|finding| !finding.is_older) {
            write_subtree(page, subtree, &moved);
        }
    }

    let orphans = single_orphans(report);
    let mut uses = BTreeMap::<&str, usize>::new();
    for orphan in &orphans {
        *uses.entry(&orphan.name).or_default() += 1;
    }
    let has_namesake = |orphan: &FindingEntry| uses[orphan.name.as_str()] > 1;
    for group in orphans.chunk_by(|one, other| title_of(one) == title_of(other)) {
        page.gap();
        page.line(
            0,
            &[(BOLD, &format!("{} ({})", title_of(group[0]), group.len()))],
        );
        if length == Length::OneLine {
            write_lines(page, group, &has_namesake);
            continue;
        }
        for (position, orphan) in group.iter().enumerate() {
            if position > 0 {
                page.gap();
            }
            write_in_full(page, orphan, has_namesake(orphan));
        }
    }
    if length == Length::OneLine {
        page.gap();
        page.prose(
            0,
            "Add --details for each orphan's evidence and command, or use --format html.",
        );
    }
}

fn title_of(orphan: &FindingEntry) -> String {
    let mut title = format!("To {}", orphan.action.name());
    if orphan.may_bill() {
        title += ", may bill";
    }
    if orphan.is_tolerated() {
        title += ", tolerated";
    }
    title
}

/// Writes a table with a line for each orphan, and then the first one's command.
fn write_lines(
    page: &mut Page,
    group: &[&FindingEntry],
    has_namesake: &dyn Fn(&FindingEntry) -> bool,
) {
    let rows: Vec<[String; 4]> = group
        .iter()
        .map(|it| cells_of(it, has_namesake(it)))
        .collect();
    let width_of = |column: usize| {
        let widths = rows.iter().map(|row| display_width(&row[column]));
        widths.filter(|width| *width <= WIDEST_COLUMN).max()
    };
    let widths = [0, 1, 2].map(|column| width_of(column).unwrap_or(WIDEST_COLUMN));
    for (orphan, row) in group.iter().zip(&rows) {
        let [name, history, owners] = [0, 1, 2].map(|column| padded(&row[column], widths[column]));
        let pieces = [
            (BOLD, &name),
            (PLAIN, &history),
            (PLAIN, &owners),
            (PLAIN, &row[3]),
        ];
        let mut line = vec![mark(orphan.status), (PLAIN, " ")];
        line.extend(pieces.map(|(style, text)| (style, text.as_str())));
        page.line(HEADING, &line);
    }

    let commands: BTreeSet<&String> = group.iter().filter_map(|it| it.command.as_ref()).collect();
    let lead = if commands.len() > 1 {
        "For the first: "
    } else {
        ""
    };
    if let Some(command) = &group[0].command {
        page.line(HEADING + 2, &[(DIM, lead), (COMMAND, command)]);
    }
}

/// Returns an orphan's name, its history, its owners and what it holds.
fn cells_of(orphan: &FindingEntry, has_namesake: bool) -> [String; 4] {
    let name = if has_namesake {
        &orphan.address
    } else {
        &orphan.name
    };
    let history = match (&orphan.removal, &orphan.written) {
        (Some(commit), _) => format!("{} {} by {}", orphan.event, commit.time.ago, commit.author),
        (None, Some(written)) => format!("{}, written {}", orphan.what_happened, written.ago),
        (None, None) => orphan.what_happened.clone(),
    };
    let mut contents = orphan.gist();
    for tag in orphan.tags() {
        contents += &format!(" [{tag}]");
    }
    [name, &history, &some_of(&orphan.owners, 2), &contents].map(|it| printable(it).into())
}

/// A column that is empty on every line takes no room.
fn padded(text: &str, width: usize) -> String {
    if width == 0 && text.is_empty() {
        return String::new();
    }
    format!(
        "{text}{}  ",
        " ".repeat(width.saturating_sub(display_width(text)))
    )
}

fn write_in_full(page: &mut Page, orphan: &FindingEntry, has_namesake: bool) {
    page.heading(mark(orphan.status), &orphan.name, &orphan.what_happened);
    let changed_only_its_address = orphan.unit.is_some() && orphan.unit == orphan.successor;
    if has_namesake || changed_only_its_address {
        page.line(DETAIL, &[(DIM, &orphan.address)]);
    }
    for lead in orphan.leads() {
        page.line(DETAIL, &[(DIM, &lead)]);
    }
    page.list(
        DETAIL,
        &orphan.resource_summary(MOST_RESOURCE_LINES),
        usize::MAX,
    );
    page.prose(DETAIL, &orphan.explanation());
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
    let changed = moved
        .iter()
        .filter(|it| it.may_be_replaced)
        .map(|it| &it.name);
    let changed = some_of(changed, MOST_UNITS);
    if !changed.is_empty() {
        page.prose(
            DETAIL,
            &format!("These have other inputs now, so each may be a replacement: {changed}."),
        );
    }
    page.prose(
        DETAIL,
        "These units have no state at their new addresses, so applying them would start from \
         nothing.",
    );
    page.line(DETAIL, &[(COMMAND, &subtree.command)]);
}

fn names_of<'a>(findings: &[&'a FindingEntry]) -> Vec<&'a str> {
    findings
        .iter()
        .map(|finding| finding.name.as_str())
        .collect()
}

/// Returns the sign that stands before a finding of some status.
pub(super) fn mark(status: StatusKind) -> Piece<'static> {
    match status {
        StatusKind::Renamed => (YELLOW, "~"),
        StatusKind::Deleted | StatusKind::Expired => (RED, "-"),
        StatusKind::Unclaimed => (YELLOW, "?"),
        StatusKind::Owned
        | StatusKind::Ignored
        | StatusKind::Foreign
        | StatusKind::OtherEnvironment
        | StatusKind::Uncertain
        | StatusKind::OnBranch => (DIM, "="),
    }
}
