//! How a command ends.

use crate::apply::Stop;
use std::process::ExitCode;

/// The exit codes, which scripts rely on.
#[derive(Clone, Copy)]
pub enum Exit {
    Done = 0,
    Failed = 1,
    /// `check` found orphans.
    Orphans = 2,
    /// A guard refused, and nothing was changed.
    Refused = 3,
}

impl Exit {
    /// Returns the code of a command that has printed its report, along with these errors.
    pub fn unless_any<T>(errors: &[T]) -> Self {
        if errors.is_empty() {
            Self::Done
        } else {
            Self::Failed
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// A command's exit code, or the refusal or failure that is still to be printed.
pub type Ending = Result<Exit, Stop>;

/// Lets the end of the process free a large tree or scan, which is much quicker than dropping it.
pub fn leave_to_exit<T>(finished_with: T) {
    std::mem::forget(finished_with);
}
