//! The one word that says what a state holds.

use strum::IntoStaticStr;

/// What a state holds, which decides what may be done with it once it is an orphan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Content {
    /// It tracks at least one managed instance.
    Resources,
    /// It has only outputs or data sources.
    Outputs,
    /// It is a well-formed state of version 3 or 4 with nothing in it.
    Empty,
    /// OpenTofu has encrypted it.
    Encrypted,
    /// It is damaged, is of an unknown version, or is no state at all.
    Unreadable,
    /// There is no state, though there may be a lock.
    Absent,
}

impl Content {
    /// Returns the word that the reports and the manual use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether we can tell which resources the state tracks.
    pub fn is_legible(self) -> bool {
        !matches!(self, Self::Encrypted | Self::Unreadable)
    }

    /// Whether nothing is lost by overwriting the state.
    pub fn is_vacant(self) -> bool {
        matches!(self, Self::Empty | Self::Absent)
    }
}
