//! Carries out the steps that need an engine, one at a time.

mod checkouts;
mod dependencies;
mod gate;
mod inheritance;
mod planning;
mod runs;
mod settle;

pub use runs::EngineRuns;
