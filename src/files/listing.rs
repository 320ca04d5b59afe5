//! Lists every folder below a root in one parallel walk.

use super::source::{Entry, SKIPPED_FOLDERS};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use walkdir::{FileType, WalkDir};

/// What a listing knows about one name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listed {
    /// It is a regular file or a real folder.
    Plain(Entry),
    /// Only the disk can tell, as for a link, a device or a pipe.
    AskDisk,
    /// It is a tracked file that a sparse checkout leaves out.
    Hidden,
}

impl From<FileType> for Listed {
    fn from(file_type: FileType) -> Self {
        if file_type.is_dir() {
            Self::Plain(Entry::Folder)
        } else if file_type.is_file() {
            Self::Plain(Entry::File)
        } else {
            Self::AskDisk
        }
    }
}

/// The names in one folder, sorted.
#[derive(Default)]
pub struct Listing(Vec<(Box<OsStr>, Listed)>);

impl Listing {
    /// Returns what is known about a name, or `None` if the folder has nothing spelled just so.
    pub fn get(&self, name: &OsStr) -> Option<Listed> {
        let (_, listed) = self.0[self.search(name).ok()?];
        Some(listed)
    }

    /// Adds a name unless it is there already, and returns whether it was added.
    pub fn insert_new(&mut self, name: &OsStr, listed: Listed) -> bool {
        let Err(place) = self.search(name) else {
            return false;
        };
        self.0.insert(place, (name.into(), listed));
        true
    }

    /// Returns the names in order.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, Listed)> + Clone {
        self.0.iter().map(|(name, listed)| (&**name, *listed))
    }

    fn search(&self, name: &OsStr) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| (**other).cmp(name))
    }
}

/// What a walk has found.
#[derive(Default)]
pub struct Walk {
    /// The listing of each folder. The key is not a `PathBuf`, which is much slower to hash.
    pub folders: FxHashMap<OsString, Listing>,
    /// The folders that could not be listed.
    pub unreadable: Vec<PathBuf>,
    /// The symbolic links to folders, sorted. They are not followed.
    pub linked_folders: Vec<PathBuf>,
}

/// A folder that the walk is still inside, with the names seen so far in the disk's own order.
struct OpenFolder {
    path: PathBuf,
    names: Vec<(Box<OsStr>, Listed)>,
}

impl Walk {
    /// Lists `root` and every folder below it, except for what is in [`SKIPPED_FOLDERS`].
    pub fn of(root: &Path) -> Self {
        // The root is listed alone, and then its folders are shared out among the threads.
        let mut whole = Self::default();
        let top_folders = whole.list_levels(root, 1);
        let parts: Vec<Self> = top_folders
            .par_iter()
            .fold(Self::default, |mut part, folder| {
                part.list_levels(folder, usize::MAX);
                part
            })
            .collect();

        for part in parts {
            whole.folders.extend(part.folders);
            whole.unreadable.extend(part.unreadable);
            whole.linked_folders.extend(part.linked_folders);
        }
        whole.linked_folders.sort();
        whole
    }

    /// Lists some levels of folders from `start` down, and returns the folders of the next level.
    fn list_levels(&mut self, start: &Path, levels: usize) -> Vec<PathBuf> {
        // The walk goes depth first, so these are the folders around the entry, outermost first.
        let mut open_folders: Vec<OpenFolder> = Vec::new();
        let mut next_level = Vec::new();

        let mut entries = WalkDir::new(start).max_depth(levels).into_iter();
        while let Some(entry) = entries.next() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    if let Some(path) = error.path() {
                        self.unreadable.push(path.into());
                    }
                    continue;
                }
            };
            self.close_folders(&mut open_folders, entry.depth());
            let listed = Listed::from(entry.file_type());
            if let Some(parent) = open_folders.last_mut() {
                parent.names.push((entry.file_name().into(), listed));
            }

            let is_start = entry.depth() == 0;
            if !is_start && listed != Listed::Plain(Entry::Folder) {
                if listed == Listed::AskDisk && entry.path().is_dir() {
                    self.linked_folders.push(entry.into_path());
                }
                continue;
            }

            let will_be_entered = entry.depth() < levels;
            if !is_start && is_skipped(entry.file_name()) {
                // For a folder that is not about to be entered, this would skip its siblings.
                if will_be_entered {
                    entries.skip_current_dir();
                }
            } else if will_be_entered {
                open_folders.push(OpenFolder {
                    path: entry.into_path(),
                    names: Vec::new(),
                });
            } else {
                next_level.push(entry.into_path());
            }
        }
        self.close_folders(&mut open_folders, 0);
        next_level
    }

    /// Stores the listings of the folders that the walk has left, now that it is back at `depth`.
    fn close_folders(&mut self, open_folders: &mut Vec<OpenFolder>, depth: usize) {
        let still_open = depth.min(open_folders.len());
        for OpenFolder { path, mut names } in open_folders.drain(still_open..) {
            names.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
            self.folders.insert(path.into(), Listing(names));
        }
    }
}

fn is_skipped(folder_name: &OsStr) -> bool {
    SKIPPED_FOLDERS.iter().any(|name| folder_name == *name)
}
