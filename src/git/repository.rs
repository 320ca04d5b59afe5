//! Finds a repository, and runs git in it without the side effects that its settings may ask for.

use super::index::Index;
use crate::base::{Environment, Result};
use miette::{IntoDiagnostic, WrapErr, bail};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The variables that git sets for a hook. If a hook has started us, they would point our own
/// commands at its repository and its working directory.
pub const HOOK_VARIABLES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];

/// Each of these turns off a way in which a repository's settings make git run another program.
const NO_OTHER_PROGRAMS: [&str; 3] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "log.showSignature=false",
];

// Git knows the empty tree in every repository, whether or not it is stored there.
const EMPTY_TREE_SHA1: &str = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
const EMPTY_TREE_SHA256: &str = "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";

/// A git repository with a working tree.
#[derive(Clone)]
pub struct Repository {
    /// The top folder of the working tree.
    pub root: PathBuf,
    /// The ID of the commit that is checked out, or `None` before the first commit.
    pub head: Option<String>,
    /// Whether the clone lacks the oldest commits.
    pub shallow: bool,
    /// Where git is. A program that is given by its name alone is started with a `fork`, which is
    /// slow in a process that holds a large tree.
    program: PathBuf,
    environment: Environment,
}

impl Repository {
    /// Opens the repository around a folder, if there is one. Fails if git cannot open it.
    pub fn discover(folder: &Path, environment: &Environment) -> Result<Option<Self>> {
        let Some(root) = Self::root_around(folder) else {
            return Ok(None);
        };
        let mut environment = environment.clone();
        environment.remove_if(|name| HOOK_VARIABLES.contains(&name));
        let program = which::which_in("git", environment.get("PATH"), root);
        let mut repository = Self {
            program: program.unwrap_or_else(|_| "git".into()),
            root: root.into(),
            head: None,
            shallow: false,
            environment,
        };

        // With `--revs-only`, a HEAD that has no commit yet prints nothing instead of failing.
        let answers = repository.query(&[
            "rev-parse",
            "--is-shallow-repository",
            "--revs-only",
            "HEAD",
        ])?;
        let mut answers = answers.lines();
        repository.shallow = answers.next() == Some("true");
        repository.head = answers.next().map(String::from);
        Ok(Some(repository))
    }

    /// Returns the top of the working tree around a folder, without running git.
    pub fn root_around(folder: &Path) -> Option<&Path> {
        // In a linked worktree or a submodule, `.git` is a file that points elsewhere.
        folder
            .ancestors()
            .find(|folder| folder.join(".git/HEAD").exists() || folder.join(".git").is_file())
    }

    /// Returns the ID of the commit that a name stands for, or `None` if git knows no such commit.
    pub fn resolve(&self, name: &str) -> Option<String> {
        let commit = format!("{name}^{{commit}}");
        self.query_line(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &commit,
        ])
    }

    /// Returns the best common ancestor of two commits, or `None` if this clone has none.
    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.query_line(&["merge-base", one, other])
    }

    /// Lists the tracked paths. Fails if git does.
    pub fn index(&self) -> Result<Index> {
        let listing = self.query(&["ls-files", "-z", "-t", "--stage"])?;
        Ok(Index::parse(&listing))
    }

    /// Whether git ignores a file. The answer is no if git cannot be asked.
    pub fn ignores(&self, file: &Path) -> bool {
        let mut command = self.read_only_command(&["check-ignore", "--quiet", "--"]);
        output(command.arg(file)).is_ok()
    }

    /// Returns a git command that runs no hook and never prompts.
    ///
    /// It may still fetch objects and run filters, as a checkout must, so a scan does not use it.
    pub fn checkout_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.environment.command(&self.program);
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("GIT_TERMINAL_PROMPT", "0");
        for setting in NO_OTHER_PROGRAMS {
            command.args(["-c", setting]);
        }
        command.args(arguments);
        command
    }

    /// Returns a git command that also writes nothing, fetches nothing and runs no filter.
    pub(super) fn read_only_command(&self, arguments: &[&str]) -> Command {
        let mut command = self.checkout_command(arguments);
        // Even a command that only reads would otherwise refresh the index.
        command.env("GIT_OPTIONAL_LOCKS", "0");
        // A partial clone fetches what it lacks on demand. Older versions of git do not know the
        // first variable, so the second leaves them no protocol to fetch with.
        command.env("GIT_NO_LAZY_FETCH", "1");
        command.env("GIT_ALLOW_PROTOCOL", "none");
        // Attributes are read from the empty tree, so that no file has a clean filter.
        if let Some(empty_tree) = self.empty_tree() {
            command.env("GIT_ATTR_SOURCE", empty_tree);
        }
        command
    }

    /// Runs a read-only command, and returns what it printed. Fails if git does.
    pub(super) fn query(&self, arguments: &[&str]) -> Result<String> {
        output(&mut self.read_only_command(arguments))
    }

    /// Runs a read-only command that prints one line, and returns `None` if it fails.
    pub(super) fn query_line(&self, arguments: &[&str]) -> Option<String> {
        let line = self.query(arguments).ok()?;
        Some(line.trim().into())
    }

    /// Returns the ID of the empty tree, once HEAD has shown which hash the repository uses.
    fn empty_tree(&self) -> Option<&'static str> {
        let uses_sha256 = self.head.as_ref()?.len() == EMPTY_TREE_SHA256.len();
        Some(if uses_sha256 {
            EMPTY_TREE_SHA256
        } else {
            EMPTY_TREE_SHA1
        })
    }
}

/// Runs a command from [`Repository`] to its end, and returns what it printed.
///
/// Fails if git cannot be started, or with git's own complaint if it does not succeed.
pub fn output(command: &mut Command) -> Result<String> {
    // Every command starts with the same `-c SETTING` pairs, which would only clutter the log.
    let own_arguments = command.get_args().skip(2 * NO_OTHER_PROGRAMS.len());
    tracing::trace!(arguments = ?own_arguments.collect::<Vec<_>>(), "git");

    let output = command
        .output()
        .into_diagnostic()
        .wrap_err("cannot run git")?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        bail!("git failed: {}", complaint.trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
