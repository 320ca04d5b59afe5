//! Streams the commits behind HEAD, with the paths that each one changed.

use super::change::{Change, RAW_FORMAT};
use super::repository::Repository;
use crate::base::Result;
use jiff::Timestamp;
use miette::{IntoDiagnostic, WrapErr, bail};
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

/// Prints the five lines that [`Commit::parse`] reads.
const HEADER_FORMAT: &str = "--format=%H%n%P%n%ct%n%an%n%s";

/// What a report says about a commit.
#[derive(Clone, Debug)]
pub struct Commit {
    /// The full ID.
    pub id: String,
    /// The IDs of its parents. For a merge, the first is the branch that was merged into.
    pub parents: Vec<String>,
    /// The author's name, without the email address.
    pub author: String,
    /// When it was committed, which a rebase can make much later than when it was written.
    pub time: Timestamp,
    /// The first line of its message.
    pub subject: String,
}

impl Commit {
    /// Whether it has more than one parent.
    pub fn is_merge(&self) -> bool {
        self.parents.len() > 1
    }

    fn parse(header: &str) -> Option<Self> {
        let lines: Vec<&str> = header.splitn(5, '\n').collect();
        let [id, parents, seconds, author, subject] = lines[..] else {
            return None;
        };
        // A commit with a damaged date still belongs to the history, so it is dated 1970.
        let seconds = seconds.parse().unwrap_or_default();
        Some(Self {
            id: id.into(),
            parents: parents.split_whitespace().map(String::from).collect(),
            author: author.into(),
            time: Timestamp::from_second(seconds).unwrap_or_default(),
            subject: subject.into(),
        })
    }
}

/// A commit, with those of its changes that have been read so far.
struct LogEntry {
    commit: Commit,
    changes: Vec<Change>,
}

impl Repository {
    /// Calls `visit` with each commit behind HEAD, and with its changes from its first parent.
    ///
    /// Children come before their parents. Fails if git stops early, as it does in a clone that
    /// lacks old trees. The commits that were listed whole until then have been visited.
    pub fn log(&self, mut visit: impl FnMut(Commit, Vec<Change>)) -> Result<()> {
        let mut git = self
            .log_command()
            .spawn()
            .into_diagnostic()
            .wrap_err("cannot run git")?;
        let pipe = git.stdout.take();
        let last = pipe.and_then(|pipe| visit_all_but_last(pipe, &mut visit));

        let status = git.wait().into_diagnostic().wrap_err("cannot run git")?;
        if !status.success() {
            bail!("git could not list every commit's changes");
        }
        if let Some(entry) = last {
            visit(entry.commit, entry.changes);
        }
        Ok(())
    }

    /// Returns the commits behind `tip`, children before their parents. Fails if git does.
    pub fn commits_behind(&self, tip: &str) -> Result<Vec<Commit>> {
        let options = [
            "--topo-order",
            "-z",
            "--no-notes",
            "--encoding=UTF-8",
            HEADER_FORMAT,
        ];
        let headers = self.query(&[&["log"], &options[..], &[tip, "--"]].concat())?;
        Ok(headers
            .split_terminator('\0')
            .filter_map(Commit::parse)
            .collect())
    }

    /// Returns the IDs of the commits in a range by which a branch changed a file, which is
    /// given from the root. The latest comes first, and a merge stands for all that it brought.
    /// Fails if git does.
    pub fn changes_to(&self, file: &str, range: &str) -> Result<Vec<String>> {
        let file = format!(":(literal){file}");
        let ids = self.query(&["rev-list", "--first-parent", range, "--", &file])?;
        Ok(ids.lines().map(String::from).collect())
    }

    /// Returns the ID of the latest commit by which this branch added a file.
    pub fn addition_of(&self, file: &str) -> Option<String> {
        let file = format!(":(literal){file}");
        let options = ["--first-parent", "--no-renames", "--no-follow", "--root"];
        let added = ["-1", "--diff-filter=A", "--no-patch", "--format=%H"];
        let id = self.query_line(&[&["log"], &options[..], &added, &["--", &file]].concat())?;
        (!id.is_empty()).then_some(id)
    }

    /// Returns the ID of the commit that this branch was at, at some time.
    pub fn commit_at(&self, time: Timestamp) -> Option<String> {
        let limit = format!("--min-age={}", time.as_second());
        let id = self.query_line(&["rev-list", "--first-parent", "-1", &limit, "HEAD", "--"])?;
        (!id.is_empty()).then_some(id)
    }

    /// Returns when a commit was written and when it was committed, in that order.
    pub fn times_of(&self, commit: &str) -> Option<(Timestamp, Timestamp)> {
        let line =
            self.query_line(&["log", "-1", "--no-patch", "--format=%at %ct", commit, "--"])?;
        let time = |seconds: &str| Timestamp::from_second(seconds.parse().ok()?).ok();
        let (written, committed) = line.split_once(' ')?;
        Some((time(written)?, time(committed)?))
    }

    /// Returns when the first of the commits that follow `commit` on this branch was written. A
    /// rebase does not change that.
    pub fn first_written_since(&self, commit: &str) -> Option<Timestamp> {
        let range = format!("{commit}..HEAD");
        let times = self
            .query(&["log", "--no-patch", "--format=%at", &range, "--"])
            .ok()?;
        let seconds = times.lines().filter_map(|line| line.parse().ok());
        Timestamp::from_second(seconds.min()?).ok()
    }

    fn log_command(&self) -> Command {
        // A commit with no parent removes nothing, so the list of all its files is not needed.
        let mut command = self.read_only_command(&["-c", "log.showRoot=false", "log"]);
        command
            .args(["--topo-order", "--diff-merges=first-parent"])
            // The user's settings must not change what is printed.
            .args(["--no-color", "--no-notes", "--no-relative"])
            .arg("--encoding=UTF-8")
            .args(RAW_FORMAT)
            .args([HEADER_FORMAT, "HEAD", "--"])
            // Git would otherwise flush a pipe after every commit.
            .env("GIT_FLUSH", "0")
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        command
    }
}

/// Visits each commit as soon as the next one starts, and returns the last.
///
/// Only git's exit status can tell whether the last commit's changes were all printed.
fn visit_all_but_last(
    log: impl Read,
    visit: &mut impl FnMut(Commit, Vec<Change>),
) -> Option<LogEntry> {
    let mut fields = BufReader::new(log)
        .split(b'\0')
        .map_while(Result::ok)
        .map(|field| String::from_utf8_lossy(&field).into_owned());

    let mut current: Option<LogEntry> = None;
    while let Some(field) = fields.next() {
        // Git puts a line break between a commit's header and its first change.
        let field = field.trim_start_matches('\n');
        let is_change = field.starts_with(':');
        if is_change && let Some(entry) = &mut current {
            if let Some(path) = fields.next()
                && let Some(change) = Change::parse(field, &path)
            {
                entry.changes.push(change);
            }
            continue;
        }

        if let Some(finished) = current.take() {
            visit(finished.commit, finished.changes);
        }
        current = Commit::parse(field).map(|commit| LogEntry {
            commit,
            changes: Vec::new(),
        });
    }
    current
}
