//! The report of `show`.

use super::change::ObjectionEntry;
use super::finding::{FindingEntry, LockEntry};
use super::resources::Resources;
use super::wording::what_is_kept;
use crate::base::Notice;
use crate::base::time::ago;
use crate::git::Commit;
use crate::plan::{InspectedState, Inspection, Keeping};
use crate::scan::Stored;
use crate::select::Names;
use crate::tfstate::{Content, State};
use jiff::Timestamp;

/// Some states in depth, and what stands in the way of destroying them.
pub struct InspectionReport {
    pub states: Vec<StateEntry>,
    /// Sorted by guard.
    pub objections: Vec<ObjectionEntry>,
    /// Why no destroy could be planned at all.
    pub obstacle: Option<String>,
}

/// One state as it is now.
pub struct StateEntry {
    pub address: String,
    pub unit: Option<String>,
    /// `None` for a live unit's state.
    pub finding: Option<FindingEntry>,
    /// The commit that removed its unit.
    pub removal: Option<CommitEntry>,
    /// The ID of the last commit that had its unit.
    pub last_commit: Option<String>,
    /// The name of what it holds.
    pub content: &'static str,
    /// Its size in bytes, or `None` if there is no state.
    pub size: Option<u64>,
    /// When it was written, and how long ago that is.
    pub written: Option<String>,
    pub lock: Option<LockEntry>,
    /// `None` if there is no successor, or if its state is not known.
    pub successor: Option<SuccessorEntry>,
    /// `None` if what it tracks cannot be read.
    pub resources: Option<Resources>,
    /// The instances that the `keep` settings would spare in a destroy.
    pub kept: Vec<String>,
}

/// A commit, with its date as `2026-01-02`.
pub struct CommitEntry {
    pub id: String,
    pub subject: String,
    pub author: String,
    pub date: String,
}

/// The state that a renamed unit has now.
pub enum SuccessorEntry {
    Absent,
    Present {
        address: String,
        /// How many instances it tracks.
        tracked: usize,
        /// How many of the orphan's instances are among those.
        shared: usize,
    },
}

impl InspectionReport {
    /// Describes what `show` has found.
    pub fn of(
        names: &Names<'_>,
        inspection: &Inspection<'_>,
        keeping: &Keeping,
        now: Timestamp,
    ) -> Self {
        let states = inspection.states.iter();
        Self {
            states: states
                .map(|state| StateEntry::of(names, state, keeping, now))
                .collect(),
            objections: ObjectionEntry::all_of(&inspection.objections),
            obstacle: inspection.obstacle.as_ref().map(Notice::sentence),
        }
    }
}

impl StateEntry {
    fn of(
        names: &Names<'_>,
        inspected: &InspectedState<'_>,
        keeping: &Keeping,
        now: Timestamp,
    ) -> Self {
        let finding = inspected.selected.finding();
        let former = finding.and_then(|finding| names.scan.former_of(finding));
        let object = inspected.fetched.as_ref().map(|fetched| &fetched.object);
        let state = inspected.fetched.as_ref().map(|fetched| &fetched.state);
        let written = object.and_then(|object| object.written);
        let successor_state = finding.and_then(|finding| finding.evidence.successor_state.as_ref());
        Self {
            address: inspected.selected.state.address.url(),
            unit: inspected.selected.unit_path().map(String::from),
            finding: finding.map(|finding| FindingEntry::of(names, finding, keeping, now)),
            removal: former
                .and_then(|former| former.removal.as_ref())
                .map(CommitEntry::of),
            last_commit: former.map(|former| former.last_commit.clone()),
            content: state.map_or(Content::Absent, |state| state.content).name(),
            size: object.map(|object| object.size),
            written: written.map(|written| format!("{written:.0}, {}", ago(written, now))),
            lock: inspected.lock.as_ref().map(LockEntry::of),
            successor: successor_state.and_then(|theirs| SuccessorEntry::of(theirs, state)),
            resources: Resources::of(state),
            kept: keeping.of(&inspected.selected.state.address).to_vec(),
        }
    }

    /// Says what the `keep` settings would spare, if anything.
    pub fn what_is_kept(&self) -> Option<String> {
        what_is_kept(&self.kept, usize::MAX)
    }
}

impl CommitEntry {
    fn of(commit: &Commit) -> Self {
        Self {
            id: commit.id.clone(),
            subject: commit.subject.clone(),
            author: commit.author.clone(),
            date: commit.time.strftime("%Y-%m-%d").to_string(),
        }
    }
}

impl SuccessorEntry {
    fn of(theirs: &Stored, orphan: Option<&State>) -> Option<Self> {
        match theirs {
            Stored::Absent => Some(Self::Absent),
            Stored::Unread(_) => None,
            Stored::Read(theirs) => Some(Self::Present {
                address: theirs.object.address.url(),
                tracked: theirs.state.instances.len(),
                shared: orphan.map_or(0, |orphan| orphan.shared_with(&theirs.state)),
            }),
        }
    }
}
