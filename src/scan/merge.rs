//! Whether a removal has reached the trunk, and when. It is a pure function of what the trunk says.

use super::claimants::Claimants;
use crate::backend::StateRef;
use crate::base::text::printable;
use crate::history::{Former, Trunk};
use jiff::Timestamp;

/// How far the removal of an orphan's unit has got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Merge {
    /// The trunk no longer has the unit, or there is no trunk that could have it.
    Merged {
        /// When the removal reached the trunk, if that is known.
        on: Option<Timestamp>,
    },
    /// The unit is only missing from the disk.
    Uncommitted,
    /// The trunk of this name has not had the removal yet.
    StillOnTrunk { trunk: String },
    /// The trunk still has the unit, though the removal has reached another deployed branch.
    OnlyOnBranch { trunk: String, branch: String },
    /// The trunk has the unit at a path that this checkout has not seen yet.
    RenamedOnTrunk { trunk: String, to: String },
    /// The trunk of this name has had the removal, and has brought the unit back since.
    BroughtBack { trunk: String },
    /// There is a remote, and no trunk can be told.
    TrunkUnknown,
}

impl Merge {
    /// Whether the removal stands on the trunk.
    pub fn is_merged(&self) -> bool {
        matches!(self, Self::Merged { .. })
    }

    /// Whether the trunk is known to have the unit.
    pub fn is_on_trunk(&self) -> bool {
        matches!(self, Self::StillOnTrunk { .. }) || self.is_contradicted()
    }

    /// Whether the trunk has the unit, and no pull request from this checkout is about to end that.
    pub fn is_contradicted(&self) -> bool {
        matches!(
            self,
            Self::BroughtBack { .. } | Self::RenamedOnTrunk { .. } | Self::OnlyOnBranch { .. }
        )
    }

    /// Says why the removal may not stand, as one sentence about the orphan of this name. It is
    /// `None` for one that is merged.
    pub fn why_unmerged(&self, name: &str) -> Option<String> {
        Some(match self {
            Self::Merged { .. } => return None,
            Self::Uncommitted => format!("The removal of {name} is not committed."),
            Self::StillOnTrunk { trunk } => format!("{trunk} still has {name}."),
            Self::OnlyOnBranch { trunk, branch } => {
                format!("{trunk} still deploys {name}, which only {branch} has given up.")
            }
            Self::RenamedOnTrunk { trunk, to } => {
                format!("{trunk} has {name} as {}.", printable(to))
            }
            Self::BroughtBack { trunk } => {
                format!("{trunk} has brought {name} back since this checkout removed it.")
            }
            Self::TrunkUnknown => {
                format!("No trunk can be told, so it is not known that {name} is gone from it.")
            }
        })
    }

    /// Says how to get the removal merged, as one sentence.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Merged { .. } | Self::StillOnTrunk { .. } => {
                "Merge the removal first, and then fetch."
            }
            Self::Uncommitted => "Commit the removal first, and merge it.",
            Self::OnlyOnBranch { .. } => {
                "If each branch has states of its own, give `check` this one with --base."
            }
            Self::BroughtBack { .. } | Self::RenamedOnTrunk { .. } => {
                "Bring this checkout up to date."
            }
            Self::TrunkUnknown => {
                "Fetch the remote's default branch, and run `git remote set-head origin --auto`."
            }
        }
    }
}

/// The trunk, with its units indexed by what they own.
pub struct TrunkIndex<'a> {
    trunk: &'a Trunk,
    claimants: Claimants<'a>,
}

impl<'a> TrunkIndex<'a> {
    /// Indexes the trunk's units, if it is known.
    pub fn new(trunk: &'a Trunk) -> Self {
        let units = match trunk {
            Trunk::Known(known) => &known.units[..],
            Trunk::Absent | Trunk::Unknown => &[],
        };
        Self {
            trunk,
            claimants: Claimants::new(units),
        }
    }

    /// Says how far the removal has got by which a former unit left this state.
    pub fn merge_of(&self, state: &StateRef, former: &Former) -> Merge {
        let trunk = match (self.trunk, &former.removal) {
            (Trunk::Known(trunk), _) => trunk,
            (Trunk::Absent | Trunk::Unknown, None) => return Merge::Uncommitted,
            (Trunk::Absent, Some(_)) => return Merge::Merged { on: former.landed },
            (Trunk::Unknown, Some(_)) => return Merge::TrunkUnknown,
        };
        let reached_trunk = former
            .removal
            .as_ref()
            .and_then(|removal| match &trunk.landings {
                Some(landings) => landings.get(&removal.id).copied(),
                None => former.landed,
            });
        if self.claimants.find_for(state, Some(&former.unit)).is_some() {
            let trunk = trunk.name.clone();
            return match reached_trunk {
                Some(_) => Merge::BroughtBack { trunk },
                None => Merge::StillOnTrunk { trunk },
            };
        }
        match former.removal {
            None => Merge::Uncommitted,
            // A squash or a rebase brings the removal to the trunk as another commit.
            Some(_) => Merge::Merged {
                on: reached_trunk.or(former.landed),
            },
        }
    }
}
