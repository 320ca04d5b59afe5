//! One reason to think that an orphan is still in use. The rules are in `doubts`.

use crate::config::Guard;

/// Which guard a doubt raises, and against what.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoubtKind {
    Unresolved,
    NoHistory,
    InUse,
    Unmerged,
    /// The `renamed` guard, against a destroy: a live unit may still need the resources.
    Renamed,
    /// The `renamed` guard, against a move too: this is not the state that the successor needs.
    Superseded,
    /// The `lost-config` guard, against a destroy.
    LostConfig,
}

impl DoubtKind {
    /// Returns the guard that it raises.
    pub fn guard(self) -> Guard {
        match self {
            Self::Unresolved => Guard::Unresolved,
            Self::NoHistory => Guard::NoHistory,
            Self::InUse => Guard::InUse,
            Self::Unmerged => Guard::Unmerged,
            Self::Renamed | Self::Superseded => Guard::Renamed,
            Self::LostConfig => Guard::LostConfig,
        }
    }
}

/// Something that we can see, and that speaks against settling an orphan as it seems to call for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub kind: DoubtKind,
    /// The fact and why it matters, as whole sentences.
    pub reason: String,
    /// How to find out, as whole sentences.
    pub remedy: String,
}

impl Doubt {
    pub(super) fn new(kind: DoubtKind, reason: String, remedy: impl Into<String>) -> Self {
        Self {
            kind,
            reason,
            remedy: remedy.into(),
        }
    }
}
