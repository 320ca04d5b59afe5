//! The files on the disk.
//!
//! One walk lists the whole tree, so that the many searches up its folders, as by
//! `find_in_parent_folders`, cost no system call.

use super::listing::{Listed, Listing, Walk};
use super::source::{Entry, Files};
use crate::base::FILE_BYTES;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use walkdir::WalkDir;

/// Most configuration files fit in a buffer of this size, and so are read in one call.
const USUAL_FILE_BYTES: usize = 4096;
/// Elsewhere than on Linux, file systems usually find a name in any mix of upper and lower case.
const MAY_IGNORE_CASE: bool = !cfg!(target_os = "linux");

/// The disk, with the listings of the folders that have been walked.
///
/// The default has walked nothing, and so asks the disk each time.
#[derive(Default)]
pub struct Disk {
    folders: FxHashMap<OsString, Listing>,
    /// Where to read the files that a sparse checkout leaves out.
    hidden: Option<Box<dyn Files + Send>>,
    /// The files that git was asked about, and that it ignores.
    pub known_as_ignored: Vec<PathBuf>,
    /// The folders that the walk could not list.
    pub unreadable: Vec<PathBuf>,
    /// The symbolic links to folders that the walk met and did not follow, sorted.
    pub linked_folders: Vec<PathBuf>,
}

impl Disk {
    /// Lists every folder below `root` that Terragrunt would search.
    pub fn walk(root: &Path) -> Self {
        let walk = Walk::of(root);
        Self {
            folders: walk.folders,
            hidden: None,
            known_as_ignored: Vec::new(),
            unreadable: walk.unreadable,
            linked_folders: walk.linked_folders,
        }
    }

    /// Adds the files that a sparse checkout leaves out, to be read from `source`.
    ///
    /// The paths start at `root`. A file that is on the disk after all is still read from there.
    pub fn add_hidden(&mut self, root: &Path, paths: &[String], source: Box<dyn Files + Send>) {
        for path in paths {
            self.add_hidden_file(root, &root.join(path));
        }
        self.hidden = Some(source);
    }

    /// Returns every folder that was walked, in no order, with the names in it.
    pub fn folders(&self) -> impl Iterator<Item = (&Path, impl Iterator<Item = &str> + Clone)> {
        self.folders.iter().map(|(folder, listing)| {
            let names = listing.iter().filter_map(|(name, _)| name.to_str());
            (Path::new(folder), names)
        })
    }

    /// Returns all that the walk has met but folders, in no order.
    pub fn walked_files(&self) -> impl Iterator<Item = PathBuf> {
        self.folders.iter().flat_map(|(folder, listing)| {
            let files = listing
                .iter()
                .filter(|(_, listed)| *listed != Listed::Plain(Entry::Folder));
            files.map(move |(name, _)| Path::new(folder).join(name))
        })
    }

    /// Lists a hidden file, and then each folder above it until one is listed already.
    fn add_hidden_file(&mut self, root: &Path, file: &Path) {
        let mut listed = Listed::Hidden;
        for path in file.ancestors().take_while(|path| *path != root) {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                return;
            };
            let listing = self.folders.entry(folder.into()).or_default();
            let was_added = listing.insert_new(name, listed);
            if !was_added {
                return;
            }
            listed = Listed::Plain(Entry::Folder);
        }
    }

    /// Returns what the walk knows about a path, or `None` if it knows that nothing is there.
    fn look_up(&self, path: &Path) -> Option<Listed> {
        let Some((folder, name)) = folder_and_name(path) else {
            return Some(Listed::AskDisk);
        };
        let Some(listing) = self.folders.get(folder) else {
            return Some(Listed::AskDisk);
        };
        match listing.get(name) {
            None if MAY_IGNORE_CASE => Some(Listed::AskDisk),
            listed => listed,
        }
    }

    /// Returns one item of [`Files::list`], or `None` for a name that is left out of it.
    fn list_item(&self, folder: &Path, name: &OsStr, listed: Listed) -> Option<(String, Entry)> {
        let entry = match listed {
            Listed::Plain(entry) => entry,
            Listed::AskDisk | Listed::Hidden if self.is_file(&folder.join(name)) => Entry::File,
            Listed::AskDisk | Listed::Hidden => return None,
        };
        Some((name.to_str()?.into(), entry))
    }

    fn list_unwalked(&self, folder: &Path) -> Vec<(String, Entry)> {
        let children = WalkDir::new(folder).min_depth(1).max_depth(1);
        children
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter_map(|child| {
                let listed = if child.file_type().is_dir() {
                    Listed::Plain(Entry::Folder)
                } else {
                    Listed::AskDisk
                };
                self.list_item(folder, child.file_name(), listed)
            })
            .collect()
    }
}

/// Splits a clean path. That is done for every file that a unit looks for, and [`Path::parent`] with
/// [`Path::file_name`] would take several times as long.
fn folder_and_name(path: &Path) -> Option<(&OsStr, &OsStr)> {
    let text = path.to_str()?;
    let is_separator = |byte: u8| std::path::is_separator(byte.into());
    let last_separator = text.bytes().rposition(is_separator)?;
    let (folder, name) = (&text[..last_separator], &text[last_separator + 1..]);
    let is_name = !matches!(name, "" | "." | "..");
    is_name.then_some((folder.as_ref(), name.as_ref()))
}

impl Files for Disk {
    fn entry(&self, path: &Path) -> Option<Entry> {
        match self.look_up(path)? {
            Listed::Plain(entry) => Some(entry),
            Listed::Hidden => self.hidden.as_ref()?.entry(path),
            Listed::AskDisk => {
                let is_folder = fs::metadata(path).ok()?.is_dir();
                Some(if is_folder {
                    Entry::Folder
                } else {
                    Entry::File
                })
            }
        }
    }

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let listed = self.look_up(path);
        if listed == Some(Listed::Hidden)
            && let Some(source) = &self.hidden
        {
            return source.read(path);
        }
        // This is checked first, because merely opening a pipe would wait for a writer.
        let is_regular_file =
            listed == Some(Listed::Plain(Entry::File)) || fs::metadata(path)?.is_file();
        if !is_regular_file {
            return Err(io::Error::other("it is not a regular file"));
        }

        let mut bytes = Vec::with_capacity(USUAL_FILE_BYTES);
        let one_too_many = FILE_BYTES as u64 + 1;
        File::open(path)?
            .take(one_too_many)
            .read_to_end(&mut bytes)?;
        if bytes.len() > FILE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(bytes.into())
    }

    fn list(&self, folder: &Path) -> Vec<(String, Entry)> {
        let Some(listing) = self.folders.get(folder.as_os_str()) else {
            return self.list_unwalked(folder);
        };
        listing
            .iter()
            .filter_map(|(name, listed)| self.list_item(folder, name, listed))
            .collect()
    }

    fn is_known_as_ignored(&self, path: &Path) -> bool {
        self.known_as_ignored.iter().any(|ignored| ignored == path)
    }

    fn origin<'a>(&self, path: &'a Path) -> Cow<'a, Path> {
        if self.look_up(path) == Some(Listed::AskDisk)
            && let Ok(real_path) = dunce::canonicalize(path)
        {
            return real_path.into();
        }
        path.into()
    }
}
