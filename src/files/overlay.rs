//! What `terragrunt stack generate` would leave, without writing a file.

use super::{Entry, Files};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Overlay<'a> {
    base: &'a dyn Files,
    /// Destination to source.
    copies: FxHashMap<PathBuf, PathBuf>,
    above_copies: FxHashSet<PathBuf>,
}

impl<'a> Overlay<'a> {
    pub fn new(base: &'a dyn Files, copies: FxHashMap<PathBuf, PathBuf>) -> Self {
        let above_copies = copies
            .keys()
            .flat_map(|folder| folder.ancestors().skip(1))
            .map(PathBuf::from)
            .collect();
        Self {
            base,
            copies,
            above_copies,
        }
    }

    fn translate<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        let copied = path.ancestors().find_map(|folder| {
            let (source, rest) = (self.copies.get(folder)?, path.strip_prefix(folder).ok()?);
            Some(if rest.as_os_str().is_empty() {
                source.clone()
            } else {
                source.join(rest)
            })
        });
        copied.map_or(path.into(), Cow::from)
    }
}

impl Files for Overlay<'_> {
    fn entry(&self, path: &Path) -> Option<Entry> {
        if self.above_copies.contains(path) {
            Some(Entry::Folder)
        } else {
            self.base.entry(&self.translate(path))
        }
    }

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        self.base.read(&self.translate(path))
    }

    fn list(&self, folder: &Path) -> Vec<(String, Entry)> {
        self.base.list(&self.translate(folder))
    }

    fn origin<'p>(&self, path: &'p Path) -> Cow<'p, Path> {
        self.base.origin(&self.translate(path)).into_owned().into()
    }
}
