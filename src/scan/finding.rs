//! A state or a lock that no live unit owns, and what to do about it.

use super::declared::declaration::Declaration;
use super::doubt::Doubt;
use super::evidence::Evidence;
use super::status::Status;
use crate::backend::StateRef;
use crate::config::Acknowledged;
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

/// What to do about a finding, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    /// It is `Review` wherever a doubt stands against `undoubted_action`.
    pub action: Action,
    /// The action that a person gets back by lifting the guard of every doubt.
    pub undoubted_action: Action,
    /// Why that action, as whole sentences.
    pub reason: String,
    /// What speaks against changing the state, whichever command is tried.
    pub doubts: Vec<Doubt>,
    /// The paths of the live units that may be waiting for the state.
    pub candidates: Vec<String>,
}

impl Advice {
    /// Advises an action that nothing speaks against.
    pub(super) fn new(action: Action, reason: impl Into<String>) -> Self {
        Self {
            action,
            undoubted_action: action,
            reason: reason.into(),
            doubts: Vec::new(),
            candidates: Vec::new(),
        }
    }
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

    /// Returns what the `moved` and `removed` blocks say of it as a whole.
    pub fn declaration(&self) -> Option<&Declaration> {
        self.evidence.ruling.declaration.as_ref()
    }

    /// Returns the block that lets it wait, unless its day has come or another block declares it.
    pub fn acknowledgement(&self) -> Option<&Acknowledged> {
        self.evidence.ruling.acknowledgement.as_deref()
    }

    /// Whether its unit has a successor, and it holds something that the successor may need.
    pub fn is_rename(&self) -> bool {
        self.status().successor().is_some() && !self.evidence.stored.is_vacant()
    }

    /// Whether its successor has other inputs, and no block says that it is the same unit.
    pub fn may_be_replaced(&self) -> bool {
        !self.evidence.changed_inputs.is_empty() && self.declaration().is_none()
    }

    /// Whether nothing that we know of still manages the state.
    pub fn is_orphan(&self) -> bool {
        self.status().kind().is_orphan()
    }
}
