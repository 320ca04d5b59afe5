//! Decides which orphans fail `tgorphan check`.

use super::block_versions::BlockVersions;
use super::claimants::Claimants;
use super::finding::Finding;
use super::outcome::Scan;
use crate::backend::Address;
use crate::base::Result;
use crate::config::Origin;
use crate::history::units_at_merge_base;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

/// Which orphans a check is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FailOn {
    Orphans,
    /// Only those that are not known to be empty.
    Resources,
}

/// The orphans that fail a check. The check tolerates the others.
pub struct Check {
    failing: FxHashSet<Address>,
    older: FxHashSet<Address>,
    /// The blocks that the merge base lacks.
    new_blocks: BTreeSet<Origin>,
}

impl Check {
    /// With a `base`, only this change's orphans count: those whose address was owned at the merge
    /// base with it, and those that a new block declares. An acknowledged orphan never counts.
    ///
    /// It fails if git cannot find that merge base.
    pub fn of(scan: &Scan, fail_on: FailOn, base: Option<&str>) -> Result<Self> {
        let units_at_base = base
            .map(|base| units_at_merge_base(&scan.tree, &scan.history, base))
            .transpose()?;
        let owners_at_base = units_at_base.as_ref().map(Claimants::new);
        let mut check = Self {
            failing: FxHashSet::default(),
            older: FxHashSet::default(),
            new_blocks: base.map(|base| new_blocks(scan, base)).unwrap_or_default(),
        };
        for orphan in scan.orphans() {
            let address = &orphan.state().address;
            let former = scan.former_of(orphan).map(|former| &former.unit);
            // A preview expires with time, and not through the change that is under review.
            let was_orphan_at_base = owners_at_base.as_ref().is_some_and(|owners| {
                orphan.status().expiry().is_some()
                    || owners.find_for(orphan.state(), former).is_none()
            });
            let is_newly_declared = orphan.evidence.ruling.origins().any(|it| check.is_new(it));
            let is_harmless = fail_on == FailOn::Resources && orphan.evidence.stored.is_vacant();
            if was_orphan_at_base && !is_newly_declared {
                check.older.insert(address.clone());
            } else if !is_harmless && orphan.acknowledgement().is_none() {
                check.failing.insert(address.clone());
            }
        }
        Ok(check)
    }

    /// Whether `--base` leaves out an orphan, because this change neither made nor declared it.
    pub fn is_older(&self, finding: &Finding) -> bool {
        self.older.contains(&finding.state().address)
    }

    /// Whether the merge base has no block that says the same. Without `--base`, none is new.
    pub fn is_new(&self, block: &Origin) -> bool {
        self.new_blocks.contains(block)
    }

    /// Lets a declared orphan pass, once a review has found nothing against its blocks.
    pub fn pass(&mut self, finding: &Finding) {
        self.failing.remove(&finding.state().address);
    }

    /// Whether this finding fails the check.
    pub fn counts(&self, finding: &Finding) -> bool {
        self.failing.contains(&finding.state().address)
    }

    /// Whether any orphan fails the check.
    pub fn has_failed(&self) -> bool {
        !self.failing.is_empty()
    }
}

fn new_blocks(scan: &Scan, base: &str) -> BTreeSet<Origin> {
    let blocks = &scan.tree.settings.blocks;
    if blocks.is_empty() {
        return BTreeSet::new();
    }
    let versions = BlockVersions::new(&scan.tree);
    let merge_base = versions.merge_base_with(base);
    let is_new = |block: &&Origin| {
        !merge_base
            .as_ref()
            .is_some_and(|it| versions.has(it, block))
    };
    blocks.origins().filter(is_new).cloned().collect()
}
