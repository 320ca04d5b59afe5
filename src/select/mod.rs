//! Turns `--unit` into states, and a finding into the command that settles it.

mod commands;
mod destination;
mod names;
mod paths;
mod selected;
mod states;
mod subtrees;

pub use commands::command_for;
pub use destination::live_unit;
pub use names::{LeftOut, Names, Prefer};
pub use selected::{Naming, Owner, Selected};
pub use states::{Selection, select};
pub use subtrees::{Folders, moved_subtrees};
