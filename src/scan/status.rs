//! Who owns a state, with the evidence for it. docs/findings.md defines each status.

use crate::history::Tie;
use strum::{EnumDiscriminants, IntoDiscriminant, IntoStaticStr};

/// A former unit's place in the history of one scan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FormerId(pub(super) usize);

/// The verdict on one state. Each `unit` is a path from the tree's root.
///
/// No `match` on it has a `_` arm, so the compiler finds all that a new status affects.
#[derive(Clone, Debug, PartialEq, Eq, EnumDiscriminants)]
#[strum_discriminants(name(StatusKind), derive(IntoStaticStr))]
#[strum_discriminants(strum(serialize_all = "kebab-case"))]
#[strum_discriminants(doc = "A [`Status`] without its evidence.")]
pub enum Status {
    /// This live unit owns it.
    Owned { unit: String },
    /// `ignore_states` names it.
    Ignored,
    /// It lies outside every namespace, and nothing ties it to this tree.
    Foreign,
    /// This live unit would own it with other values for its variables.
    OtherEnvironment { unit: String },
    /// This unit or folder cannot be read in full, and might own it.
    Uncertain { unit: String },
    /// A former unit had it, and lives on as the unit `to`.
    Renamed {
        unit: String,
        former: FormerId,
        to: String,
    },
    /// A former unit had it, and has no successor.
    Deleted { unit: String, former: FormerId },
    /// A unit on another branch owns it.
    OnBranch {
        unit: String,
        branch: String,
        tie: Tie,
    },
    /// It lies in the tree's namespace, but no known unit ever had it.
    Unclaimed,
}

impl StatusKind {
    /// Returns the name that the reports use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether nothing that we know of still manages such a state.
    pub fn is_orphan(self) -> bool {
        match self {
            Self::Renamed | Self::Deleted | Self::Unclaimed => true,
            Self::Owned
            | Self::Ignored
            | Self::Foreign
            | Self::OtherEnvironment
            | Self::Uncertain
            | Self::OnBranch => false,
        }
    }
}

impl Status {
    /// Returns the status without its evidence.
    pub fn kind(&self) -> StatusKind {
        self.discriminant()
    }

    /// Returns the unit that owns the state, might own it, or had it.
    pub fn unit(&self) -> Option<&str> {
        match self {
            Self::Owned { unit }
            | Self::OtherEnvironment { unit }
            | Self::Uncertain { unit }
            | Self::Renamed { unit, .. }
            | Self::Deleted { unit, .. }
            | Self::OnBranch { unit, .. } => Some(unit),
            Self::Ignored | Self::Foreign | Self::Unclaimed => None,
        }
    }

    /// Returns the former unit that had the state.
    pub fn former(&self) -> Option<FormerId> {
        match self {
            Self::Renamed { former, .. } | Self::Deleted { former, .. } => Some(*former),
            Self::Owned { .. }
            | Self::Ignored
            | Self::Foreign
            | Self::OtherEnvironment { .. }
            | Self::Uncertain { .. }
            | Self::OnBranch { .. }
            | Self::Unclaimed => None,
        }
    }

    /// Says what a former unit has become, whatever history has guessed. Any other status stays.
    pub(super) fn set_successor(&mut self, successor: Option<&str>) {
        let (Some(unit), Some(former)) = (self.unit().map(String::from), self.former()) else {
            return;
        };
        *self = match successor.map(String::from) {
            Some(to) => Self::Renamed { unit, former, to },
            None => Self::Deleted { unit, former },
        };
    }

    /// Returns the live unit that the former unit has become.
    pub fn successor(&self) -> Option<&str> {
        if let Self::Renamed { to, .. } = self {
            return Some(to);
        }
        None
    }
}
