//! Who owns a state, with the evidence for it. docs/findings.md defines each status.

use crate::backend::StateRef;
use crate::base::time::in_words;
use crate::config::{Expire, NamedEnvironment};
use crate::history::Tie;
use std::sync::Arc;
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
    /// It is a preview of this live unit, and an `expire` block says that its time is up.
    Expired { unit: String, expiry: Box<Expiry> },
    /// A unit on another branch owns it.
    OnBranch {
        unit: String,
        branch: String,
        tie: Tie,
    },
    /// It lies in the tree's namespace, but no known unit ever had it.
    Unclaimed,
}

/// Why a preview has expired, and how its unit reaches it.
#[derive(Clone, Debug)]
pub struct Expiry {
    pub block: Arc<Expire>,
    /// The values that its address shows, unless it is only a workspace.
    pub values: Option<NamedEnvironment>,
}

impl Expiry {
    /// Says why the preview is an orphan, as one sentence.
    pub fn reason(&self) -> String {
        let Expire { origin, after, .. } = &*self.block;
        let after = in_words(*after);
        format!("The block at {origin} expires this preview {after} after its last write.")
    }
}

impl PartialEq for Expiry {
    fn eq(&self, other: &Self) -> bool {
        self.block.origin == other.block.origin && self.values == other.values
    }
}

impl Eq for Expiry {}

impl StatusKind {
    /// Returns the name that the reports use.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether nothing that we know of still manages such a state.
    pub fn is_orphan(self) -> bool {
        match self {
            Self::Renamed | Self::Deleted | Self::Expired | Self::Unclaimed => true,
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
            | Self::Expired { unit, .. }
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
            | Self::Expired { .. }
            | Self::OnBranch { .. }
            | Self::Unclaimed => None,
        }
    }

    /// Returns why it has expired, if it has.
    pub fn expiry(&self) -> Option<&Expiry> {
        if let Self::Expired { expiry, .. } = self {
            return Some(expiry);
        }
        None
    }

    /// Returns what people call a state of this status, as raw text. A state that a unit only might
    /// own goes by its address.
    pub fn name_of(&self, state: &StateRef) -> String {
        let values = self.expiry().and_then(|expiry| expiry.values.as_ref());
        match (self.unit().filter(|_| self.kind().is_orphan()), values) {
            (Some(unit), Some(values)) => {
                state.name_under(Some(&format!("{unit} ({})", values.name)))
            }
            (unit, _) => state.name_under(unit),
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
