//! Where a tree's files come from: the disk, a commit, or a stack's overlay on either.
//!
//! All three implement [`Files`], so history and stacks need no code of their own for evaluating.

mod commit;
mod disk;
mod listing;
mod overlay;
mod source;

pub use commit::{CommitFiles, IsIgnored};
pub use disk::Disk;
pub use overlay::Overlay;
pub use source::{Entry, Files, SKIPPED_FOLDERS};
