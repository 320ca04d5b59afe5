//! What every layer needs: failures, the environment's snapshot, and text that is safe to show.

mod environment;
mod failure;
mod interrupt;
pub mod parallel;
pub mod paths;
pub mod text;

pub use environment::Environment;
pub use failure::{Context, Failure, Result};
pub use interrupt::Interrupt;

/// The largest file that is read, from the disk or from git.
pub const FILE_BYTES: usize = 8 << 20;
