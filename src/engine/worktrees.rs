//! Brings a former unit back in a temporary git worktree, so that Terragrunt can run it.
//!
//! A plain copy of the commit would not do, because `get_repo_root` and its like need a `.git`.

use super::temporary::private_folder;
use crate::base::Result;
use crate::git::{self, Repository};
use miette::{IntoDiagnostic, WrapErr};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use tempfile::TempDir;

/// Git reads its records of all worktrees to add or remove one, and fails on one that is half made.
static CHANGING_WORKTREES: Mutex<()> = Mutex::new(());

/// The worktrees of one worker. Dropping this removes them.
///
/// Only one exists at a time, because a hundred orphans may come from a hundred commits of a large
/// repository. A commit that is needed again gets the same path, so a plan made there still fits.
#[derive(Default)]
pub struct Worktrees {
    /// It is dropped before the folder that it lies in.
    current: Option<Worktree>,
    /// The private folder of each commit that has been checked out.
    folders: BTreeMap<String, TempDir>,
    added: usize,
}

/// One commit, checked out with its submodules. Dropping this removes it.
pub struct Worktree {
    /// Tells it from an earlier worktree of the same commit, whose working files are gone.
    pub id: WorktreeId,
    /// Its top folder.
    pub root: PathBuf,
    /// The folders of the submodules that are empty, because this clone lacks their commits.
    pub absent_submodules: Vec<PathBuf>,
    commit: String,
    repository: Repository,
}

/// Names one worktree among those of its worker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct WorktreeId(usize);

impl Worktrees {
    /// Returns a commit's worktree, which replaces that of any other commit. Fails if git does.
    pub fn at(&mut self, repository: &Repository, commit: &str) -> Result<&Worktree> {
        let reusable = self.current.take().filter(|own| own.commit == commit);
        let worktree = match reusable {
            Some(worktree) => worktree,
            None => self.add(repository, commit)?,
        };
        Ok(self.current.insert(worktree))
    }

    /// Whether a worktree is still there, with all that was prepared in it.
    pub fn still_has(&self, id: WorktreeId) -> bool {
        self.current.as_ref().is_some_and(|own| own.id == id)
    }

    fn add(&mut self, repository: &Repository, commit: &str) -> Result<Worktree> {
        if !self.folders.contains_key(commit) {
            self.folders.insert(commit.into(), private_folder()?);
        }
        // Git reports real paths, and on macOS the temporary folder is behind a link.
        let real_folder = dunce::canonicalize(self.folders[commit].path())
            .into_diagnostic()
            .wrap_err("cannot open a temporary folder")?;
        // It gets the repository's name, since an address may use `basename(get_repo_root())`.
        let name = repository.root.file_name().unwrap_or("repository".as_ref());

        // This is made before git runs, so that a checkout which fails halfway is removed too.
        self.added += 1;
        let mut worktree = Worktree {
            id: WorktreeId(self.added),
            root: real_folder.join(name),
            absent_submodules: Vec::new(),
            commit: commit.into(),
            repository: repository.clone(),
        };
        // A worktree would inherit a sparse checkout, which may leave the unit out.
        let mut command = repository.checkout_command(&["-c", "core.sparseCheckout=false"]);
        // With `--force`, it does not matter if git has failed to forget an earlier one here.
        command.args(["worktree", "add", "--quiet", "--force", "--detach"]);
        run_alone(command.arg(&worktree.root).arg(commit))?;
        worktree.absent_submodules = repository.fill_submodules(&worktree.root)?;
        Ok(worktree)
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        // One `--force` is for the files that Terragrunt left, and the other for a locked worktree.
        let arguments = ["worktree", "remove", "--force", "--force"];
        let mut command = self.repository.checkout_command(&arguments);
        if run_alone(command.arg(&self.root)).is_err() {
            // Git prunes its record of a missing worktree in time.
            let _ = fs::remove_dir_all(&self.root);
        }
    }
}

fn run_alone(git_worktree: &mut Command) -> Result<String> {
    let _turn = CHANGING_WORKTREES
        .lock()
        .unwrap_or_else(PoisonError::into_inner);
    git::output(git_worktree)
}
