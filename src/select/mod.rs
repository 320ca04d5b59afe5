//! Turns `--unit` into states, and a finding into the command that settles it.

mod names;
mod subtrees;

pub use names::{Choice, Names, Prefer};
pub use subtrees::Subtree;
