//! Finds the commits that may turn out to be the last with a unit, once a change is merged.

use crate::base::Result;
use crate::base::paths::relative_name;
use crate::git::Repository;
use crate::history::Former;
use crate::scan::Scan;
use std::collections::BTreeSet;

/// Returns a former unit's last commit, and those that a rebase merge could put in its place.
///
/// CI checks out a trial merge, which hides the commits of the pull request behind its second
/// parent. A rebase merge puts them on the trunk after all.
pub(super) fn of(
    scan: &Scan,
    repository: &Repository,
    former: &Former,
    base: &str,
) -> Result<BTreeSet<String>> {
    let file = relative_name(&repository.root, &former.unit.declared_in);
    let mut commits = BTreeSet::from([former.last_commit.clone()]);
    let base = repository.resolve(base).unwrap_or_default();
    let mut changes = repository.changes_to(&file, &format!("{base}..HEAD"))?;
    while let Some(change) = changes.pop() {
        let Some(merged_branch) = repository.resolve(&format!("{change}^2")) else {
            continue;
        };
        for hidden in repository.changes_to(&file, &format!("{change}^..{merged_branch}"))? {
            // A stack's file may be edited again after the unit has left it.
            let has_unit =
                |commit: &String| scan.history.has_unit(&scan.tree, commit, &former.unit);
            commits.extend(repository.resolve(&format!("{hidden}^")).filter(has_unit));
            changes.push(hidden);
        }
    }
    Ok(commits)
}
