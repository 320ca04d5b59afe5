//! Reads what a saved plan would do, and to which state.
//!
//! A plan's file says both, and `archive` reads it. Where that file is encrypted, or has something
//! that we do not know, the engine is asked to show it. That is slow, since it starts every provider.

mod archive;
mod changes;
mod engine_plan;
mod shown;

pub use changes::PlannedChange;
pub use engine_plan::EnginePlan;
