//! What every layer needs: failures, the environment's snapshot, and text that is safe to show.

mod environment;
mod failure;
pub mod text;

pub use environment::Environment;
pub use failure::{Context, Failure, Result};
