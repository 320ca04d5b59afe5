//! A commit, seen as if it were checked out in the repository's folder.

use super::{Disk, Entry, Files};
use crate::base::paths::relative_name;
use crate::git::{ObjectId, Objects, TreeEntry, TreeKind};
use path_clean::PathClean;
use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MOST_LINKS: usize = 16;

pub struct CommitFiles {
    objects: Arc<Objects>,
    root: PathBuf,
    tree: ObjectId,
    /// Says which files are on the disk but ignored by git. They are taken to have always been there.
    ignored: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

enum Found {
    InCommit(TreeEntry, PathBuf),
    OnDisk(PathBuf),
    Nowhere,
}

impl CommitFiles {
    pub fn new(objects: &Arc<Objects>, root: &Path, commit: &str) -> Self {
        let tree = format!("{commit}^{{tree}}").into();
        Self {
            objects: objects.clone(),
            root: root.into(),
            tree,
            ignored: Arc::new(|_| false),
        }
    }

    pub fn with_ignored(self, ignored: &Arc<dyn Fn(&str) -> bool + Send + Sync>) -> Self {
        Self {
            ignored: ignored.clone(),
            ..self
        }
    }

    fn find(&self, path: &Path, links: usize) -> Found {
        let Ok(relative) = path.strip_prefix(&self.root) else {
            return Found::OnDisk(path.into());
        };
        let mut entry = TreeEntry {
            kind: TreeKind::Folder,
            id: self.tree.clone(),
        };
        let mut names = relative.iter();
        while let Some(name) = names.next() {
            let tree = (entry.kind == TreeKind::Folder)
                .then(|| self.objects.tree(&entry.id).ok())
                .flatten();
            let Some(next) = tree.and_then(|tree| tree.get(name.to_str()?).cloned()) else {
                let on_disk = name == ".git" || (self.ignored)(&relative_name(&self.root, path));
                return if on_disk {
                    Found::OnDisk(path.into())
                } else {
                    Found::Nowhere
                };
            };
            match next.kind {
                TreeKind::Submodule => return Found::OnDisk(path.into()),
                TreeKind::Link => {
                    let Some(target) = self
                        .objects
                        .blob(&next.id)
                        .ok()
                        .filter(|_| links < MOST_LINKS)
                    else {
                        return Found::Nowhere;
                    };
                    let beside = path
                        .ancestors()
                        .nth(names.clone().count() + 1)
                        .unwrap_or(path);
                    let target = beside
                        .join(&*String::from_utf8_lossy(&target))
                        .join(names.as_path());
                    return self.find(&target.clean(), links + 1);
                }
                _ => entry = next,
            }
        }
        Found::InCommit(entry, path.into())
    }
}

impl Files for CommitFiles {
    fn entry(&self, path: &Path) -> Option<Entry> {
        match self.find(path, 0) {
            Found::InCommit(entry, _) => Some(if entry.kind == TreeKind::Folder {
                Entry::Folder
            } else {
                Entry::File
            }),
            Found::OnDisk(path) => Disk::default().entry(&path),
            Found::Nowhere => None,
        }
    }

    fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        match self.find(path, 0) {
            Found::InCommit(
                TreeEntry {
                    kind: TreeKind::File,
                    id,
                },
                _,
            ) => self.objects.blob(&id),
            Found::InCommit(..) => Err(io::ErrorKind::IsADirectory.into()),
            Found::OnDisk(path) => Disk::default().read(&path),
            Found::Nowhere => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, folder: &Path) -> Vec<(String, Entry)> {
        let tree = match self.find(folder, 0) {
            Found::InCommit(
                TreeEntry {
                    kind: TreeKind::Folder,
                    id,
                },
                _,
            ) => self.objects.tree(&id).unwrap_or_default(),
            Found::OnDisk(folder) => return Disk::default().list(&folder),
            _ => return Vec::new(),
        };
        let describe = |name: &str, entry: &TreeEntry| match entry.kind {
            TreeKind::File => Some((name.to_string(), Entry::File)),
            TreeKind::Folder | TreeKind::Submodule => Some((name.to_string(), Entry::Folder)),
            TreeKind::Link => self
                .is_file(&folder.join(name))
                .then(|| (name.to_string(), Entry::File)),
        };
        let mut entries: Vec<_> = tree
            .iter()
            .filter_map(|(name, entry)| describe(name, entry))
            .collect();
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    fn origin<'a>(&self, path: &'a Path) -> Cow<'a, Path> {
        match self.find(path, 0) {
            Found::InCommit(_, path) | Found::OnDisk(path) => path.into(),
            Found::Nowhere => path.into(),
        }
    }
}
