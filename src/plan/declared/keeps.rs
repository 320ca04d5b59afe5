//! The `keep` of a `removed` block, which may cover several states.

use super::named::names;
use super::round::Planner;
use super::task::Task;
use crate::backend::StateRef;
use crate::base::Result;
use crate::base::text::{printable, some_of};
use crate::config::Origin;
use crate::plan::destroy::kept_by_block;
use crate::plan::guards::kept_earlier;
use crate::scan::{Finding, Scan};
use crate::tfstate::Selector;
use miette::bail;
use std::collections::BTreeSet;

/// Returns those of an orphan's instances that its block keeps, as `--keep` would name them. The
/// record of what was kept then says that a person chose them.
pub(super) fn keep_for(orphan: &Finding, instances: &[&str]) -> Vec<Selector> {
    let keep = kept_by_block(orphan);
    let is_kept = |instance: &&&str| keep.iter().any(|selector| selector.selects(instance));
    let kept = instances.iter().filter(is_kept);
    kept.flat_map(|instance| Selector::new(instance)).collect()
}

/// Fails if a `keep` names nothing, since a slip of the pen would destroy what was meant to stay.
/// One that an earlier run of the same block has already honoured is no slip.
pub(super) fn check_keeps<'a>(
    planner: Planner<'a>,
    task: &Task,
    instances_of: impl Fn(&'a Finding) -> Vec<&'a str>,
) -> Result<()> {
    let scan = planner.scan;
    let mut checked = BTreeSet::new();
    for orphan in planner.orphans_with_content(&[task]) {
        let is_of_same_block = |other: &&Finding| removing_block(other) == removing_block(orphan);
        let keep = kept_by_block(orphan);
        // An `expire` block is a rule for previews of every kind, as the `keep` setting is.
        let is_rule = orphan.status().expiry().is_some();
        if keep.is_empty() || is_rule || !checked.insert(removing_block(orphan)) {
            continue;
        }
        let covered: Vec<&Finding> = scan.orphans().filter(is_of_same_block).collect();
        let is_illegible = |it: &&Finding| {
            let stored = &it.evidence.stored;
            stored.object().is_some() && stored.legible_state().is_none()
        };
        // An encrypted state is held to the list once the engine has decrypted it.
        if covered.iter().any(is_illegible) {
            continue;
        }
        let tracked: Vec<&str> = covered.into_iter().flat_map(&instances_of).collect();
        for selector in keep {
            if tracked.iter().any(|instance| selector.selects(instance)) {
                continue;
            }
            let kept = kept_earlier(scan, planner.stores, |it| is_covered(scan, orphan, it));
            if !kept.iter().any(|instance| selector.selects(instance)) {
                bail!(
                    help = format!("The block's states track: {}.", some_of(tracked, 12)),
                    "`{}` in `keep` matches no resource",
                    printable(&selector.text)
                );
            }
        }
    }
    Ok(())
}

fn removing_block(orphan: &Finding) -> Option<&Origin> {
    orphan.declaration()?.origins.last()
}

/// Whether the block that removes an orphan names this state too, which may be gone by now.
fn is_covered(scan: &Scan, orphan: &Finding, state: &StateRef) -> bool {
    if state.group == orphan.state().group {
        return true;
    }
    let mut blocks = scan.tree.settings.blocks.removed.iter();
    let block = blocks.find(|block| Some(&block.origin) == removing_block(orphan));
    block.is_some_and(|block| names(scan, &block.from, state))
}
