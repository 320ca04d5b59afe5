//! Carries out the steps that need an engine.

mod checkouts;
mod dependencies;
mod gate;
mod inheritance;
mod lane;
mod planning;
mod rehearsals;
mod runs;
mod settle;
mod transfer;

pub use runs::EngineRuns;
