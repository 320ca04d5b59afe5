//! Runs Terragrunt and the engine, which is OpenTofu or Terraform.
//!
//! There are two ways to a [`SavedPlan`], which is what gets checked and then applied:
//!
//! - `--from config` has [`Terragrunt`] plan in a [`Checkout`] of the unit, with this program
//!   standing in for the engine (see `session` and `relay`).
//! - `--from state` has the engine plan a [`GeneratedRoot`], whose provider blocks are [`Lifted`]
//!   from the unit's module.
//!
//! The engine plans with `-lock=false`, because the caller holds the state's lock.
//!
//! A move never lets the engine reach the states that it changes. `state mv` works on
//! [`StateCopies`], and a [`Rehearsal`] plans a unit against a state that it does not have yet.

mod backend_record;
mod checkout;
mod direct;
mod held_plan;
mod lift;
mod output_file;
mod plan;
mod process;
mod rehearsal;
mod relay;
mod removals;
mod render;
mod rendered;
mod root;
mod saved_plan;
mod session;
mod state_copies;
mod temporary;
mod terragrunt;
mod tools;
mod version_pins;
mod worktrees;

pub use checkout::Checkout;
pub use direct::Engine;
pub use lift::{Lifted, Needs};
pub use plan::{EnginePlan, PlannedChange};
pub use process::Output;
pub use relay::{Captured, StandIn};
pub use render::render_unresolved;
pub use root::{GeneratedRoot, Request};
pub use saved_plan::{PlanError, SavedPlan};
pub use session::Session;
pub use state_copies::StateCopies;
pub use terragrunt::{LazyTerragrunt, Terragrunt};
pub use tools::Tools;
pub use worktrees::{WorktreeId, Worktrees};
