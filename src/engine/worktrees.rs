//! Brings a former unit back in a temporary git worktree, so that Terragrunt can run it.
//!
//! A plain copy of the commit would not do, because `get_repo_root` and its like need a `.git`.

use super::checkout::Checkout;
use super::temporary::private_folder;
use super::terragrunt::Terragrunt;
use crate::base::Result;
use crate::git::{self, Repository};
use crate::terragrunt::{Tree, Unit};
use miette::{IntoDiagnostic, WrapErr};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The worktrees of one run, which units of the same commit share. Dropping this removes them.
#[derive(Default)]
pub struct Worktrees {
    by_commit: BTreeMap<String, Worktree>,
}

impl Worktrees {
    /// Makes a unit ready to run as it was at a commit, or in the live tree if none is given.
    ///
    /// For a stack's unit, this generates the stack. Fails if git or Terragrunt does, or if the
    /// unit is not there.
    pub fn check_out(
        &mut self,
        tree: &Tree,
        terragrunt: &Terragrunt<'_>,
        unit: &Unit,
        commit: Option<&str>,
    ) -> Result<Checkout> {
        let root = match (commit, &tree.repository) {
            (Some(commit), Ok(Some(repository))) => self.root_at(repository, commit)?,
            _ => &tree.root,
        };
        let comes_from_a_stack = unit.stack_values.is_some();
        if comes_from_a_stack {
            terragrunt.generate_stack(&root.join(stack_folder(tree, unit)))?;
        }
        Checkout::read(root, &unit.path, &tree.environments)
    }

    /// Returns the top of a commit's worktree, and adds the worktree if there is none yet.
    fn root_at(&mut self, repository: &Repository, commit: &str) -> Result<&Path> {
        if !self.by_commit.contains_key(commit) {
            let worktree = Worktree::add(repository, commit)?;
            self.by_commit.insert(commit.into(), worktree);
        }
        Ok(&self.by_commit[commit].root)
    }
}

/// Returns the folder of the stack file that declares a unit, from the tree's root.
fn stack_folder<'a>(tree: &Tree, unit: &'a Unit) -> &'a Path {
    unit.declared_in
        .parent()
        .and_then(|folder| folder.strip_prefix(&tree.root).ok())
        .unwrap_or(Path::new(""))
}

struct Worktree {
    repository: Repository,
    root: PathBuf,
    /// The private folder around `root`, which is removed after git has forgotten the worktree.
    _folder: TempDir,
}

impl Worktree {
    fn add(repository: &Repository, commit: &str) -> Result<Self> {
        let folder = private_folder()?;
        // Git reports real paths, and on macOS the temporary folder is behind a link.
        let real_folder = dunce::canonicalize(folder.path())
            .into_diagnostic()
            .wrap_err("cannot open a temporary folder")?;
        // It gets the repository's name, since an address may use `basename(get_repo_root())`.
        let name = repository.root.file_name().unwrap_or("repository".as_ref());

        // This is made before git runs, so that a checkout which fails halfway is removed too.
        let worktree = Self {
            repository: repository.clone(),
            root: real_folder.join(name),
            _folder: folder,
        };
        // A worktree would inherit a sparse checkout, which may leave the unit out.
        let mut command = repository.checkout_command(&["-c", "core.sparseCheckout=false"]);
        command.args(["worktree", "add", "--quiet", "--detach"]);
        git::output(command.arg(&worktree.root).arg(commit))?;
        Ok(worktree)
    }
}

impl Drop for Worktree {
    fn drop(&mut self) {
        // One `--force` is for the files that Terragrunt left, and the other for a locked worktree.
        let arguments = ["worktree", "remove", "--force", "--force"];
        let mut command = self.repository.checkout_command(&arguments);
        // If this fails the folder still goes, and git prunes its record of it in time.
        let _ = git::output(command.arg(&self.root));
    }
}
