//! Downloads the orphans, their successors' states and the findings' locks.

use crate::backend::{Address, StateRef};
use crate::base::Notice;
use crate::base::parallel::map_waiting;
use crate::scan::evidence::{Evidence, Stored};
use crate::scan::inventory::Inventory;
use crate::scan::listing::Listing;
use crate::scan::status::Status;
use crate::store::Stores;
use crate::tfstate::Detail;
use std::collections::{BTreeMap, BTreeSet};

/// Returns the evidence on each finding that is still there, and an error for each state that
/// could not be read.
pub fn collect_evidence(
    stores: &Stores,
    inventory: &Inventory<'_>,
    findings: Vec<(StateRef, Status)>,
) -> (Vec<Evidence>, Vec<Notice>) {
    let listing = inventory.listing;
    let mut wanted = BTreeSet::new();
    for (state, status) in &findings {
        if status.kind().is_orphan() {
            wanted.insert(state.address.clone());
            wanted.extend(address_of_successor(inventory, state, status));
        }
    }
    let downloads = Downloads::of(stores, listing, &wanted);

    let may_be_locked = findings.iter().filter(|(state, status)| {
        status.kind().is_orphan() || listing.lock_on(&state.address).is_some()
    });
    // A scan can do without a table that it may not read, since a change takes the lock anyway.
    let locks = map_waiting(may_be_locked, |(state, _)| {
        let lock = listing.read_lock(stores, &state.address).ok()??;
        Some((state.address.clone(), lock))
    });
    let mut locks: BTreeMap<Address, _> = locks.into_iter().flatten().collect();

    let mut evidence = Vec::new();
    for (state, status) in findings {
        let stored = downloads.stored_at(&state.address);
        let lock = locks.remove(&state.address);
        let has_gone_since_listing = stored.object().is_none() && lock.is_none();
        if has_gone_since_listing {
            continue;
        }
        let successor = address_of_successor(inventory, &state, &status);
        evidence.push(Evidence {
            successor_state: successor.map(|address| downloads.stored_at(&address)),
            lock,
            ..Evidence::new(state, status, stored)
        });
    }
    (evidence, downloads.errors)
}

/// Returns where the successor's state is or would be, if that bucket was listed.
fn address_of_successor(
    inventory: &Inventory<'_>,
    state: &StateRef,
    status: &Status,
) -> Option<Address> {
    let theirs = inventory.state_of_successor(state, status)?;
    let listing = inventory.listing;
    let is_listed = listing.buckets.contains(&theirs.group.bucket);
    is_listed.then(|| listing.as_listed(&theirs).address.clone())
}

/// The states that a scan has read.
struct Downloads<'a> {
    listing: &'a Listing,
    read: BTreeMap<&'a Address, Stored>,
    errors: Vec<Notice>,
}

impl<'a> Downloads<'a> {
    /// Reads those of the wanted addresses that the listing has a state at.
    fn of(stores: &Stores, listing: &'a Listing, wanted: &BTreeSet<Address>) -> Self {
        let objects = wanted
            .iter()
            .filter_map(|address| listing.state_at(address));
        let results = map_waiting(objects, |object| {
            let result = stores.read_listed(object, Detail::Identifiers);
            (&object.address, result)
        });
        let mut read = BTreeMap::new();
        let mut errors = Vec::new();
        for (address, result) in results {
            match result {
                Ok(fetched) => {
                    let stored = fetched.map(Box::new).map_or(Stored::Absent, Stored::Read);
                    read.insert(address, stored);
                }
                Err(error) => errors.push(Notice::from(error).about(address.url())),
            }
        }
        Self {
            listing,
            read,
            errors,
        }
    }

    fn stored_at(&self, address: &Address) -> Stored {
        match (self.read.get(address), self.listing.state_at(address)) {
            (Some(stored), _) => stored.clone(),
            (None, Some(object)) => Stored::Unread(Box::new(object.clone())),
            (None, None) => Stored::Absent,
        }
    }
}
