//! Asks git whether a block is on the trunk, and whether it was merged before a removal.

use crate::base::time::today;
use crate::config::Origin;
use crate::history::{Former, Trunk};
use crate::scan::block_versions::BlockVersions;
use crate::scan::declared::ruling::{Dates, Orphan};
use crate::scan::doubt::{Doubt, DoubtKind};
use crate::scan::listing::Listing;
use crate::scan::merge::{Merge, TrunkIndex};
use crate::store::Stores;
use jiff::SignedDuration;
use jiff::civil::Date;
use std::cell::OnceCell;

/// Pipelines that were already running may still write this long after a block's merge.
const GRACE: SignedDuration = SignedDuration::from_hours(24);
/// A rebase gives all its commits nearly the same time.
const LONGEST_REBASE: SignedDuration = SignedDuration::from_secs(10);

/// The answers of one repository. It reads the trunk only when a block is asked about.
pub struct BlockDates<'a> {
    versions: BlockVersions<'a>,
    listing: &'a Listing,
    /// They are asked whose a state's last write was, and are `None` where nothing is listed.
    stores: Option<&'a Stores>,
    trunk: &'a dyn Fn() -> &'a Trunk,
    trunks_units: OnceCell<TrunkIndex<'a>>,
}

impl<'a> BlockDates<'a> {
    /// `trunk` may be called many times, and should remember its answer.
    pub fn new(
        versions: BlockVersions<'a>,
        listing: &'a Listing,
        stores: Option<&'a Stores>,
        trunk: &'a dyn Fn() -> &'a Trunk,
    ) -> Self {
        Self {
            versions,
            listing,
            stores,
            trunk,
            trunks_units: OnceCell::new(),
        }
    }

    /// Whether a block is still to come with a merge, which will then bring this checkout's
    /// removals too. Without a trunk, every commit counts as merged.
    fn awaits_merge(&self, block: &Origin) -> bool {
        let tip = match (self.trunk)() {
            Trunk::Known(trunk) => &trunk.tip,
            Trunk::Absent | Trunk::Unknown => "HEAD",
        };
        !self.versions.has(tip, block)
    }

    fn predates_removal(&self, block: &Origin, orphan: Orphan<'_>, former: &Former) -> bool {
        let trunks_units = self
            .trunks_units
            .get_or_init(|| TrunkIndex::new((self.trunk)()));
        let merge = orphan.state.map(|it| trunks_units.merge_of(it, former));
        if matches!(merge, Some(Merge::StillOnTrunk { .. })) {
            return true;
        }
        self.versions.has_stood_since(&former.last_commit, block)
            && !self.came_in_one_rebase(block, former)
    }

    /// A rebase merge may put a block's commit before that of its removal. Nothing marks the ends
    /// of such a merge, but its commits were all rewritten at one moment.
    fn came_in_one_rebase(&self, block: &Origin, former: &Former) -> bool {
        let rewritten_at = |commit: &str| {
            let (written, committed) = self.versions.repository()?.times_of(commit)?;
            (written < committed).then_some(committed)
        };
        let time_apart = || {
            let removed = rewritten_at(&former.removal.as_ref()?.id)?;
            let arrival = self.versions.arrival_of(block, &former.last_commit)?;
            let was_there = self.versions.has_file(&arrival, &former.unit.declared_in);
            Some(removed.duration_since(rewritten_at(&arrival)?)).filter(|_| was_there)
        };
        time_apart().is_some_and(|apart| apart.abs() <= LONGEST_REBASE)
    }

    /// A state with no former unit has no removal, so its last write stands for one. A state that
    /// was written well after a block's merge is not the one that the reviewer saw.
    fn predates_last_write(&self, block: &Origin, orphan: Orphan<'_>) -> bool {
        let commit_before_write = || {
            let object = self.listing.state_at(&orphan.state?.address)?;
            let written = object.written?;
            if self.stores?.is_written_by_us(object) {
                return None;
            }
            let repository = self.versions.repository()?;
            repository.commit_at(written.checked_sub(GRACE).ok()?)
        };
        commit_before_write().is_some_and(|it| self.versions.has_stood_since(&it, block))
    }
}

impl Dates for BlockDates<'_> {
    fn covers(&self, block: &Origin, orphan: Orphan<'_>) -> bool {
        if self.awaits_merge(block) {
            return true;
        }
        match orphan.former {
            Some(former) => !self.predates_removal(block, orphan, former),
            None => !self.predates_last_write(block, orphan),
        }
    }

    fn unmerged(&self, block: &Origin) -> Option<Doubt> {
        let (reason, remedy) = match (self.trunk)() {
            Trunk::Unknown => (
                format!(
                    "No trunk can be told, so it is not known that the block at {block} is merged."
                ),
                Merge::TrunkUnknown.remedy(),
            ),
            _ if !self.awaits_merge(block) => return None,
            Trunk::Known(trunk) if self.versions.has("HEAD", block) => (
                format!("The block at {block} is not on {}.", trunk.name),
                "Merge it first, and then fetch.",
            ),
            Trunk::Known(_) | Trunk::Absent => (
                format!("The block at {block} is not committed."),
                "Commit it first, and merge it.",
            ),
        };
        Some(Doubt::new(DoubtKind::Unmerged, reason, remedy))
    }

    fn today(&self) -> Date {
        today()
    }
}
