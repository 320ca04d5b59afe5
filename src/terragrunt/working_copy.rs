//! One folder tree as it is now: the disk, and what git knows that the disk does not show.

use crate::base::parallel::while_waiting;
use crate::base::paths::relative_name;
use crate::base::{Environment, Result};
use crate::files::{CommitFiles, Disk, Files};
use crate::git::{Index, Objects, Repository};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Either of these files shows that a checkout may lack some of the repository's folders.
const SIGNS_OF_PARTIAL_CHECKOUT: [&str; 2] = [".git/info/sparse-checkout", ".gitmodules"];

/// The files below one folder, which need not be a git repository.
pub struct WorkingCopy {
    pub top: PathBuf,
    /// It also shows the files that a sparse checkout hides, as they are in `HEAD`.
    pub disk: Disk,
    /// The repository whose root is `top`. An error is one that is there and could not be used.
    pub repository: Result<Option<Repository>>,
    pub(super) index: Option<Index>,
}

/// A folder that may hold units which we cannot see.
pub struct UnseenFolder {
    pub folder: PathBuf,
    /// The rest of a sentence that starts with the folder's name.
    pub why: &'static str,
}

/// A repository that git could be asked about.
struct Checkout {
    repository: Repository,
    index: Index,
}

impl WorkingCopy {
    /// Walks a folder, and asks git about it meanwhile. If git fails, `repository` holds the error.
    pub fn open(top: &Path, environment: &Environment) -> Self {
        let (checkout, disk) = while_waiting(|| ask_git(top, environment), || Disk::walk(top));
        let mut copy = Self {
            top: top.into(),
            disk,
            repository: Ok(None),
            index: None,
        };
        match checkout {
            Ok(Some(checkout)) => copy.add_checkout(checkout),
            Ok(None) => {}
            Err(error) => copy.repository = Err(error),
        }
        copy
    }

    fn add_checkout(&mut self, Checkout { repository, index }: Checkout) {
        // A unit that a sparse checkout hides still owns its state.
        if !index.hidden.is_empty() {
            let objects = Arc::new(Objects::new(&repository));
            let head = Box::new(CommitFiles::new(&objects, &self.top, "HEAD"));
            self.disk.add_hidden(&self.top, &index.hidden, head);
        }
        self.repository = Ok(Some(repository));
        self.index = Some(index);
    }

    /// Returns the paths of the repository's submodules, from `top`.
    pub fn submodules(&self) -> &[String] {
        self.index.as_ref().map_or(&[], |index| &index.submodules)
    }

    /// Whether git is known not to track a file. That is never so outside a repository, or within a
    /// submodule, whose files the index does not list.
    pub fn is_untracked(&self, file: &Path) -> bool {
        let Some(index) = &self.index else {
            return false;
        };
        let name = relative_name(&self.top, file);
        let mut submodules = index.submodules.iter();
        let is_in_submodule = submodules.any(|path| Path::new(&name).starts_with(path));
        !is_in_submodule && !index.tracks(&name)
    }

    /// Whether git is known to ignore a file.
    pub fn is_ignored(&self, file: &Path) -> bool {
        matches!(&self.repository, Ok(Some(repository)) if repository.ignores(file))
    }

    /// Returns the folders that may hold units which we cannot see.
    pub fn unseen_folders(&self) -> Vec<UnseenFolder> {
        let mut unseen = Vec::new();
        for submodule in self.submodules() {
            let folder = self.top.join(submodule);
            if self.disk.list(&folder).is_empty() {
                unseen.push(UnseenFolder {
                    folder,
                    why: "is a submodule that is not checked out. \
                          Run `git submodule update --init`",
                });
            }
        }
        for folder in &self.disk.unreadable {
            unseen.push(UnseenFolder {
                folder: folder.clone(),
                why: "is a folder that cannot be read",
            });
        }
        if self.repository.is_err() && self.may_be_partial() {
            unseen.push(UnseenFolder {
                folder: self.top.clone(),
                why: "may be a sparse checkout or lack submodules, and git could not be asked",
            });
        }
        unseen
    }

    fn may_be_partial(&self) -> bool {
        SIGNS_OF_PARTIAL_CHECKOUT
            .iter()
            .any(|name| self.top.join(name).exists())
    }
}

/// Returns the repository whose root is `top`. One that merely lies around `top` does not count.
fn ask_git(top: &Path, environment: &Environment) -> Result<Option<Checkout>> {
    match Repository::discover(top, environment)? {
        Some(repository) if repository.root == top => {
            let index = repository.index()?;
            Ok(Some(Checkout { repository, index }))
        }
        _ => Ok(None),
    }
}
