//! What every source of files promises.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::sync::Arc;

/// The names of the folders that Terragrunt does not search for units.
pub const SKIPPED_FOLDERS: [&str; 3] = [".git", ".terraform", ".terragrunt-cache"];

/// What is at a path, once symbolic links have been followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// Anything but a folder. A pipe or a device counts, though it cannot be read.
    File,
    /// A folder, or a submodule.
    Folder,
}

/// A read-only view of files. Every path that it is given must be absolute, with no `.` or `..`.
pub trait Files: Sync {
    /// Returns what is at a path, or `None` if nothing is. It follows symbolic links.
    fn entry(&self, path: &Path) -> Option<Entry>;

    /// Returns a file's bytes.
    ///
    /// Fails unless it is a regular file of at most [`FILE_BYTES`](crate::base::FILE_BYTES).
    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>>;

    /// Returns a folder's entries, sorted by name, or none if it cannot be listed.
    ///
    /// Links to folders are left out, so that a walk always ends.
    fn list(&self, folder: &Path) -> Vec<(String, Entry)>;

    /// Returns where a file's bytes really are, behind any link or overlay.
    fn origin<'a>(&self, path: &'a Path) -> Cow<'a, Path>;

    /// Whether git is known to ignore a file. That git does may well not be known.
    fn is_known_as_ignored(&self, _path: &Path) -> bool {
        false
    }

    /// Whether a path is a file, or a link to one.
    fn is_file(&self, path: &Path) -> bool {
        self.entry(path) == Some(Entry::File)
    }
}
