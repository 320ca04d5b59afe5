//! Asks the trunk and the other branches how far each orphan's removal has got.

use crate::history::{Branches, Former, History, Trunk};
use crate::scan::aliases::Aliases;
use crate::scan::evidence::Evidence;
use crate::scan::inventory::Inventory;
use crate::scan::merge::{Merge, TrunkIndex};
use crate::terragrunt::Tree;
use rustc_hash::FxHashMap;

/// Completes the evidence on each state that a former unit had.
pub fn add_merges(
    tree: &Tree,
    history: &History,
    inventory: &Inventory<'_>,
    branches: &Branches<'_>,
    trunk: &Trunk,
    evidence: &mut [Evidence],
) {
    let index = TrunkIndex::new(trunk);
    let aliases = Aliases::new(inventory.formers);
    let missing_branches = branches.missing();
    let mut branch_by_removal = FxHashMap::default();
    for each in evidence {
        let Some(former) = each.status.former().map(|id| inventory.former(id)) else {
            continue;
        };
        // A unit that was renamed and then deleted is gone only once both changes are merged.
        let mut last = former;
        each.merge = index.merge_of(&each.state, former);
        for (state, later) in aliases.later(&each.state, former) {
            let merge = index.merge_of(&state, later);
            if each.merge.is_merged() && !merge.is_merged() {
                each.merge = merge;
                last = later;
            }
        }

        if let (Merge::StillOnTrunk { trunk }, Some(removal)) = (&each.merge, &last.removal) {
            let branch = branch_by_removal
                .entry(&removal.id)
                .or_insert_with(|| branches.deployed_with(&removal.id));
            if let Some(branch) = branch.clone() {
                let trunk = trunk.clone();
                each.merge = Merge::OnlyOnBranch { trunk, branch };
            }
        } else if !each.merge.is_on_trunk()
            && let Some(renamed) = renamed_on_trunk(tree, history, trunk, former)
        {
            each.merge = renamed;
        }

        let folder = tree.root.join(&former.unit.path);
        each.must_be_merged = !each.merge.is_merged() && branches.requires_merged(&folder);
        each.missing_branches.clone_from(&missing_branches);
    }
}

fn renamed_on_trunk(
    tree: &Tree,
    history: &History,
    trunk: &Trunk,
    former: &Former,
) -> Option<Merge> {
    let (Trunk::Known(trunk), None) = (trunk, &former.successor) else {
        return None;
    };
    let successor = trunk.successor_of(tree, history, former)?;
    Some(Merge::RenamedOnTrunk {
        trunk: trunk.name.clone(),
        to: successor.path.clone(),
    })
}
