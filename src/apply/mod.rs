//! Carries out a [`Plan`](crate::plan::Plan). Only this folder is given stores that can write.

mod acting;
mod block_record;
mod blocks;
mod console;
mod engine;
mod locks;
mod operations;
mod record;
mod sequence;
mod stop;
mod tidy;
mod undo;

pub use block_record::{BlockOutcome, BlockRecord};
pub use blocks::{Applied, Applier, Consent};
pub use console::Console;
pub use record::{Outcome, Record, Run, StepRecord};
pub use sequence::Sequence;
pub use stop::Stop;
