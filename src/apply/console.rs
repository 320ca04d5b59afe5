//! The person at the terminal, if there is one.

use super::record::Record;
use crate::base::Result;

/// What carrying out a plan needs of the command line.
pub trait Console {
    /// Whether there is someone to answer a question.
    fn can_ask(&self) -> bool;

    /// Shows all that is about to be done.
    fn propose(&self, record: &Record);

    /// Asks, and returns whether the answer was yes. A signal counts as no.
    fn confirm(&self) -> bool;

    /// From here on, a signal raises the interrupt and does not end the process.
    fn catch_signals(&self) -> Result<()>;
}
