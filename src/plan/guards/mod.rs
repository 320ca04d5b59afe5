//! The reasons to refuse a change. Each guard is one function with the guard's name, which `show`
//! and the commands share. docs/safety.md lists them.
//!
//! A guard only objects. Whether `--allow` lifts it is decided in one place, by [`Allowances`].

mod access;
mod engine_plan;
mod moves;
mod neighbours;
mod ownership;
mod protections;
mod shared;
pub(super) mod survey;

pub use crate::plan::objection::{Allowances, Guard, Objection};
pub use access::*;
pub use engine_plan::*;
pub use moves::*;
pub use neighbours::*;
pub use ownership::*;
pub use protections::*;
