//! What a person asks to have changed.

use super::objection::Allowances;
use super::steps::{PlanSource, Verification};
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
    /// Give some instances of any unit to a live one.
    MoveOnly(MoveOnlyRequest),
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
            | Self::MoveOnly(_)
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
    pub verification: Verification,
}

/// The flags of `move --only`, or a `moved` block that has `only`.
pub struct MoveOnlyRequest {
    /// The states that give instances away, which may be a live unit's.
    pub selection: Selection,
    pub only: Vec<Selector>,
    /// The live unit that gets them.
    pub to: String,
    pub verification: Verification,
    pub asked_by: AskedBy,
}

/// Who asks for some instances to be moved. A command is meant for now, but a block stays in its
/// file long after it is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AskedBy {
    Command,
    /// A block that the trunk does not have yet, so it cannot have been carried out.
    NewBlock,
    /// A block that may have been carried out at any time since it was merged.
    MergedBlock,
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
