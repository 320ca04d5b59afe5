//! Finds a tree's units and works out their addresses, as docs/resolution.md describes.
//!
//! Everything is read through [`Files`](crate::files::Files), so the disk, a commit and a stack's
//! overlay look alike. From the top down, the work goes through these steps:
//!
//! 1. `tree` decides where the tree starts, and `search` finds its sites. A [`Site`] is a folder
//!    with a unit's file, a stack's, or the engine's files, which `terraform_root` resolves.
//! 2. `stack` expands each site into its members, one for each unit.
//! 3. `locate` works out a member's address. `unit_backend` finds the backend for it, and
//!    `evaluation` computes only the expressions that this needs.
//! 4. `site_units` makes a [`Unit`] of each member. `other_environments` repeats the last two steps
//!    with other variables, and `uncertain` says what an unresolved unit might own.
//! 5. `discovery` gives each unit its [`Role`], and `loose_files` resolves what no unit uses.
//!
//! `lone_unit` takes only step 3, for the one unit that a hook runs in.

mod dependencies;
mod discovery;
mod environments;
mod evaluation;
mod file_cache;
mod graph;
mod ignore_globs;
mod locate;
mod lone_unit;
mod loose_files;
mod module;
mod other_environments;
mod parsing;
mod preview_values;
mod recent_documents;
pub mod references;
mod remedy;
mod rendered;
mod resolver;
mod search;
mod site;
mod site_units;
mod source_map;
mod stack;
mod templates;
mod terraform_root;
mod tfbackend;
pub mod trace;
mod tree;
mod tree_view;
mod uncertain;
mod unit;
mod unit_backend;
mod unit_config;
mod working_copy;
mod workspace;
#[cfg(test)]
mod workspace_tests;

pub use environments::Environments;
pub use evaluation::CHECKOUT_NAME;
pub use graph::UnitGraph;
pub use lone_unit::{HOOK_VARIABLE, LoneUnit, is_in_hook};
pub use module::{ModuleTree, Moves, is_engine_file, is_generated};
pub use parsing::parse_file;
pub use preview_values::PreviewValues;
pub use remedy::explain_unresolved;
pub use resolver::Resolver;
pub use site::{Site, UNIT_FILE};
pub use site_units::SiteUnits;
pub use templates::Templates;
pub use tree::{OtherTree, Request, Tree, Unseen, is_within};
pub use unit::{ChosenWorkspace, Role, Unit};
pub use unit_config::{Exclusion, LOCK_FILE, UnitConfig};
