//! Fills a temporary worktree's submodules from the copies that this clone already has.
//!
//! `git submodule update` would clone each one anew from the URL that an old commit names. Here
//! nothing is fetched, so a submodule that the clone lacks stays empty.

use super::repository::{Repository, output};
use crate::base::Result;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

/// The mode of a submodule's entry in git's index.
const SUBMODULE_MODE: &str = "160000";

/// A folder that git has checked out, and the place of the user's own copy of it.
struct Superproject {
    folder: PathBuf,
    /// The same folder in the user's working tree.
    users_folder: PathBuf,
    /// Where git keeps the repositories of its submodules, by their names.
    stores: Vec<PathBuf>,
}

impl Repository {
    /// Checks out each submodule of a worktree at its recorded commit, at any depth.
    ///
    /// It returns the folders of those whose commit this clone does not have. It fails if git
    /// cannot list them.
    pub fn fill_submodules(&self, worktree: &Path) -> Result<Vec<PathBuf>> {
        // These two differ if the user's working tree is itself a linked worktree.
        let git_folders = self.query(&["rev-parse", "--git-dir", "--git-common-dir"])?;
        let store_in = |git_folder: &str| self.root.join(git_folder).join("modules");
        let mut pending = vec![Superproject {
            folder: worktree.into(),
            users_folder: self.root.clone(),
            stores: git_folders.lines().map(store_in).collect(),
        }];

        let mut absent = Vec::new();
        while let Some(outer) = pending.pop() {
            for (path, commit) in self.submodules_in(&outer.folder)? {
                let folder = outer.folder.join(&path);
                let users_folder = outer.users_folder.join(&path);
                // The store outlives a submodule's folder, but an old clone keeps it in the folder.
                let mut copies = vec![users_folder.join(".git")];
                if let Some(name) = self.submodule_name(&outer.folder, &path) {
                    copies.extend(outer.stores.iter().map(|store| store.join(&name)));
                }

                let has_commit = |copy: &&PathBuf| self.has_commit(copy, &commit);
                let Some(copy) = copies.iter().find(has_commit) else {
                    absent.push(folder);
                    continue;
                };
                // The unit may well not need this one, so a failure is no reason to stop yet.
                if let Err(error) = self.check_out_from(copy, &commit, &folder) {
                    tracing::warn!("cannot check out the submodule {path:?}: {error}");
                    absent.push(folder);
                    continue;
                }
                pending.push(Superproject {
                    folder,
                    users_folder,
                    stores: copies.iter().map(|copy| copy.join("modules")).collect(),
                });
            }
        }
        Ok(absent)
    }

    /// Returns the path and the commit of each submodule directly in a checkout.
    fn submodules_in(&self, folder: &Path) -> Result<Vec<(String, String)>> {
        if !folder.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let listing = output(&mut self.local_command(folder, &["ls-files", "-z", "--stage"]))?;
        let as_submodule = |entry: &str| {
            let (details, path) = entry.strip_prefix(SUBMODULE_MODE)?.split_once('\t')?;
            Some((path.into(), details.split_whitespace().next()?.into()))
        };
        Ok(listing.split('\0').filter_map(as_submodule).collect())
    }

    /// Returns the name that `.gitmodules` gives a path, unless it would lead out of the store.
    fn submodule_name(&self, folder: &Path, path: &str) -> Option<String> {
        let arguments = ["config", "-z", "--file", ".gitmodules", "--list"];
        let settings = output(&mut self.local_command(folder, &arguments)).ok()?;
        let name = settings.split('\0').find_map(|setting| {
            let (key, value) = setting.split_once('\n')?;
            let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
            (value == path).then_some(name)
        })?;
        let mut parts = Path::new(name).components();
        let stays_inside = parts.all(|part| matches!(part, Component::Normal(_)));
        stays_inside.then(|| name.into())
    }

    fn has_commit(&self, copy: &Path, commit: &str) -> bool {
        let mut command = self.read_only_command(&["cat-file", "-e", commit]);
        // The folder that a store names as its working tree may have been deleted.
        command
            .env("GIT_DIR", copy)
            .env("GIT_WORK_TREE", &self.root);
        output(&mut command).is_ok()
    }

    /// Makes a clone that borrows the objects of `copy`, and so writes nothing there.
    fn check_out_from(&self, copy: &Path, commit: &str, folder: &Path) -> Result<()> {
        let arguments = ["clone", "--quiet", "--shared", "--no-checkout", "--"];
        output(self.local_command(folder, &arguments).arg(copy).arg("."))?;
        // Git does not borrow from a shallow copy, and has then cloned only its branches.
        if !self.has_commit(&folder.join(".git"), commit) {
            let arguments = ["fetch", "--quiet", "--update-shallow", "origin", commit];
            output(&mut self.local_command(folder, &arguments))?;
        }
        let arguments = ["checkout", "--quiet", "--detach", commit];
        output(&mut self.local_command(folder, &arguments))?;
        Ok(())
    }

    /// Returns a git command that runs in `folder`, and can reach no other machine.
    fn local_command(&self, folder: &Path, arguments: &[&str]) -> Command {
        let mut command = self.checkout_command(arguments);
        command.current_dir(folder);
        command.env("GIT_ALLOW_PROTOCOL", "file");
        command.env("GIT_LFS_SKIP_SMUDGE", "1");
        command
    }
}
