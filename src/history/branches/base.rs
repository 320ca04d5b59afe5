//! What `--base` compares with.

use crate::base::Result;
use crate::history::old_settings::units_under_old_blocks;
use crate::history::read::History;
use crate::terragrunt::{Tree, Unit};
use miette::bail;

const FETCH_HINT: &str =
    "Fetch it with its history. With actions/checkout, that is `fetch-depth: 0`.";

/// Returns the units at the merge base with `reference` that may differ from the live ones. One that
/// has lost an `environment` block since is there once more, with the blocks that it had.
///
/// Fails unless the clone has that commit and its files, because `--base` would otherwise pass a
/// change that it has not seen.
pub fn units_at_merge_base(tree: &Tree, history: &History, reference: &str) -> Result<Vec<Unit>> {
    let Some(revisions) = history.revisions() else {
        bail!("--base needs a git repository with commits");
    };
    let Some(tip) = revisions.repository.resolve(reference) else {
        bail!(
            help = FETCH_HINT,
            "--base: git knows no commit named `{reference}`"
        );
    };
    let Some(base) = revisions.repository.merge_base("HEAD", &tip) else {
        bail!(
            help = FETCH_HINT,
            "--base: this clone has no commit in common with `{reference}`"
        );
    };

    let mut units = revisions.units_differing_at(tree, &base)?;
    let committed = revisions.repository.changes_between("HEAD", &base)?;
    let changes = committed.iter().chain(&revisions.uncommitted);
    let files = revisions.files_at(&base);
    units.extend(units_under_old_blocks(tree, &files, changes, &units));
    if revisions.missed_any_file() {
        bail!(
            help = "Clone without --filter.",
            "--base: this partial clone lacks some old files"
        );
    }
    Ok(units)
}
