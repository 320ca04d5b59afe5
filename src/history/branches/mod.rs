//! What other branches say of the tree's states: the trunk, the deployed branches, and the rest.

mod base;
mod other_trees;
mod owners;
mod reused;
mod roles;
mod tie;
mod trunk;

pub use base::units_at_merge_base;
pub use owners::Branches;
pub use tie::{BranchUnit, Tie};
pub use trunk::Trunk;
