//! Carries out the steps that need an engine, one at a time.

mod checkouts;
mod dependencies;
mod gate;
mod inheritance;
mod planning;
mod rehearsals;
mod runs;
mod settle;
mod transfer;

pub use runs::EngineRuns;
