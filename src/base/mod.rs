//! What every layer needs: errors, the snapshot of the environment, and text that is safe to print.

mod environment;
mod error;
mod excerpt;
mod interrupt;
mod notice;
pub mod parallel;
pub mod paths;
pub mod process;
pub mod text;
pub mod time;

pub use environment::Environment;
pub use error::{Error, ErrorExt, Result};
pub use interrupt::Interrupt;
pub use notice::Notice;

/// The largest file that is read, from the disk or from git.
pub const FILE_BYTES: usize = 8 << 20;
