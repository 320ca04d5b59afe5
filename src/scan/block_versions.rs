//! Finds a block in other commits. A block is the same if it says the same in the same file.

use crate::config::{Meanings, Origin};
use crate::files::{CommitFiles, Files};
use crate::git::{Objects, Repository};
use crate::terragrunt::Tree;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

/// The versions of a tree's configuration files. Each is read when it is first asked about.
pub struct BlockVersions<'a> {
    /// It is `None` outside a repository, and before the first commit.
    git: Option<(&'a Repository, Arc<Objects>)>,
    /// By commit and file. `None` stands for a version that cannot be read.
    meanings: RefCell<FxHashMap<(String, String), Option<Meanings>>>,
    /// The commits that changed a file, by the range that was asked about and the file.
    changes: RefCell<FxHashMap<(String, String), Vec<String>>>,
}

impl<'a> BlockVersions<'a> {
    /// Prepares to read the commits of a tree. It does not run git yet.
    pub fn new(tree: &'a Tree) -> Self {
        let repository = tree.repository.as_ref().ok().and_then(Option::as_ref);
        let repository = repository.filter(|repository| repository.head.is_some());
        Self {
            git: repository.map(|repository| (repository, Arc::new(Objects::new(repository)))),
            meanings: RefCell::default(),
            changes: RefCell::default(),
        }
    }

    /// Returns the repository, if it has commits.
    pub fn repository(&self) -> Option<&'a Repository> {
        Some(self.git.as_ref()?.0)
    }

    /// Returns the last commit that this branch has in common with another.
    pub fn merge_base_with(&self, reference: &str) -> Option<String> {
        let repository = self.repository()?;
        repository.merge_base("HEAD", &repository.resolve(reference)?)
    }

    /// Whether a commit certainly has a block.
    pub fn has(&self, commit: &str, block: &Origin) -> bool {
        self.look_for(commit, block) == Some(true)
    }

    /// Returns what a commit's version of a file says, if that can be read.
    pub fn read(&self, commit: &str, file: &str) -> Option<Meanings> {
        Meanings::read(&self.files_at(commit)?, &self.repository()?.root, file)
    }

    /// Whether a commit has the file at an absolute path.
    pub fn has_file(&self, commit: &str, file: &Path) -> bool {
        self.files_at(commit).is_some_and(|it| it.is_file(file))
    }

    /// Whether a block may have been in a commit, and in every version of this branch since. One
    /// that was taken out and written again is a new block.
    pub fn has_stood_since(&self, commit: &str, block: &Origin) -> bool {
        let may_have_it = |commit: &str| self.look_for(commit, block) != Some(false);
        let later = || self.changes_in(&format!("{commit}..HEAD"), block);
        may_have_it(commit) && later().iter().all(|commit| may_have_it(commit))
    }

    /// Returns the commit that brought a block, which `commit` has, to that commit's branch.
    pub fn arrival_of(&self, block: &Origin, commit: &str) -> Option<String> {
        let changes = self.changes_in(commit, block).into_iter();
        changes.take_while(|change| self.has(change, block)).last()
    }

    /// Returns `None` if the commit's version of the file cannot be read.
    fn look_for(&self, commit: &str, block: &Origin) -> Option<bool> {
        let read = || self.read(commit, &block.file);
        let mut meanings = self.meanings.borrow_mut();
        let version = meanings.entry((commit.into(), block.file.clone()));
        Some(version.or_insert_with(read).as_ref()?.has(block))
    }

    fn changes_in(&self, range: &str, block: &Origin) -> Vec<String> {
        let ask = || self.repository()?.changes_to(&block.file, range).ok();
        let mut changes = self.changes.borrow_mut();
        let known = changes.entry((range.into(), block.file.clone()));
        known.or_insert_with(|| ask().unwrap_or_default()).clone()
    }

    fn files_at(&self, commit: &str) -> Option<CommitFiles> {
        let (repository, objects) = self.git.as_ref()?;
        Some(CommitFiles::new(objects, &repository.root, commit))
    }
}
