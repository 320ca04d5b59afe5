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
    Move(MoveRequest),
    /// Put back all the states of one backup.
    Restore(BackupId),
    Destroy(DestroyRequest),
    /// Remove the lock with this ID from one of the selected states.
    Unlock {
        selection: Selection,
        id: LockId,
    },
    /// Remove all the locks of the run of tgorphan that has this ID.
    UnlockRun(String),
}

impl Request {
    /// Returns which buckets the scan must list for this request.
    pub fn breadth(&self) -> Breadth {
        match self {
            // Resources may be shared with, backups kept beside, and locks left on any unit.
            Self::Destroy(_) | Self::Restore(_) | Self::UnlockRun(_) => Breadth::WholeTree,
            Self::Prune(_)
            | Self::Forget(_)
            | Self::ForgetOnly { .. }
            | Self::Move(_)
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

/// The flags of `move`.
pub struct MoveRequest {
    pub targets: Targets,
    /// The live unit that gets the states. With `None`, each goes to its successor.
    pub to: Option<String>,
    pub allowances: Allowances,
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
