//! Runs Terragrunt and the engine, which is OpenTofu or Terraform.
//!
//! There are two ways to a [`SavedPlan`], which is what gets checked and then applied:
//!
//! - `--from config` has [`Terragrunt`] plan in a [`Checkout`] of the unit, with this program
//!   standing in for the engine (see `relay`).
//! - `--from state` has the engine plan a [`GeneratedRoot`], whose provider blocks are [`Lifted`]
//!   from the unit's module.
//!
//! The engine plans with `-lock=false`, because the caller holds the state's lock.

mod checkout;
mod lift;
mod plan;
mod process;
mod relay;
mod removals;
mod render;
mod root;
mod saved_plan;
mod temporary;
mod terragrunt;
mod tools;
mod worktrees;

pub use checkout::Checkout;
pub use lift::Lifted;
pub use plan::EnginePlan;
#[cfg(test)]
pub use plan::PlannedChange;
pub use relay::{Captured, RELAY_NAME, relay};
pub use render::render_unresolved;
pub use root::{GeneratedRoot, Request};
pub use saved_plan::{PlanError, SavedPlan};
pub use terragrunt::{Terragrunt, UnitProtection};
pub use tools::Tools;
pub use worktrees::Worktrees;
