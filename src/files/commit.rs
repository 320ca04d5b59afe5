//! A commit, seen as if it were checked out in the repository's own folder.
//!
//! What no commit can hold is taken from the disk: files outside the repository, `.git`, the
//! content of submodules, and the files that git ignores.

use super::disk::Disk;
use super::source::{Entry, Files};
use crate::base::paths::relative_name;
use crate::git::{ObjectId, Objects, TreeEntry, TreeKind, root_tree_of};
use path_clean::PathClean;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

/// How many symbolic links are followed for one path, before they are taken to form a loop.
const MAX_LINKS: usize = 16;

/// Says whether a path from the repository's root is on the disk but ignored by git.
pub type IsIgnored = Arc<dyn Fn(&str) -> bool + Send + Sync>;

/// The files of one commit, which are read from git as they are needed.
pub struct CommitFiles {
    objects: Arc<Objects>,
    root: PathBuf,
    root_tree: ObjectId,
    is_ignored: IsIgnored,
    /// Where each path that was asked about leads. Units ask about the same few files again and again.
    found: RwLock<FxHashMap<OsString, Found>>,
}

/// Where a path leads. Each path in here has had the commit's links resolved.
#[derive(Clone)]
enum Found {
    InCommit { entry: TreeEntry, path: PathBuf },
    OnDisk(PathBuf),
    Nowhere,
}

impl CommitFiles {
    /// Shows a commit at `root`, which is the top of the repository that `objects` reads.
    ///
    /// A commit that the clone lacks has no files.
    pub fn new(objects: &Arc<Objects>, root: &Path, commit: &str) -> Self {
        Self {
            objects: objects.clone(),
            root: root.into(),
            root_tree: root_tree_of(commit),
            is_ignored: Arc::new(|_| false),
            found: RwLock::default(),
        }
    }

    /// Adds the ignored files from the disk, which are taken to have always been there.
    pub fn with_ignored(self, is_ignored: &IsIgnored) -> Self {
        Self {
            is_ignored: is_ignored.clone(),
            found: RwLock::default(),
            ..self
        }
    }

    fn find(&self, path: &Path) -> Found {
        let known = self.found.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(found) = known.get(path.as_os_str()) {
            return found.clone();
        }
        drop(known);
        let found = self.find_within(path, MAX_LINKS);
        let mut known = self.found.write().unwrap_or_else(PoisonError::into_inner);
        known.insert(path.into(), found.clone());
        found
    }

    /// Goes down from the root one name at a time, and starts again wherever a link points.
    fn find_within(&self, path: &Path, links_left: usize) -> Found {
        let Ok(relative) = path.strip_prefix(&self.root) else {
            return Found::OnDisk(path.into());
        };
        let mut entry = TreeEntry {
            kind: TreeKind::Folder,
            id: self.root_tree.clone(),
        };
        let mut names = relative.iter();
        while let Some(name) = names.next() {
            let Some(child) = self.child_of(&entry, name) else {
                return self.find_uncommitted(path, name);
            };
            match child.kind {
                TreeKind::File | TreeKind::Folder => entry = child,
                TreeKind::Submodule => return Found::OnDisk(path.into()),
                TreeKind::Link => {
                    return match self.through_link(&child, path, names.as_path()) {
                        Some(target) if links_left > 0 => self.find_within(&target, links_left - 1),
                        _ => Found::Nowhere,
                    };
                }
            }
        }
        Found::InCommit {
            entry,
            path: path.into(),
        }
    }

    fn child_of(&self, parent: &TreeEntry, name: &OsStr) -> Option<TreeEntry> {
        if parent.kind != TreeKind::Folder {
            return None;
        }
        let tree = self.objects.tree(&parent.id).ok()?;
        tree.get(name.to_str()?).cloned()
    }

    /// Places a path that the commit lacks from `missing_name` on.
    fn find_uncommitted(&self, path: &Path, missing_name: &OsStr) -> Found {
        if missing_name == ".git" || (self.is_ignored)(&relative_name(&self.root, path)) {
            Found::OnDisk(path.into())
        } else {
            Found::Nowhere
        }
    }

    /// Returns `path` with a link replaced by its target. `below` is the part after the link.
    fn through_link(&self, link: &TreeEntry, path: &Path, below: &Path) -> Option<PathBuf> {
        let target = self.objects.blob(&link.id).ok()?;
        let target = String::from_utf8_lossy(&target);
        // A relative target starts from the folder that the link is in.
        let levels_up = below.iter().count() + 1;
        let links_folder = path.ancestors().nth(levels_up).unwrap_or(path);
        Some(links_folder.join(&*target).join(below).clean())
    }

    /// Lists a tree object, which is the folder at `folder`.
    fn list_tree(&self, id: &ObjectId, folder: &Path) -> Vec<(String, Entry)> {
        let tree = self.objects.tree(id).unwrap_or_default();
        let mut entries = Vec::new();
        for (name, child) in tree.iter() {
            let entry = match child.kind {
                TreeKind::File => Entry::File,
                TreeKind::Folder | TreeKind::Submodule => Entry::Folder,
                TreeKind::Link if self.is_file(&folder.join(&**name)) => Entry::File,
                TreeKind::Link => continue,
            };
            entries.push((name.to_string(), entry));
        }
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        entries
    }
}

impl Files for CommitFiles {
    fn entry(&self, path: &Path) -> Option<Entry> {
        match self.find(path) {
            Found::InCommit { entry, .. } if entry.kind == TreeKind::Folder => Some(Entry::Folder),
            Found::InCommit { .. } => Some(Entry::File),
            Found::OnDisk(path) => Disk::default().entry(&path),
            Found::Nowhere => None,
        }
    }

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        match self.find(path) {
            Found::InCommit { entry, .. } if entry.kind == TreeKind::File => {
                self.objects.blob(&entry.id)
            }
            Found::InCommit { .. } => Err(io::ErrorKind::IsADirectory.into()),
            Found::OnDisk(path) => Disk::default().read(&path),
            Found::Nowhere => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, folder: &Path) -> Vec<(String, Entry)> {
        match self.find(folder) {
            Found::InCommit { entry, .. } if entry.kind == TreeKind::Folder => {
                self.list_tree(&entry.id, folder)
            }
            Found::OnDisk(folder) => Disk::default().list(&folder),
            Found::InCommit { .. } | Found::Nowhere => Vec::new(),
        }
    }

    fn is_known_as_ignored(&self, path: &Path) -> bool {
        let is_on_disk = matches!(self.find(path), Found::OnDisk(_));
        is_on_disk && (self.is_ignored)(&relative_name(&self.root, path))
    }

    fn origin<'a>(&self, path: &'a Path) -> Cow<'a, Path> {
        match self.find(path) {
            Found::InCommit { path, .. } | Found::OnDisk(path) => path.into(),
            Found::Nowhere => path.into(),
        }
    }
}
