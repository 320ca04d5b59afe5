//! A state or lock that no live unit owns.

use crate::backend::Address;
use crate::store::{Fetched, Lock, Object};
use crate::tfstate::{Content, State};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    OtherEnvironment,
    Uncertain,
    Renamed,
    Deleted,
    OnBranch,
    Unclaimed,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::OtherEnvironment => "other-environment",
            Self::Uncertain => "uncertain",
            Self::Renamed => "renamed",
            Self::Deleted => "deleted",
            Self::OnBranch => "on-branch",
            Self::Unclaimed => "unclaimed",
        }
    }

    pub fn is_orphan(self) -> bool {
        matches!(self, Self::Renamed | Self::Deleted | Self::Unclaimed)
    }
}

/// The most urgent first: until a state is moved, the next apply of its unit starts from nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    Move,
    Destroy,
    Review,
    Forget,
    Unlock,
    Prune,
    None,
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Move => "move",
            Self::Destroy => "destroy",
            Self::Review => "review",
            Self::Forget => "forget",
            Self::Unlock => "unlock",
            Self::Prune => "prune",
            Self::None => "none",
        }
    }
}

/// What is known of the state that a renamed unit has now.
#[derive(Clone, Default)]
pub enum Succession {
    #[default]
    Unknown,
    Absent,
    Present(Box<Fetched>),
}

#[derive(Clone)]
pub struct Finding {
    /// The state's, also where there is only a lock.
    pub address: Address,
    pub status: Status,
    /// The unit that had it, or that might own it.
    pub unit: Option<String>,
    pub successor: Option<String>,
    /// Where the successor keeps the same workspace, in the same environment.
    pub successor_address: Option<Address>,
    /// An index into the history's former units.
    pub former: Option<usize>,
    pub branch: Option<String>,
    pub object: Option<Object>,
    /// `None` if it was not read.
    pub state: Option<State>,
    pub succession: Succession,
    pub lock: Option<Lock>,
    pub action: Action,
    /// Why that action.
    pub reason: String,
    pub command: Option<String>,
}

impl Finding {
    pub fn new(address: &Address, status: Status, unit: Option<&str>) -> Self {
        Self {
            address: address.clone(),
            successor_address: None,
            status,
            unit: unit.map(String::from),
            successor: None,
            former: None,
            branch: None,
            object: None,
            state: None,
            succession: Succession::Unknown,
            lock: None,
            action: Action::None,
            reason: String::new(),
            command: None,
        }
    }

    pub fn is_orphan(&self) -> bool {
        self.status.is_orphan()
    }

    pub fn content(&self) -> Option<Content> {
        self.state.as_ref().map(|state| state.content)
    }

    /// Its managed instances, if they are known.
    pub fn resources(&self) -> Option<Vec<&str>> {
        self.state
            .as_ref()
            .filter(|state| state.content.is_legible())
            .map(State::addresses)
    }
}
