//! What a scan has found out about a state that no live unit owns.

use super::declared::declaration::Ruling;
use super::merge::Merge;
use super::namespace::Placement;
use super::status::Status;
use crate::backend::StateRef;
use crate::base::text::printable;
use crate::history::{Declared, Departure, Likeness};
use crate::store::{Fetched, Lock, Object};
use crate::tfstate::{Content, State};

/// What the scan found at an address.
#[derive(Clone, Debug)]
pub enum Stored {
    /// There is no state.
    Absent,
    /// There is a state, which was not downloaded or could not be.
    Unread(Box<Object>),
    Read(Box<Fetched>),
}

impl Stored {
    /// Returns the version that was judged, if there is a state.
    pub fn object(&self) -> Option<&Object> {
        match self {
            Self::Absent => None,
            Self::Unread(object) => Some(object),
            Self::Read(fetched) => Some(&fetched.object),
        }
    }

    /// Returns the state, if it was downloaded.
    pub fn state(&self) -> Option<&State> {
        match self {
            Self::Absent | Self::Unread(_) => None,
            Self::Read(fetched) => Some(&fetched.state),
        }
    }

    /// Returns the state, if it was downloaded and we can tell what it tracks.
    pub fn legible_state(&self) -> Option<&State> {
        self.state().filter(|state| state.content.is_legible())
    }

    /// Returns what kind of thing it holds, if that is known.
    pub fn content(&self) -> Option<Content> {
        match self {
            Self::Absent => Some(Content::Absent),
            Self::Unread(_) => None,
            Self::Read(fetched) => Some(fetched.state.content),
        }
    }

    /// Whether it is known that nothing would be lost by overwriting it.
    pub fn is_vacant(&self) -> bool {
        self.content().is_some_and(Content::is_vacant)
    }
}

/// A unit that history takes for a possible heir, with what it has in the orphan's workspace.
#[derive(Clone, Debug)]
pub struct HeirState {
    pub path: String,
    pub why: Likeness,
    /// The orphan's resources whose names it spells out.
    pub declared: Vec<Declared>,
    /// Whether it lies on another branch or in another tree.
    pub is_outsider: bool,
    /// The variables that its address reads, and that the former unit's did not.
    pub new_variables: Vec<String>,
    /// `None` if its address in the orphan's environment is not known, or could not be read.
    pub stored: Option<Stored>,
}

/// All that the advice on one state rests on.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The state, also where there is only a lock.
    pub state: StateRef,
    pub status: Status,
    pub stored: Stored,
    pub lock: Option<Lock>,
    /// Where it lies, counting the namespaces of the tree's other environments too.
    pub placement: Placement,
    /// What the successor has in the same workspace and environment. It is `None` if there is no
    /// successor, or if its address there is not known or was not listed.
    pub successor_state: Option<Stored>,
    pub heirs: Vec<HeirState>,
    /// Another unit that had its address, if the resources bear that one's names and not its own
    /// unit's.
    pub other_writer: Option<String>,
    /// How a successor that has no state yet differs from what this one holds.
    pub departure: Option<Departure>,
    /// The inputs that such a successor sets otherwise than the former unit did.
    pub changed_inputs: Vec<String>,
    /// How far its unit's removal has got. A state with no former unit counts as merged.
    pub merge: Merge,
    /// The removal is not merged, and `require_merged` covers its unit.
    pub must_be_merged: bool,
    /// The deployed branches that the settings name, and that this clone lacks.
    pub missing_branches: Vec<String>,
    /// What the blocks say of it.
    pub ruling: Ruling,
}

impl Evidence {
    /// Starts the evidence on a state of which nothing more is known yet.
    pub fn new(state: StateRef, status: Status, stored: Stored) -> Self {
        Self {
            state,
            status,
            stored,
            lock: None,
            placement: Placement::Outside,
            successor_state: None,
            heirs: Vec::new(),
            other_writer: None,
            departure: None,
            changed_inputs: Vec::new(),
            merge: Merge::Merged { on: None },
            must_be_merged: false,
            missing_branches: Vec::new(),
            ruling: Ruling::default(),
        }
    }

    /// Returns what a message calls an orphan, safe to print.
    pub fn name(&self) -> String {
        printable(&self.status.name_of(&self.state)).into()
    }
}
