//! The few git commands that we run.
//!
//! Those of a scan never change the repository, run a hook or a filter, or reach the network.

mod ancestry;
mod branches;
mod change;
mod index;
mod log;
mod objects;
mod repository;
mod submodules;
#[cfg(test)]
mod tests;
mod tree;
mod tree_diff;

pub use ancestry::Ancestry;
pub use branches::{Branch, BranchList};
pub use change::{Change, ChangeKind};
pub use index::Index;
pub use log::Commit;
pub use objects::Objects;
pub use repository::{HOOK_VARIABLES, Repository, output};
pub use tree::{ObjectId, TreeEntry, TreeKind, root_tree_of};
