//! Finds when each former unit's address first appeared in the tree.
//!
//! A state that was last written well before then was written by something else.

use super::revisions::resolve_units;
use super::timeline::Whereabouts;
use crate::backend::Address;
use crate::files::Files;
use crate::terragrunt::{Site, Tree, Unit};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// What is known of when an address first appeared. Of two findings, the lesser one counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FirstName {
    /// It may have been in use before any commit showed it.
    Unknowable,
    At(Timestamp),
    NotSeenYet,
}

/// Watches the addresses of the former units, in the commits before their removal.
#[derive(Default)]
pub struct FirstNames {
    addresses: FxHashMap<Address, FirstName>,
    sites: BTreeSet<Site>,
}

impl FirstNames {
    /// Starts to watch a former unit's addresses.
    pub fn watch(&mut self, tree: &Tree, former: &Unit) {
        self.sites.insert(Whereabouts::of(tree, former).site);
        for address in former.addresses() {
            self.addresses
                .entry(address.clone())
                .or_insert(FirstName::NotSeenYet);
        }
    }

    /// Whether a commit that affects these sites may give a unit a watched address.
    pub fn watches_any(&self, sites: &[Site]) -> bool {
        sites.iter().any(|site| self.sites.contains(site))
    }

    /// Notes the addresses that a commit's units have after it, and did not have before.
    pub fn note_commit(&mut self, time: Timestamp, before: &[Unit], after: &[Unit]) {
        let old_addresses: FxHashSet<&Address> = before.iter().flat_map(Unit::addresses).collect();
        let unread = before.iter().filter(|it| it.address().is_none());
        let unread_files: FxHashSet<_> = unread.map(|it| &it.declared_in).collect();
        for unit in after {
            // A unit whose address we could not tell may have had this one all along.
            let found = if unread_files.contains(&unit.declared_in) {
                FirstName::Unknowable
            } else {
                FirstName::At(time)
            };
            for address in unit.addresses().filter(|it| !old_addresses.contains(it)) {
                self.note(address, found);
            }
        }
    }

    /// Notes the addresses in a commit that has no parent.
    pub fn note_first_commit(&mut self, tree: &Tree, files: &dyn Files) {
        let sites: Vec<Site> = self.sites.iter().cloned().collect();
        for unit in resolve_units(tree, files, &sites) {
            for address in unit.addresses() {
                self.note(address, FirstName::Unknowable);
            }
        }
    }

    /// Returns when the earliest of a former unit's addresses first appeared, if that is known.
    pub fn of(&self, former: &Unit) -> Option<Timestamp> {
        match former
            .addresses()
            .filter_map(|it| self.addresses.get(it))
            .min()?
        {
            FirstName::At(time) => Some(*time),
            FirstName::Unknowable | FirstName::NotSeenYet => None,
        }
    }

    fn note(&mut self, address: &Address, found: FirstName) {
        if let Some(earliest) = self.addresses.get_mut(address) {
            *earliest = found.min(*earliest);
        }
    }
}
