//! Terragrunt: discovery, includes, stacks, built-in functions and the unit graph.
//!
//! Everything is read through [`Files`](crate::files::Files), so the disk, a commit and a stack's overlay look alike.

mod backend;
mod config;
mod discovery;
mod environments;
mod file_cache;
mod graph;
mod load;
mod might_own;
mod module;
mod other_environments;
mod parsing;
mod remedy;
mod rendered;
mod resolver;
mod site;
mod stack;
mod terraform_root;
pub mod trace;
mod unit;
mod unit_config;
mod working_copy;

pub use environments::Environments;
use file_cache::FileCache;
pub use graph::UnitGraph;
pub use load::{Request, Tree, is_within};
pub use module::{ModuleTree, is_engine_file, is_generated};
pub use parsing::parse_file;
pub use remedy::explain_unresolved;
pub use resolver::{Resolver, SiteUnits};
pub use site::{STACK_FILE, Site, UNIT_FILE};
pub use unit::{Role, Unit};
pub use unit_config::{LOCK_FILE, UnitConfig};
