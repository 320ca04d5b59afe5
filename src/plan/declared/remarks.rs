//! What a reviewer should know of a block, though it does not fail the check.

use super::last_commits;
use super::task::Task;
use crate::base::Result;
use crate::base::text::printable;
use crate::history::Former;
use crate::scan::{BlockVersions, Check, Fate, Scan};

/// Warns if a new block was committed before a removal that it is for. A rebase merge would then
/// make it look like the block of an earlier change. It fails if git cannot list the commits.
pub(super) fn on_early_block(
    scan: &Scan,
    task: &Task,
    check: &Check,
    versions: &BlockVersions<'_>,
    base: &str,
) -> Result<Option<String>> {
    let Some(repository) = versions.repository() else {
        return Ok(None);
    };
    let orphans = task.states.iter().filter_map(|state| scan.finding(state));
    let formers: Vec<&Former> = orphans.filter_map(|it| scan.former_of(it)).collect();
    for block in task.origins.iter().filter(|block| check.is_new(block)) {
        for former in &formers {
            let commits = last_commits::of(scan, repository, former, base)?;
            if commits.iter().any(|commit| versions.has(commit, block)) {
                return Ok(Some(format!(
                    "The block at {block} was committed before the removal of {}. After a rebase \
                     merge or a fast-forward, it may be too old to take that orphan. Squash the \
                     commits, or merge with a merge commit.",
                    printable(&former.unit.path)
                )));
            }
        }
    }
    Ok(None)
}

/// Points out a block that moves a state to another unit than git shows it was renamed to.
pub(super) fn on_other_successor(scan: &Scan, task: &Task) -> Option<String> {
    let mut orphans = task.states.iter().filter_map(|state| scan.finding(state));
    orphans.find_map(|orphan| {
        let Some(Fate::Move { to, .. }) = orphan.evidence.ruling.fate() else {
            return None;
        };
        let former = scan.former_of(orphan)?;
        let successor = former.successor.as_ref().filter(|it| *it != to)?;
        Some(format!(
            "History shows that {} became {}, but the block gives its state to {}.",
            printable(&former.unit.path),
            printable(successor),
            printable(to)
        ))
    })
}
