//! Shows what `terragrunt stack generate` would leave, without writing a file.

use super::source::{Entry, Files};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Another source of files, as it would look if some of its folders had been copied.
pub struct Overlay<'a> {
    base: &'a dyn Files,
    /// The source of each copy, by its destination.
    copies: FxHashMap<PathBuf, PathBuf>,
    /// The folders that copying would create on the way, such as `.terragrunt-stack`.
    above_copies: FxHashSet<PathBuf>,
}

impl<'a> Overlay<'a> {
    /// Lays copies over `base`. `copies` maps each destination to the folder that is copied there.
    pub fn new(base: &'a dyn Files, copies: FxHashMap<PathBuf, PathBuf>) -> Self {
        let above_copies = copies
            .keys()
            .flat_map(|destination| destination.ancestors().skip(1))
            .map(PathBuf::from)
            .collect();
        Self {
            base,
            copies,
            above_copies,
        }
    }

    /// Returns the path in `base` that has a path's content. The innermost copy around it decides.
    fn in_base<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        for destination in path.ancestors() {
            if let Some(source) = self.copies.get(destination)
                && let Ok(below) = path.strip_prefix(destination)
            {
                // Joining an empty path would add a slash, and paths are compared as text.
                return if below.as_os_str().is_empty() {
                    source.clone().into()
                } else {
                    source.join(below).into()
                };
            }
        }
        path.into()
    }
}

impl Files for Overlay<'_> {
    fn entry(&self, path: &Path) -> Option<Entry> {
        if self.above_copies.contains(path) {
            return Some(Entry::Folder);
        }
        self.base.entry(&self.in_base(path))
    }

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        self.base.read(&self.in_base(path))
    }

    fn list(&self, folder: &Path) -> Vec<(String, Entry)> {
        self.base.list(&self.in_base(folder))
    }

    fn origin<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        let in_base = self.in_base(path);
        Cow::Owned(self.base.origin(&in_base).into_owned())
    }
}
