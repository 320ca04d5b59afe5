//! What every layer needs: failures, the environment's snapshot, and text that is safe to show.

mod environment;
mod failure;
mod interrupt;
pub mod parallel;
pub mod text;

pub use environment::Environment;
pub use failure::{Context, Failure, Result};
pub use interrupt::Interrupt;
