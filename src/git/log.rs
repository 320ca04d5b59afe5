//! Commits, and the files that each changed.

use super::Repository;
use crate::base::{Error, Result};
use jiff::Timestamp;
use miette::{IntoDiagnostic, WrapErr};
use std::io::{BufRead, BufReader};
use std::process::Stdio;

const RAW: [&str; 5] = [
    "--raw",
    "-z",
    "--no-abbrev",
    "--no-renames",
    "--no-ext-diff",
];

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    pub author: String,
    pub time: Timestamp,
    pub subject: String,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub path: String,
    /// More than its text has changed: it was added or deleted, or it is a link or a submodule.
    pub comes_or_goes: bool,
    pub is_deletion: bool,
}

impl Change {
    fn parse(facts: &str, path: &str) -> Option<Self> {
        let [old_mode, new_mode, _, _, status] = facts.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_plain = old_mode.starts_with(":100") && new_mode.starts_with("100");
        Some(Self {
            path: path.into(),
            comes_or_goes: !is_plain,
            is_deletion: status == "D",
        })
    }

    fn parse_all(text: &str) -> Vec<Self> {
        text.split('\0')
            .collect::<Vec<_>>()
            .chunks_exact(2)
            .filter_map(|pair| Self::parse(pair[0], pair[1]))
            .collect()
    }
}

impl Commit {
    fn parse(header: &str) -> Option<Self> {
        let [id, parents, time, author, subject] = header.splitn(5, '\n').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let time = Timestamp::from_second(time.parse().unwrap_or(0)).unwrap_or_default();
        let parents = parents.split_whitespace().map(String::from).collect();
        Some(Self {
            id: id.into(),
            parents,
            author: author.into(),
            time,
            subject: subject.into(),
        })
    }
}

impl Repository {
    /// Calls `visit` with each commit and its changes from its first parent, children before their parents.
    pub fn log(&self, mut visit: impl FnMut(Commit, Vec<Change>)) -> Result<()> {
        let mut command = self.command(&["-c", "log.showRoot=false", "log", "--topo-order"]);
        command.args([
            "--diff-merges=first-parent",
            "--no-color",
            "--no-notes",
            "--no-relative",
            "--encoding=UTF-8",
        ]);
        command
            .args(RAW)
            .args(["--format=%H%n%P%n%ct%n%an%n%s", "HEAD", "--"]);
        let mut child = command
            .env("GIT_FLUSH", "0")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .into_diagnostic()
            .wrap_err("cannot run git")?;
        let fields = child
            .stdout
            .take()
            .into_iter()
            .flat_map(|pipe| BufReader::new(pipe).split(0).map_while(|field| field.ok()));
        let mut fields = fields.map(|field| String::from_utf8_lossy(&field).into_owned());
        let mut current: Option<(Commit, Vec<Change>)> = None;
        while let Some(field) = fields.next() {
            let field = field.trim_start_matches('\n');
            match &mut current {
                Some((_, changes)) if field.starts_with(':') => {
                    changes.extend(fields.next().and_then(|path| Change::parse(field, &path)));
                }
                _ => {
                    let next = Commit::parse(field).map(|commit| (commit, Vec::new()));
                    std::mem::replace(&mut current, next)
                        .into_iter()
                        .for_each(|(commit, changes)| visit(commit, changes));
                }
            }
        }
        if !child
            .wait()
            .into_diagnostic()
            .wrap_err("cannot run git")?
            .success()
        {
            return Err(Error::msg("git could not list every commit's changes"));
        }
        current
            .into_iter()
            .for_each(|(commit, changes)| visit(commit, changes));
        Ok(())
    }

    pub fn changes_between(&self, from: &str, to: &str) -> Result<Vec<Change>> {
        Ok(Change::parse_all(&self.text(
            &[&["diff-tree", "-r"], &RAW[..], &[from, to]].concat(),
        )?))
    }

    /// How the disk differs from HEAD, with the untracked files that are not ignored.
    pub fn uncommitted_changes(&self) -> Result<Vec<Change>> {
        let tracked = self.text(
            &[
                &["diff-index", "--ignore-submodules=dirty"],
                &RAW[..],
                &["HEAD", "--"],
            ]
            .concat(),
        )?;
        let skipped = ["--exclude=.terragrunt-cache", "--exclude=.terraform"];
        let untracked = self.text(
            &[
                &["ls-files", "-z", "--others", "--exclude-standard"],
                &skipped[..],
            ]
            .concat(),
        )?;
        let added = |path: &str| Change {
            path: path.into(),
            comes_or_goes: true,
            is_deletion: false,
        };
        Ok(Change::parse_all(&tracked)
            .into_iter()
            .chain(untracked.split_terminator('\0').map(added))
            .collect())
    }
}
