//! Where a tree's files come from. All paths are absolute and clean.

mod commit;
mod disk;
mod overlay;

pub use commit::CommitFiles;
pub use disk::Disk;
pub use overlay::Overlay;

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::sync::Arc;

/// Folders that Terragrunt does not search.
pub const SKIPPED_FOLDERS: [&str; 3] = [".git", ".terraform", ".terragrunt-cache"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    File,
    Folder,
}

pub trait Files: Sync {
    /// Follows symbolic links.
    fn entry(&self, path: &Path) -> Option<Entry>;

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>>;

    /// A folder's entries, sorted. Links to folders are left out, so that a walk always ends.
    fn list(&self, folder: &Path) -> Vec<(String, Entry)>;

    /// Where a file's bytes really are, behind any link or overlay.
    fn origin<'a>(&self, path: &'a Path) -> Cow<'a, Path>;

    fn is_file(&self, path: &Path) -> bool {
        self.entry(path) == Some(Entry::File)
    }
}
