//! Tells the trunk and the deployed branches from the others.

use crate::config::Settings;
use crate::git::{Branch, BranchList, Repository};
use jiff::{SignedDuration, Timestamp};

/// The names that deployed branches usually have. Of two that could be the trunk, the earlier is.
const USUAL_NAMES: [&str; 13] = [
    "main",
    "master",
    "trunk",
    "develop",
    "development",
    "devel",
    "dev",
    "staging",
    "stage",
    "stg",
    "production",
    "prod",
    "prd",
];

/// A branch with a usual name and no work of its own is taken as retired after this long.
const RETIRED_AFTER: SignedDuration = SignedDuration::from_hours(90 * 24);

fn usual_rank(branch: &Branch) -> Option<usize> {
    USUAL_NAMES.iter().position(|name| *name == branch.name)
}

/// Whether a branch's name alone says that work may go there, and be deployed from there.
pub fn may_be_trunk(branch: &Branch, settings: &[&Settings]) -> bool {
    let is_named = settings
        .iter()
        .any(|each| each.is_deployed_branch(&branch.name));
    is_named || usual_rank(branch).is_some()
}

/// Returns the remote's default branch, or else the nearest to HEAD of those that may be the trunk.
pub fn default_trunk<'a>(
    repository: &Repository,
    list: &'a BranchList,
    settings: &Settings,
) -> Option<&'a Branch> {
    if let Some(default) = list.default.as_ref().and_then(|name| list.find(name)) {
        return Some(default);
    }
    let branches = list.branches.iter();
    let mut candidates: Vec<&Branch> = branches
        .filter(|each| may_be_trunk(each, &[settings]))
        .collect();
    // Work goes to the remote, so a branch that was never pushed is a last resort.
    if candidates.iter().any(|branch| branch.remote.is_some()) {
        candidates.retain(|branch| branch.remote.is_some());
    }
    if candidates.len() <= 1 {
        return candidates.pop();
    }
    // The nearest is the one that lacks the fewest of this checkout's commits.
    candidates.into_iter().min_by_key(|branch| {
        let distance = repository.commits_beyond("HEAD", &branch.tip);
        (
            distance.unwrap_or(usize::MAX),
            usual_rank(branch).unwrap_or(usize::MAX),
        )
    })
}

/// Whether one commit's settings call a branch deployed. `has_own_work` is asked only if needed.
pub fn is_deployed(
    branch: &Branch,
    settings: &Settings,
    now: Timestamp,
    has_own_work: impl FnOnce() -> bool,
) -> bool {
    if settings.names_branches() {
        return settings.is_deployed_branch(&branch.name);
    }
    let has_moved_lately = now.duration_since(branch.moved) < RETIRED_AFTER;
    usual_rank(branch).is_some() && (has_moved_lately || has_own_work())
}
