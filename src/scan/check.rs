//! Decides which orphans fail `tgorphan check`.

use super::claimants::Claimants;
use super::finding::Finding;
use super::outcome::Scan;
use crate::backend::Address;
use crate::base::Result;
use crate::history::units_at_merge_base;
use rustc_hash::FxHashSet;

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
}

impl Check {
    /// With a `base`, only orphans whose address was owned at the merge base with it count. It
    /// fails if git cannot find that merge base.
    pub fn of(scan: &Scan, fail_on: FailOn, base: Option<&str>) -> Result<Self> {
        let units_at_base = base
            .map(|base| units_at_merge_base(&scan.tree, &scan.history, base))
            .transpose()?;
        let owners_at_base = units_at_base.as_ref().map(Claimants::new);

        let mut failing = FxHashSet::default();
        for orphan in scan.orphans() {
            let is_harmless = fail_on == FailOn::Resources && orphan.evidence.stored.is_vacant();
            let former = scan.former_of(orphan).map(|former| &former.unit);
            let is_older_than_base = owners_at_base
                .as_ref()
                .is_some_and(|owners| owners.find_for(orphan.state(), former).is_none());
            if !is_harmless && !is_older_than_base {
                failing.insert(orphan.state().address.clone());
            }
        }
        Ok(Self { failing })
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
