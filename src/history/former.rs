//! A unit that the tree once had.

use crate::git::Commit;
use crate::terragrunt::Unit;
use jiff::Timestamp;

/// A former unit, which is one whose path or whose address is gone from the tree.
pub struct Former {
    /// The unit, as evaluated at `last_commit`.
    pub unit: Unit,
    /// The ID of the last commit that had it.
    pub last_commit: String,
    /// The commit that removed or changed it, or `None` if that is not committed yet.
    pub removal: Option<Commit>,
    /// When the removal reached this branch, which for a merged branch is the time of the merge.
    pub landed: Option<Timestamp>,
    /// The path of the live unit that is at the same path, or at the end of a chain of renames.
    pub successor: Option<String>,
    /// The paths of units that appeared as it went and resemble it, where none is a clear rename.
    pub lookalikes: Vec<String>,
}
