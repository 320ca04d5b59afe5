//! The disk. One walk lists the tree, so that the many searches up its folders cost no system call.

use super::{Entry, Files, SKIPPED_FOLDERS};
use crate::base::FILE_BYTES;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Listed {
    Plain(Entry),
    /// A link, a device or a pipe. The disk is asked each time.
    Special,
    /// A sparse checkout leaves it out.
    Hidden,
}

type Listing = Vec<(Box<OsStr>, Listed)>;

/// The default has walked nothing, and asks the disk each time.
#[derive(Default)]
pub struct Disk {
    folders: FxHashMap<OsString, Listing>,
    hidden: Option<Box<dyn Files + Send>>,
    /// Folders that could not be listed.
    pub unreadable: Vec<PathBuf>,
    pub linked_folders: Vec<PathBuf>,
}

impl Disk {
    pub fn walk(root: &Path) -> Self {
        let mut disk = Self::default();
        let tops = disk.add_levels(root, 1);
        let parts = tops.par_iter().fold(Self::default, |mut part, top| {
            part.add_levels(top, usize::MAX);
            part
        });
        for part in parts.collect::<Vec<_>>() {
            disk.folders.extend(part.folders);
            disk.unreadable.extend(part.unreadable);
            disk.linked_folders.extend(part.linked_folders);
        }
        disk.linked_folders.sort();
        disk
    }

    /// Lists folders down to a depth, and returns those that lie just below it.
    fn add_levels(&mut self, start: &Path, depth: usize) -> Vec<PathBuf> {
        let (mut open, mut deeper): (Vec<(PathBuf, Listing)>, _) = (Vec::new(), Vec::new());
        let mut walk = WalkDir::new(start).max_depth(depth).into_iter();
        while let Some(entry) = walk.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    self.unreadable.extend(error.path().map(PathBuf::from));
                    continue;
                }
            };
            self.close(&mut open, entry.depth());
            let listed = match entry.file_type() {
                kind if kind.is_dir() => Listed::Plain(Entry::Folder),
                kind if kind.is_file() => Listed::Plain(Entry::File),
                _ => Listed::Special,
            };
            if let Some((_, listing)) = open.last_mut() {
                listing.push((entry.file_name().into(), listed));
            }
            if entry.depth() > 0 && listed != Listed::Plain(Entry::Folder) {
                self.linked_folders.extend(
                    (listed == Listed::Special && entry.path().is_dir()).then(|| entry.into_path()),
                );
            } else if entry.depth() > 0
                && SKIPPED_FOLDERS
                    .iter()
                    .any(|name| entry.file_name() == *name)
            {
                if entry.depth() < depth {
                    walk.skip_current_dir();
                }
            } else if entry.depth() == depth {
                deeper.push(entry.into_path());
            } else {
                open.push((entry.into_path(), Listing::new()));
            }
        }
        self.close(&mut open, 0);
        deeper
    }

    fn close(&mut self, open: &mut Vec<(PathBuf, Listing)>, depth: usize) {
        for (folder, mut listing) in open.drain(depth.min(open.len())..) {
            listing.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            self.folders.insert(folder.into(), listing);
        }
    }

    /// Adds the files that a sparse checkout leaves out, to be read from `source`.
    pub fn add_hidden(&mut self, root: &Path, paths: &[String], source: Box<dyn Files + Send>) {
        for path in paths.iter().map(|path| root.join(path)) {
            let mut listed = Listed::Hidden;
            for path in path.ancestors().take_while(|path| *path != root) {
                let Some((folder, name)) = path.parent().zip(path.file_name()) else {
                    break;
                };
                let listing = self.folders.entry(folder.into()).or_default();
                let Err(place) = listing.binary_search_by(|(other, _)| (**other).cmp(name)) else {
                    break;
                };
                listing.insert(place, (name.into(), listed));
                listed = Listed::Plain(Entry::Folder);
            }
        }
        self.hidden = Some(source);
    }

    /// Every folder that was walked, with the names in it.
    pub fn folders(&self) -> impl Iterator<Item = (&Path, impl Iterator<Item = &str> + Clone)> {
        self.folders.iter().map(|(folder, listing)| {
            (
                Path::new(folder),
                listing.iter().filter_map(|(name, _)| name.to_str()),
            )
        })
    }

    /// `None` if the walk says that there is no such thing.
    fn listed(&self, path: &Path) -> Option<Listed> {
        let listing = path
            .parent()
            .and_then(|folder| self.folders.get(folder.as_os_str()));
        let Some((listing, name)) = listing.zip(path.file_name()) else {
            return Some(Listed::Special);
        };
        match listing.binary_search_by(|(other, _)| (**other).cmp(name)) {
            Ok(place) => Some(listing[place].1),
            // Where the file system ignores case, another spelling finds the file too.
            Err(_) => (!cfg!(target_os = "linux")).then_some(Listed::Special),
        }
    }
}

impl Files for Disk {
    fn entry(&self, path: &Path) -> Option<Entry> {
        match self.listed(path)? {
            Listed::Plain(entry) => Some(entry),
            Listed::Special => fs::metadata(path).ok().map(|facts| {
                if facts.is_dir() {
                    Entry::Folder
                } else {
                    Entry::File
                }
            }),
            Listed::Hidden => self.hidden.as_ref()?.entry(path),
        }
    }

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        match (self.listed(path), &self.hidden) {
            (Some(Listed::Hidden), Some(source)) => return source.read(path),
            (Some(Listed::Plain(Entry::File)), _) => {}
            // Merely opening a pipe would wait for a writer.
            _ if !fs::metadata(path)?.is_file() => {
                return Err(io::Error::other("it is not a regular file"));
            }
            _ => {}
        }
        let mut bytes = Vec::with_capacity(4096);
        File::open(path)?
            .take(FILE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        if bytes.len() > FILE_BYTES {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            Ok(bytes.into())
        }
    }

    fn list(&self, folder: &Path) -> Vec<(String, Entry)> {
        let describe = |name: &OsStr, listed: Listed| match listed {
            Listed::Plain(entry) => Some((name.to_str()?.into(), entry)),
            _ => self
                .is_file(&folder.join(name))
                .then_some((name.to_str()?.into(), Entry::File)),
        };
        if let Some(listing) = self.folders.get(folder.as_os_str()) {
            return listing
                .iter()
                .filter_map(|(name, listed)| describe(name, *listed))
                .collect();
        }
        let entries = WalkDir::new(folder)
            .min_depth(1)
            .max_depth(1)
            .sort_by_file_name()
            .into_iter()
            .flatten();
        let listed = |is_folder: bool| {
            if is_folder {
                Listed::Plain(Entry::Folder)
            } else {
                Listed::Special
            }
        };
        entries
            .filter_map(|entry| describe(entry.file_name(), listed(entry.file_type().is_dir())))
            .collect()
    }

    fn origin<'a>(&self, path: &'a Path) -> Cow<'a, Path> {
        match self.listed(path) {
            Some(Listed::Special) => dunce::canonicalize(path).map_or(path.into(), Cow::from),
            _ => path.into(),
        }
    }
}
