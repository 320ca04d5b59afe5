//! One folder tree as it is now: the disk, and what git knows that the disk does not show.

use crate::base::parallel::joined;
use crate::base::{Environment, Result};
use crate::files::{CommitFiles, Disk, Files};
use crate::git::{Index, Objects, Repository};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct WorkingCopy {
    pub top: PathBuf,
    pub disk: Disk,
    /// An error is a repository that is there and could not be used.
    pub repository: Result<Option<Repository>>,
    pub index: Option<Index>,
}

impl WorkingCopy {
    pub fn open(top: &Path, environment: &Environment) -> Self {
        let ask_git = || -> Result<_> {
            let Some(repository) =
                Repository::discover(top, environment)?.filter(|found| found.root == top)
            else {
                return Ok(None);
            };
            Ok(Some((repository.index()?, repository)))
        };
        let (git, mut disk) = std::thread::scope(|threads| {
            let git = threads.spawn(ask_git);
            let disk = Disk::walk(top);
            (joined(git), disk)
        });
        let (index, repository) = match git {
            Ok(Some((index, repository))) => {
                if !index.hidden.is_empty() {
                    disk.add_hidden(
                        top,
                        &index.hidden,
                        Box::new(CommitFiles::new(
                            &Arc::new(Objects::new(&repository)),
                            top,
                            "HEAD",
                        )),
                    );
                }
                (Some(index), Ok(Some(repository)))
            }
            git => (None, git.map(|_| None)),
        };
        Self {
            top: top.into(),
            disk,
            repository,
            index,
        }
    }

    pub fn submodules(&self) -> &[String] {
        self.index.as_ref().map_or(&[], |index| &index.submodules)
    }

    pub fn is_untracked(&self, file: &Path) -> bool {
        let name = crate::base::paths::relative_name(&self.top, file);
        let in_submodule = self
            .submodules()
            .iter()
            .any(|path| Path::new(&name).starts_with(path));
        self.index
            .as_ref()
            .is_some_and(|index| !index.tracks(&name))
            && !in_submodule
    }

    /// Folders that may hold units which we cannot see, and why.
    pub fn unseen(&self) -> Vec<(PathBuf, &'static str)> {
        let submodules = self.submodules().iter().map(|path| self.top.join(path));
        let missing = submodules.filter(|folder| self.disk.list(folder).is_empty());
        let missing = missing.map(|folder| {
            (
                folder,
                "is a submodule that is not checked out. Run `git submodule update --init`",
            )
        });
        let mut unseen: Vec<_> = missing
            .chain(
                self.disk
                    .unreadable
                    .iter()
                    .map(|folder| (folder.clone(), "is a folder that cannot be read")),
            )
            .collect();
        if self.repository.is_err()
            && [".git/info/sparse-checkout", ".gitmodules"]
                .iter()
                .any(|name| self.top.join(name).exists())
        {
            unseen.push((
                self.top.clone(),
                "may be a sparse checkout or lack submodules, and git could not be asked",
            ));
        }
        unseen
    }
}
