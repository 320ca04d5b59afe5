//! The person at the terminal, if there is one.

use super::block_record::BlockRecord;
use super::record::Record;
use crate::base::{Notice, Result};
use std::any::Any;

/// What carrying out a plan needs of the command line.
pub trait Console: Sync {
    /// Whether there is someone to answer a question.
    fn can_ask(&self) -> bool;

    /// Shows all that is about to be done.
    fn propose(&self, record: &Record);

    /// Shows all that `apply` is about to do, and the blocks that it will leave undone.
    fn propose_blocks(&self, blocks: &[BlockRecord]);

    /// Shows a risk of what is about to be done.
    fn warn(&self, warning: &Notice);

    /// Says what is being done, if that takes long, until the result is dropped. Nothing else may
    /// be shown meanwhile.
    fn show_progress(&self, message: &str) -> Box<dyn Any>;

    /// Asks, and returns whether the answer was yes. A signal counts as no.
    fn confirm(&self) -> bool;

    /// From here on, a signal raises the interrupt and does not end the process.
    fn catch_signals(&self) -> Result<()>;
}
