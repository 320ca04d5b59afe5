//! Finds former units and their successors, in git and in uncommitted changes, with no checkout.
//!
//! Start at [`History::read`]. It has `walk` go back through the commits. For each one,
//! `trace_index` names the few sites that the commit could have affected, `revisions` evaluates
//! them as they were, and `renames` pairs the units that went with those that came.

mod definition;
mod former;
mod landings;
mod read;
mod renames;
mod revisions;
mod similarity;
mod trace_index;
mod walk;

pub use former::Former;
pub use read::{Depth, History};
