//! The module that the engine runs for a unit: its source's files, the unit's own, and those that
//! Terragrunt generates.

pub(super) mod engine_files;
mod lifecycle;
mod module_tree;
mod moves;
mod source;
mod working_files;

pub use engine_files::{is_engine_file, is_generated, is_override};
pub use module_tree::ModuleTree;
pub use moves::Moves;
pub use source::{ModuleSource, local_source};
pub use working_files::{WorkingFile, working_files};
