//! The few git commands that a scan runs. None changes the repository, runs a hook or reaches the network.

mod log;
mod objects;

pub use log::{Change, Commit};
pub use objects::{ObjectId, Objects, TreeEntry, TreeKind};

use crate::base::{Environment, Error, Result};
use miette::{IntoDiagnostic, WrapErr};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A hook that calls us sets these for its own repository and its own working directory.
pub const HOOK_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

#[derive(Clone)]
pub struct Repository {
    pub root: PathBuf,
    /// `None` before the first commit.
    pub head: Option<String>,
    pub shallow: bool,
    environment: Environment,
}

impl Repository {
    /// The repository around a folder. It is an error only if there is one that git cannot open.
    pub fn discover(folder: &Path, environment: &Environment) -> Result<Option<Self>> {
        let Some(root) = Self::root_around(folder) else {
            return Ok(None);
        };
        let mut environment = environment.clone();
        environment.remove_if(|name| HOOK_VARIABLES.contains(&name));
        let mut repository = Self {
            root: root.into(),
            head: None,
            shallow: false,
            environment,
        };
        let facts = repository.text(&[
            "rev-parse",
            "--is-shallow-repository",
            "--revs-only",
            "HEAD",
        ])?;
        let mut facts = facts.lines();
        repository.shallow = facts.next() == Some("true");
        repository.head = facts.next().map(String::from);
        Ok(Some(repository))
    }

    pub fn root_around(folder: &Path) -> Option<&Path> {
        folder
            .ancestors()
            .find(|folder| folder.join(".git/HEAD").exists() || folder.join(".git").is_file())
    }

    /// Git with no hooks. It may fetch and run filters, as a checkout must.
    pub fn checkout_command(&self, args: &[&str]) -> Command {
        let mut command = self.environment.command("git");
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("GIT_TERMINAL_PROMPT", "0");
        for setting in [
            "core.hooksPath=/dev/null",
            "core.fsmonitor=false",
            "log.showSignature=false",
        ] {
            command.args(["-c", setting]);
        }
        command.args(args);
        command
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.checkout_command(args);
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", "none"),
        ]);
        // With no attributes, no clean filter runs.
        let sha256 = self.head.as_ref().is_some_and(|head| head.len() == 64);
        command.envs(
            self.head
                .as_ref()
                .map(|_| ("GIT_ATTR_SOURCE", objects::empty_tree(sha256))),
        );
        command
    }

    fn text(&self, args: &[&str]) -> Result<String> {
        output(&mut self.command(args))
    }

    /// The commit that a name stands for.
    pub fn resolve(&self, name: &str) -> Option<String> {
        let id = self.text(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ]);
        id.ok().map(|id| id.trim().into())
    }

    pub fn merge_base(&self, a: &str, b: &str) -> Option<String> {
        self.text(&["merge-base", a, b])
            .ok()
            .map(|id| id.trim().into())
    }

    /// The name and tip of each local or remote branch that HEAD does not contain.
    pub fn unmerged_branches(&self) -> Result<Vec<(String, String)>> {
        let format = "--format=%(objectname) %(refname:short) %(symref)";
        let text = self.text(&[
            "for-each-ref",
            "--no-merged=HEAD",
            format,
            "refs/heads",
            "refs/remotes",
        ])?;
        let branch = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
            [tip, name, ""] => Some((name.to_string(), tip.to_string())),
            _ => None,
        };
        Ok(text.lines().filter_map(branch).collect())
    }

    /// The name and tip of the remote's default branch, as last fetched.
    pub fn remote_default_branch(&self) -> Option<(String, String)> {
        let remotes = self.text(&["remote"]).ok()?;
        let remote = remotes
            .lines()
            .find(|remote| *remote == "origin")
            .or(remotes.lines().next())?;
        let named = self
            .text(&[
                "symbolic-ref",
                "--quiet",
                "--short",
                &format!("refs/remotes/{remote}/HEAD"),
            ])
            .ok();
        let names = named.into_iter().map(|name| name.trim().to_string());
        let mut names = names.chain(["main", "master"].map(|name| format!("{remote}/{name}")));
        names.find_map(|name| {
            self.resolve(&format!("refs/remotes/{name}"))
                .map(|tip| (name, tip))
        })
    }

    pub fn index(&self) -> Result<Index> {
        let mut index = Index::default();
        for (facts, path) in self
            .text(&["ls-files", "-z", "-t", "--stage"])?
            .split('\0')
            .filter_map(|entry| entry.split_once('\t'))
        {
            if facts.contains(" 160000 ") {
                index.submodules.push(path.into());
            } else if facts.starts_with('S') {
                index.hidden.push(path.into());
            }
            index.tracked.push(path.into());
        }
        Ok(index)
    }

    pub fn ignores(&self, file: &Path) -> bool {
        output(self.command(&["check-ignore", "--quiet", "--"]).arg(file)).is_ok()
    }
}

#[derive(Default)]
pub struct Index {
    /// Sorted.
    tracked: Vec<String>,
    /// The tracked files that a sparse checkout leaves out.
    pub hidden: Vec<String>,
    pub submodules: Vec<String>,
}

impl Index {
    pub fn tracks(&self, path: &str) -> bool {
        self.tracked
            .binary_search_by(|tracked| tracked.as_str().cmp(path))
            .is_ok()
    }
}

/// Runs git to its end, and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    tracing::trace!(arguments = ?command.get_args().skip(6).collect::<Vec<_>>(), "git");
    let output = command
        .output()
        .into_diagnostic()
        .wrap_err("cannot run git")?;
    if !output.status.success() {
        return Err(Error::msg(format!(
            "git failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
