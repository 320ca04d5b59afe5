//! A unit that the tree once had.

use crate::base::paths::folder_of;
use crate::config::{DroppedSettings, NamedEnvironment};
use crate::git::Commit;
use crate::terragrunt::{Tree, Unit};
use jiff::Timestamp;
use std::sync::Arc;

/// A former unit, which is one whose path or whose address is gone from the tree, or has passed to
/// another unit.
pub struct Former {
    /// The unit, as evaluated at `last_commit`.
    pub unit: Unit,
    /// The ID of the last commit that had it.
    pub last_commit: String,
    /// The commit that removed or changed it, or `None` if that is not committed yet.
    pub removal: Option<Commit>,
    /// When the removal reached this branch, which for a merged branch is the time of the merge.
    pub landed: Option<Timestamp>,
    /// The ID of the commit that followed `last_commit`, which for a merged branch is the merge.
    pub landed_in: Option<String>,
    /// The settings that went with it.
    pub dropped_settings: Arc<DroppedSettings>,
    /// The path of the live unit that it has certainly become, by edits and renames.
    pub successor: Option<String>,
    /// If it has no successor, a number that it shares with the same unit at its other paths and
    /// addresses.
    pub ending: Option<usize>,
    /// The paths of the live units that came with one of its renames, and were nearly as good a
    /// match for it.
    pub runners_up: Vec<String>,
    /// The paths of the other live units that once had its address. The state there may be theirs.
    pub other_holders: Vec<String>,
    /// The endings of the other deleted units that once had its address.
    pub other_endings: Vec<usize>,
    /// The path of another unit that had the successor's address before this one got there. The
    /// state at that address may then be the other unit's.
    pub displaced: Option<String>,
    /// The time of the first commit that gave any unit its address.
    ///
    /// It is `None` if history does not reach that far, or if a first commit has the address, since
    /// that usually imports a tree which is already deployed.
    pub first_named: Option<Timestamp>,
    /// The path of a file that git still tracks in its folder, and that shows it may still be
    /// deployed in some other way. A unit with a successor has none.
    pub remnant: Option<String>,
}

impl Former {
    /// Returns a deleted unit of which nothing else is known.
    pub fn new(unit: Unit) -> Self {
        Self {
            unit,
            last_commit: String::new(),
            removal: None,
            landed: None,
            landed_in: None,
            dropped_settings: Arc::default(),
            successor: None,
            ending: None,
            runners_up: Vec::new(),
            other_holders: Vec::new(),
            other_endings: Vec::new(),
            displaced: None,
            first_named: None,
            remnant: None,
        }
    }

    /// Returns the `environment` blocks with which its unit is evaluated.
    pub fn environment_blocks(&self, tree: &Tree) -> Vec<NamedEnvironment> {
        let folder = folder_of(&self.unit.declared_in);
        self.dropped_settings
            .environments_in(folder, &tree.settings)
    }
}
