//! The report of `show`.

use super::change::ObjectionEntry;
use super::finding::{FindingEntry, LockEntry, Moment};
use super::resources::Resources;
use super::wording::what_is_kept;
use crate::base::Notice;
use crate::plan::{InspectedState, Inspection, Keeping};
use crate::scan::{Contacts, Stored};
use crate::select::Names;
use crate::tfstate::{Content, State, Whereabouts};
use jiff::Timestamp;
use std::collections::BTreeMap;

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
    /// The ID of the last commit that had its unit.
    pub last_commit: Option<String>,
    /// The name of what it holds.
    pub content: &'static str,
    /// Its size in bytes, or `None` if there is no state.
    pub size: Option<u64>,
    pub written: Option<Moment>,
    pub lock: Option<LockEntry>,
    /// `None` if there is no successor, or if its state is not known.
    pub successor: Option<SuccessorEntry>,
    /// `None` if what it tracks cannot be read.
    pub resources: Option<Resources>,
    /// Where each of those is, by its address.
    pub whereabouts: BTreeMap<String, Whereabouts>,
    /// The instances that the `keep` settings would spare in a destroy.
    pub kept: Vec<String>,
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
        let mut contacts = Contacts::new(names.scan);
        Self {
            states: states
                .map(|state| StateEntry::of(names, state, keeping, &mut contacts, now))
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
        contacts: &mut Contacts<'_>,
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
            finding: finding
                .map(|finding| FindingEntry::of(names, finding, keeping, contacts, now)),
            last_commit: former.map(|former| former.last_commit.clone()),
            content: state.map_or(Content::Absent, |state| state.content).name(),
            size: object.map(|object| object.size),
            written: written.map(|written| Moment::of(written, now)),
            lock: inspected.lock.as_ref().map(LockEntry::of),
            successor: successor_state.and_then(|theirs| SuccessorEntry::of(theirs, state)),
            resources: Resources::of(state),
            whereabouts: state.map(Whereabouts::in_state).unwrap_or_default(),
            kept: keeping.of(&inspected.selected.state.address).to_vec(),
        }
    }

    /// Says what the `keep` settings would spare, if anything.
    pub fn what_is_kept(&self) -> Option<String> {
        what_is_kept(&self.kept, usize::MAX)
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
