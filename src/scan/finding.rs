//! A state or a lock that no live unit owns, and what to do about it.

use super::status::Status;
use crate::backend::StateRef;
use crate::store::{Fetched, Lock, Object};
use crate::tfstate::{Content, State};
use strum::IntoStaticStr;

/// What settles a finding. The most urgent comes first: until a state is moved, the next apply of
/// its unit starts from nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Action {
    Move,
    Destroy,
    Review,
    Forget,
    Unlock,
    Prune,
    /// It is no orphan.
    None,
}

impl Action {
    /// Returns the name that the reports use.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What the scan found at an address.
#[derive(Clone, Debug)]
pub enum Stored {
    /// There is no state.
    Absent,
    /// There is a state, which was not downloaded or could not be.
    Unread(Object),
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

/// All that was found out about a state that no live unit owns.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The state, also where there is only a lock.
    pub state: StateRef,
    pub status: Status,
    pub stored: Stored,
    pub lock: Option<Lock>,
    /// What the successor has in the same workspace and environment. It is `None` if there is no
    /// successor, or if its address there is not known or was not listed.
    pub successor_state: Option<Stored>,
}

/// An action, and the reason for it as whole sentences.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    pub action: Action,
    pub reason: String,
}

/// The evidence on a state, and the advice that follows from it.
#[derive(Clone, Debug)]
pub struct Finding {
    pub evidence: Evidence,
    pub advice: Advice,
}

impl Finding {
    /// Returns the state that it is about.
    pub fn state(&self) -> &StateRef {
        &self.evidence.state
    }

    /// Returns who owns the state, might own it, or had it.
    pub fn status(&self) -> &Status {
        &self.evidence.status
    }

    /// Returns what settles it.
    pub fn action(&self) -> Action {
        self.advice.action
    }

    /// Whether nothing that we know of still manages the state.
    pub fn is_orphan(&self) -> bool {
        self.status().kind().is_orphan()
    }
}
