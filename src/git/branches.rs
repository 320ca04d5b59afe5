//! Other branches, as this clone last saw them. Nothing is fetched.

use super::repository::Repository;
use crate::base::Result;

/// A local branch, or a remote one as of the last fetch.
pub struct Branch {
    /// The short name, such as `feature` or `origin/main`.
    pub name: String,
    /// The ID of its newest commit.
    pub tip: String,
}

impl Repository {
    /// Lists the local and remote branches that HEAD does not contain. Fails if git does.
    pub fn unmerged_branches(&self) -> Result<Vec<Branch>> {
        let listing = self.query(&[
            "for-each-ref",
            "--no-merged=HEAD",
            "--format=%(objectname) %(refname:short) %(symref)",
            "refs/heads",
            "refs/remotes",
        ])?;
        Ok(listing.lines().filter_map(parse_branch).collect())
    }

    /// Returns the default branch of `origin`, or of the first remote if none has that name.
    pub fn remote_default_branch(&self) -> Option<Branch> {
        let remote = self.main_remote()?;
        // A clone records the remote's HEAD, but a CI job that only fetches may not. The usual
        // names are tried next.
        let remote_head = format!("refs/remotes/{remote}/HEAD");
        let recorded = self.query_line(&["symbolic-ref", "--quiet", "--short", &remote_head]);
        let usual = [format!("{remote}/main"), format!("{remote}/master")];

        recorded.into_iter().chain(usual).find_map(|name| {
            let tip = self.resolve(&format!("refs/remotes/{name}"))?;
            Some(Branch { name, tip })
        })
    }

    fn main_remote(&self) -> Option<String> {
        let remotes = self.query(&["remote"]).ok()?;
        let origin = remotes.lines().find(|remote| *remote == "origin");
        origin.or(remotes.lines().next()).map(String::from)
    }
}

/// Reads `TIP NAME TARGET`. Only an alias such as `origin/HEAD` has a target, and it is no branch.
fn parse_branch(line: &str) -> Option<Branch> {
    let fields: Vec<&str> = line.split(' ').collect();
    let [tip, name, ""] = fields[..] else {
        return None;
    };
    Some(Branch {
        name: name.into(),
        tip: tip.into(),
    })
}
