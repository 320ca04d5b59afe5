//! Terragrunt: discovery, includes, stacks, built-in functions and the unit graph.
//!
//! Everything is read through [`Files`](crate::files::Files), so the disk, a commit and a stack's overlay look alike.

mod backend;
mod blueprint;
mod config;
mod discovery;
mod doubts;
mod graph;
mod library;
mod load;
mod module;
mod remedy;
mod rendered;
mod resolver;
mod stack;
mod survey;
mod terraform_root;
pub mod trace;
mod unit;
mod variables;
mod variants;
mod working_copy;

pub use blueprint::{Blueprint, LOCK_FILE};
pub use discovery::{STACK_FILE, Site, UNIT_FILE};
pub use graph::UnitGraph;
use library::Library;
pub use library::parse_file;
pub use load::{Request, Tree, is_within};
pub use module::{ModuleTree, is_engine_file, is_generated};
pub use remedy::explain_unresolved;
pub use resolver::{Resolver, SiteUnits};
pub use unit::{Role, Unit};
pub use variables::Worlds;
