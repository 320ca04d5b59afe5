//! Units' paths as people type them.

use crate::base::Error;
use crate::base::text::printable;
use crate::hcl::clean_slash_path;
use crate::terragrunt::{Role, Tree, Unit};
use miette::miette;

/// A name that was given for a unit.
pub struct GivenPath {
    /// The name as a clean path.
    pub path: String,
    /// It starts with `.` or `..`, so `path` is a whole path from the tree's root. Any other name
    /// may be only the last segments of one.
    pub is_anchored: bool,
}

impl GivenPath {
    /// Reads a name that was typed in the tree's working directory.
    pub fn new(tree: &Tree, name: &str) -> Self {
        let is_anchored = matches!(name.split('/').next(), Some("." | ".."));
        let path = if is_anchored {
            clean_slash_path(&format!("{}/{name}", tree.focus))
        } else {
            clean_slash_path(name)
        };
        Self { path, is_anchored }
    }

    /// Whether the name can stand for this path.
    pub fn fits(&self, path: &str) -> bool {
        path == self.path || (!self.is_anchored && ends_with_segments(path, &self.path))
    }
}

/// Whether a unit can be named at all. A parent or a stack's source has no state of its own.
pub fn can_be_named(unit: &Unit) -> bool {
    !matches!(unit.role, Role::Parent | Role::StackSource)
}

/// Returns what follows the last slash.
pub fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether `end` is the whole of a path, or what follows one of its slashes.
pub fn ends_with_segments(path: &str, end: &str) -> bool {
    let start = path.strip_suffix(end);
    start.is_some_and(|start| start.is_empty() || start.ends_with('/'))
}

/// Keeps only the preferred candidates, unless there are none of those.
pub fn prefer<T>(candidates: &mut Vec<T>, is_preferred: impl Fn(&T) -> bool) {
    if candidates.iter().any(&is_preferred) {
        candidates.retain(is_preferred);
    }
}

/// Returns the error for a name that fits several units, each of which has one line.
pub fn ambiguous(name: &str, candidates: impl Iterator<Item = String>) -> Error {
    let lines: String = candidates.map(|line| format!("\n  {line}")).collect();
    miette!(
        help = "Give more of the path, or the state's address.",
        "`{}` fits more than one unit:{lines}",
        printable(name)
    )
}
