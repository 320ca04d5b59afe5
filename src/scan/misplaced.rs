//! Finds the states that a change hands to a unit which did not write them.
//!
//! That happens when two folders are swapped, or when a new unit takes an address that another has
//! left its state at. Such a state is no orphan, but its new owner's next apply destroys what is in
//! it.

use super::block_versions::BlockVersions;
use super::outcome::Scan;
use crate::backend::StateRef;
use crate::base::Result;
use crate::history::Former;
use crate::store::{Object, Stores};
use crate::terragrunt::Unit;
use crate::tfstate::Detail;
use jiff::{SignedDuration, Timestamp};
use rustc_hash::{FxHashMap, FxHashSet};

/// Git keeps times to the second.
const PRECISION_OF_COMMITS: SignedDuration = SignedDuration::from_secs(1);

/// A listed state at an address that has passed from one unit to another.
pub struct Misplaced<'a> {
    pub state: &'a StateRef,
    /// The last unit that left the address.
    pub former: &'a Former,
    /// The live unit that has the address now.
    pub newcomer: &'a Unit,
    object: &'a Object,
}

impl<'a> Misplaced<'a> {
    /// Returns the states that the change since the merge base with `base` has misplaced, that hold
    /// something, and that have not been put right. It fails if one cannot be read.
    pub fn by_change(scan: &'a Scan, stores: &Stores, base: &str) -> Result<Vec<Self>> {
        let suspects = Self::suspects(scan);
        if suspects.is_empty() {
            return Ok(suspects);
        }
        let versions = BlockVersions::new(&scan.tree);
        let (Some(repository), Some(fork)) =
            (versions.repository(), versions.merge_base_with(base))
        else {
            return Ok(Vec::new());
        };
        let began = repository.first_written_since(&fork);
        let began = began.unwrap_or_else(Timestamp::now);

        let mut misplaced = Vec::new();
        for suspect in suspects {
            let removal = suspect.former.removal.as_ref();
            let had_left = removal.is_some_and(|it| repository.contains(&fork, &it.id));
            if had_left && versions.has_file(&fork, &suspect.newcomer.declared_in) {
                continue;
            }
            let is_written_since = |time| suspect.object.written.is_some_and(|it| it >= time);
            let was_moved_here = is_written_since(began) && stores.is_written_by_us(suspect.object);
            // Until its removal is merged, the trunk goes on applying the former unit.
            let is_newcomers_own = had_left && is_written_since(began + PRECISION_OF_COMMITS);
            if !was_moved_here && !is_newcomers_own && suspect.is_left_behind(scan, stores)? {
                misplaced.push(suspect);
            }
        }
        Ok(misplaced)
    }

    /// Returns the states that hold something, and that nobody has written since another unit left
    /// their address. It fails if one cannot be read.
    pub fn unwritten(scan: &'a Scan, stores: &Stores) -> Result<Vec<Self>> {
        let mut misplaced = Vec::new();
        for suspect in Self::suspects(scan) {
            let times = suspect.object.written.zip(suspect.former.landed);
            let is_written_since =
                times.is_some_and(|(written, left)| written > left + PRECISION_OF_COMMITS);
            if !is_written_since && suspect.is_left_behind(scan, stores)? {
                misplaced.push(suspect);
            }
        }
        Ok(misplaced)
    }

    fn suspects(scan: &'a Scan) -> Vec<Self> {
        let mut owners = FxHashMap::default();
        for unit in scan.tree.shown_units().filter(|it| it.may_be_deployed()) {
            owners.extend(unit.states().map(|state| (&state.group, unit)));
        }
        let mut seen = FxHashSet::default();
        let mut suspects = Vec::new();
        for former in &scan.history.formers {
            let successor = former.successor.as_ref().and_then(|it| scan.tree.unit(it));
            for group in former.unit.states().map(|state| &state.group) {
                // The most recently removed unit comes first, and only that one counts.
                let Some(&newcomer) = owners.get(group).filter(|_| seen.insert(group)) else {
                    continue;
                };
                let keeps_address =
                    successor.is_some_and(|it| it.states().any(|own| own.group == *group));
                // Units that shared an address are a collision, which is reported as such.
                let was_shared = former.unit.path != newcomer.path
                    && former.other_holders.contains(&newcomer.path);
                if keeps_address || was_shared || !former.unit.may_be_deployed() {
                    continue;
                }
                for state in scan.listing.workspaces_of(group) {
                    let object = scan.listing.state_at(&state.address);
                    suspects.extend(object.map(|object| Self {
                        state,
                        former,
                        newcomer,
                        object,
                    }));
                }
            }
        }
        suspects.retain(|suspect| scan.finding(suspect.state).is_none());
        suspects
    }

    /// Whether the state holds something, and the former unit has not got a state elsewhere.
    fn is_left_behind(&self, scan: &Scan, stores: &Stores) -> Result<bool> {
        let holds_something = |state: &StateRef| -> Result<bool> {
            let fetched = stores.read_current(&state.address, Detail::Identifiers)?;
            Ok(fetched.is_some_and(|it| !it.state.content.is_vacant()))
        };
        let former = self.former;
        // In a swap, the state at the successor's address may be the other unit's.
        let successor = former
            .successor
            .as_ref()
            .filter(|_| former.displaced.is_none());
        let successor = successor.and_then(|path| scan.tree.unit(path));
        let has_followed = match successor.and_then(|it| former.unit.counterpart(self.state, it)) {
            Some(destination) => holds_something(&destination)?,
            None => false,
        };
        Ok(!has_followed && holds_something(self.state)?)
    }
}
