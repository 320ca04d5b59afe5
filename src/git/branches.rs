//! Branches, as this clone last saw them. Nothing is fetched.

use super::repository::Repository;
use crate::base::Result;
use jiff::Timestamp;
use std::collections::{BTreeMap, BTreeSet};

const LOCAL: &str = "refs/heads/";
const REMOTE: &str = "refs/remotes/";
const USUAL_REMOTE: &str = "origin";

/// One branch. A local branch and its remote one are the same branch, and are read from the remote.
#[derive(Clone)]
pub struct Branch {
    /// The name without its remote, such as `main`.
    pub name: String,
    /// The remote that it is read from, or `None` if no remote has it.
    pub remote: Option<String>,
    /// The ID of its newest commit.
    pub tip: String,
    /// When that commit was made.
    pub moved: Timestamp,
}

impl Branch {
    /// Returns the name as git shows it, such as `origin/main`.
    pub fn shown_name(&self) -> String {
        match &self.remote {
            Some(remote) => format!("{remote}/{}", self.name),
            None => self.name.clone(),
        }
    }
}

/// The branches and remotes of a repository.
#[derive(Default)]
pub struct BranchList {
    /// Each name is there once, and they are sorted by it.
    pub branches: Vec<Branch>,
    /// The main remote comes first. That is `origin`, if there is one of that name.
    pub remotes: Vec<String>,
    /// The name of the main remote's default branch. A clone records it, but a CI job that only
    /// fetches may not.
    pub default: Option<String>,
}

impl BranchList {
    /// Returns the branch that a person means by `main`, `origin/main` or a full reference.
    pub fn find(&self, given: &str) -> Option<&Branch> {
        let short = given.strip_prefix(LOCAL).or(given.strip_prefix(REMOTE));
        let short = short.unwrap_or(given);
        let without_remote = self.split_remote(short).map(|(_, name)| name);
        let named = |name: &str| self.branches.iter().find(|branch| branch.name == name);
        named(short).or_else(|| named(without_remote?))
    }

    /// Splits `origin/main`. The name of a remote may itself hold a slash.
    fn split_remote<'a>(&self, name: &'a str) -> Option<(&str, &'a str)> {
        self.remotes.iter().find_map(|remote| {
            let rest = name.strip_prefix(remote.as_str())?.strip_prefix('/')?;
            Some((remote.as_str(), rest))
        })
    }

    /// Reads one line of `for-each-ref`, and notes the default branch if the line names it.
    fn read_line(&mut self, line: &str) -> Option<Branch> {
        let fields: Vec<&str> = line.split(' ').collect();
        let [tip, seconds, reference, alias_of] = fields[..] else {
            return None;
        };
        let (remote, name) = match reference.strip_prefix(REMOTE) {
            None => (None, reference.strip_prefix(LOCAL)?),
            // A CI job may fetch into a folder of references that is no remote's.
            Some(short) => match self.split_remote(short) {
                Some((remote, name)) => (Some(remote.to_string()), name),
                None => (None, short),
            },
        };
        if !alias_of.is_empty() {
            if name == "HEAD" && remote.as_ref() == self.remotes.first() {
                let target = self.split_remote(alias_of.strip_prefix(REMOTE)?)?;
                self.default = Some(target.1.into());
            }
            return None;
        }
        Some(Branch {
            name: name.into(),
            remote,
            tip: tip.into(),
            moved: Timestamp::from_second(seconds.parse().ok()?).ok()?,
        })
    }

    /// The main remote's copy of a branch is believed first, and the local one last.
    fn rank(&self, branch: &Branch) -> usize {
        let mut remotes = self.remotes.iter();
        let position = remotes.position(|remote| Some(remote) == branch.remote.as_ref());
        position.unwrap_or(self.remotes.len())
    }
}

impl Repository {
    /// Lists the local and remote branches. Fails if git does.
    pub fn branches(&self) -> Result<BranchList> {
        let mut list = BranchList {
            remotes: self.query(&["remote"])?.lines().map(String::from).collect(),
            ..BranchList::default()
        };
        list.remotes.sort_by_key(|remote| remote != USUAL_REMOTE);

        let format = "--format=%(objectname) %(committerdate:unix) %(refname) %(symref)";
        let mut copies = Vec::new();
        for line in self
            .query(&["for-each-ref", format, LOCAL, REMOTE])?
            .lines()
        {
            copies.extend(list.read_line(line));
        }
        copies.sort_by_key(|branch| list.rank(branch));
        let mut by_name = BTreeMap::new();
        for branch in copies {
            by_name.entry(branch.name.clone()).or_insert(branch);
        }
        list.branches = by_name.into_values().collect();
        Ok(list)
    }

    /// Whether a remote is set up to fetch only some branches, as by `git clone --single-branch`.
    pub fn fetches_only_some_branches(&self, remote: &str) -> bool {
        let key = format!("remote.{remote}.fetch");
        let refspecs = self.query(&["config", "--get-all", &key]);
        refspecs.is_ok_and(|refspecs| !refspecs.contains('*'))
    }

    /// Returns the tips of the branches that a commit does not contain. Fails if git does.
    pub fn tips_not_in(&self, commit: &str) -> Result<BTreeSet<String>> {
        let filter = format!("--no-merged={commit}");
        let format = "--format=%(objectname)";
        let tips = self.query(&["for-each-ref", &filter, format, LOCAL, REMOTE])?;
        Ok(tips.lines().map(String::from).collect())
    }

    /// Whether `tip` is this commit or descends from it. The answer is no if git cannot be asked.
    pub fn contains(&self, tip: &str, commit: &str) -> bool {
        self.query(&["merge-base", "--is-ancestor", commit, tip])
            .is_ok()
    }

    /// Counts the commits that `tip` has and `other` lacks.
    pub fn commits_beyond(&self, tip: &str, other: &str) -> Option<usize> {
        let range = format!("{other}..{tip}");
        self.query_line(&["rev-list", "--count", &range, "--"])?
            .parse()
            .ok()
    }
}
