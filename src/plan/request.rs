//! What a person asks to have changed.

use super::objection::Allowances;
use super::steps::PlanSource;
use crate::scan::Breadth;
use crate::select::Selection;
use crate::store::{BackupId, LockId};
use crate::tfstate::Selector;

/// One change, as the flags of a command describe it.
pub enum Request {
    /// Remove empty states.
    Prune(Targets),
    /// Remove orphans' states, and leave their resources running.
    Forget(Selection),
    /// Take some instances out of any unit's states, and leave them running.
    ForgetOnly {
        selection: Selection,
        only: Vec<Selector>,
    },
    /// Give orphans' states to the unit `to`, or each to its unchanged successor.
    Move {
        selection: Selection,
        to: Option<String>,
    },
    /// Put back all the states of one backup.
    Restore(BackupId),
    Destroy(DestroyRequest),
    /// Remove the lock with this ID from one of the selected states.
    Unlock {
        selection: Selection,
        id: LockId,
    },
}

impl Request {
    /// Returns which buckets the scan must list for this request.
    pub fn breadth(&self) -> Breadth {
        match self {
            // Resources may be shared with, and backups kept beside, any unit in the tree.
            Self::Destroy(_) | Self::Restore(_) => Breadth::WholeTree,
            Self::Prune(_)
            | Self::Forget(_)
            | Self::ForgetOnly { .. }
            | Self::Move { .. }
            | Self::Unlock { .. } => Breadth::Focused,
        }
    }
}

/// The states that a command is aimed at.
pub enum Targets {
    Selected(Selection),
    /// Every orphan whose action calls for the command.
    Orphans,
}

/// Who says yes to a change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    /// A person, at the prompt.
    Asked,
    /// `--auto-approve`.
    Automatic,
}

/// The flags of `destroy`.
pub struct DestroyRequest {
    pub targets: Targets,
    /// The instances to leave running.
    pub keep: Vec<Selector>,
    /// The instances to destroy. With none, the whole state goes.
    pub only: Vec<Selector>,
    /// `None` leaves the choice to the plan.
    pub from: Option<PlanSource>,
    pub approval: Approval,
    pub allowances: Allowances,
}
