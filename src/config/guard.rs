//! The names of the guards, which `--allow` and a block's `allow` both take.

use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

/// A reason to refuse. A refusal names them in this order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumIter, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Guard {
    Unconfirmed,
    Locked,
    Changed,
    NotOrphan,
    Occupied,
    Retained,
    PlanMismatch,
    DeletionProtection,
    StateBucket,
    Live,
    Unresolved,
    NoHistory,
    InUse,
    Unmerged,
    Renamed,
    SharedResources,
    UnreadStates,
    Dependents,
    PreventDestroy,
    LostConfig,
    AlreadyGone,
    Recreated,
    WouldDestroy,
    Unmoved,
}

impl Guard {
    /// Returns the name that refusals print and `--allow` takes.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether `--allow` can lift it.
    pub fn is_allowable(self) -> bool {
        match self {
            Self::Unconfirmed
            | Self::Locked
            | Self::Changed
            | Self::NotOrphan
            | Self::Occupied
            | Self::Retained
            | Self::PlanMismatch
            | Self::DeletionProtection
            | Self::StateBucket => false,
            Self::Live
            | Self::Unresolved
            | Self::NoHistory
            | Self::InUse
            | Self::Unmerged
            | Self::Renamed
            | Self::SharedResources
            | Self::UnreadStates
            | Self::Dependents
            | Self::PreventDestroy
            | Self::LostConfig
            | Self::AlreadyGone
            | Self::Recreated
            | Self::WouldDestroy
            | Self::Unmoved => true,
        }
    }

    /// Whether a block's `allow` can lift it. A block is carried out only after its merge and never
    /// on a live unit, so it cannot lift those guards. Nor can it lift `unmoved`, which only
    /// `preflight` has.
    pub fn is_allowable_in_block(self) -> bool {
        self.is_allowable() && !matches!(self, Self::Unmerged | Self::Live | Self::Unmoved)
    }

    /// Returns the guards that `--allow` can lift.
    pub fn allowable() -> impl Iterator<Item = Self> {
        Self::iter().filter(|guard| guard.is_allowable())
    }
}
