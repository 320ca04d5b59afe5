//! Why a change did not start.

use crate::backend::Address;
use crate::base::Error;
use crate::plan::guards::Objection;

/// The end of a command that has changed nothing and left nothing behind.
pub enum Stop {
    /// These objections stand. They are sorted by guard.
    Refused(Vec<Objection>),
    Failed(Error),
    /// The engine could not plan the step for this state. The other steps may be sound.
    Unplanned {
        state: Address,
        error: Error,
    },
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Objection> for Stop {
    fn from(objection: Objection) -> Self {
        Self::Refused(vec![objection])
    }
}
