//! The paths that differ between two commits, or between HEAD and the disk.

use super::repository::Repository;
use crate::base::Result;
use crate::base::parallel::while_waiting;

/// The flags that make git print each change as `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS\0PATH\0`.
///
/// A rename comes out as a deletion and an addition, because history pairs units by its own rules.
pub(super) const RAW_FORMAT: [&str; 5] = [
    "--raw",
    "-z",
    "--no-abbrev",
    "--no-renames",
    "--no-ext-diff",
];

/// How the mode of a regular file starts, whether it is executable (100755) or not (100644).
const REGULAR_FILE_MODE: &str = "100";

/// One path that differs between two versions of a repository.
#[derive(Clone, Debug)]
pub struct Change {
    /// The path from the repository's root, with forward slashes.
    pub path: String,
    /// What happened to it.
    pub kind: ChangeKind,
}

/// What happened to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// It is a regular file in both versions, so no path has come or gone.
    Edited,
    /// It is only in the older version.
    Deleted,
    /// It is new, or it is a link or a submodule, behind which any path may have come or gone.
    AddedOrRelinked,
}

impl Change {
    /// Reads the two fields of one change in [`RAW_FORMAT`].
    pub(super) fn parse(summary: &str, path: &str) -> Option<Self> {
        let fields: Vec<&str> = summary.strip_prefix(':')?.split(' ').collect();
        let [old_mode, new_mode, _old_id, _new_id, status] = fields[..] else {
            return None;
        };
        let kind = if status == "D" {
            ChangeKind::Deleted
        } else if old_mode.starts_with(REGULAR_FILE_MODE) && new_mode.starts_with(REGULAR_FILE_MODE)
        {
            ChangeKind::Edited
        } else {
            ChangeKind::AddedOrRelinked
        };
        Some(Self {
            path: path.into(),
            kind,
        })
    }
}

impl Repository {
    /// Lists what differs between two commits. Fails if git does.
    pub fn changes_between(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        self.diff(&["diff-tree", "-r"], &[from, to])
    }

    /// Lists how the disk differs from HEAD. Fails if git does.
    ///
    /// An untracked file counts as added, unless git ignores it.
    pub fn uncommitted_changes(&self) -> Result<Vec<Change>> {
        let (tracked, untracked) = while_waiting(
            || self.changes_to_tracked_files(),
            || self.untracked_files(),
        );
        Ok([tracked?, untracked?].concat())
    }

    /// Does what [`Self::uncommitted_changes`] does, but spares git the search for untracked files.
    pub fn changes_to_tracked_files(&self) -> Result<Vec<Change>> {
        self.diff(
            &["diff-index", "--ignore-submodules=dirty"],
            &["HEAD", "--"],
        )
    }

    fn untracked_files(&self) -> Result<Vec<Change>> {
        // The caches hold copies of whole modules, and not every repository ignores them.
        let listing = self.query(&[
            "ls-files",
            "-z",
            "--others",
            "--exclude-standard",
            "--exclude=.terragrunt-cache",
            "--exclude=.terraform",
        ])?;
        let added = listing.split_terminator('\0').map(|path| Change {
            path: path.into(),
            kind: ChangeKind::AddedOrRelinked,
        });
        Ok(added.collect())
    }

    fn diff(&self, command: &[&str], revisions: &[&str]) -> Result<Vec<Change>> {
        let listing = self.query(&[command, &RAW_FORMAT, revisions].concat())?;
        let fields: Vec<&str> = listing.split('\0').collect();
        let (pairs, _) = fields.as_chunks();
        Ok(pairs
            .iter()
            .filter_map(|[summary, path]| Change::parse(summary, path))
            .collect())
    }
}
