//! The states and locks that a scan has seen in its buckets.

use super::state_names::StateNames;
use crate::backend::{Address, Bucket, StateGroup, StateRef};
use crate::base::Notice;
use crate::store::{Listed, ListedLock, Lock, Object, StoreResult, Stores};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

/// What the buckets held when they were listed.
pub struct Listing {
    names: StateNames,
    states: BTreeMap<Address, Object>,
    /// Each lock, under the address of its state.
    locks: BTreeMap<Address, ListedLock>,
    /// The states and locks of each group. Many scans never ask, so it is built on first use.
    groups: OnceLock<FxHashMap<StateGroup, Vec<StateRef>>>,
    pub folder_markers: BTreeSet<Address>,
    /// The buckets that were listed.
    pub buckets: BTreeSet<Bucket>,
    /// For each of those that could be listed only in part, the prefixes that were.
    pub parts: BTreeMap<Bucket, Vec<Address>>,
    /// The folders of named workspaces that those prefixes leave out.
    pub unlisted_workspaces: Vec<Address>,
    /// The buckets that should have been listed, and why they were not.
    pub failures: BTreeMap<Bucket, Notice>,
}

impl Listing {
    /// Starts a listing with no buckets in it.
    pub fn new(names: StateNames) -> Self {
        Self {
            names,
            states: BTreeMap::new(),
            locks: BTreeMap::new(),
            groups: OnceLock::new(),
            folder_markers: BTreeSet::new(),
            buckets: BTreeSet::new(),
            parts: BTreeMap::new(),
            unlisted_workspaces: Vec::new(),
            failures: BTreeMap::new(),
        }
    }

    /// Whether a listing needs an entry. The rest are dropped as they arrive, to save memory.
    pub fn needs(&self, entry: &Listed) -> bool {
        match entry {
            Listed::Lock(lock) => self.is_state(&lock.state),
            Listed::Object(object) => object.is_folder_marker() || self.is_state(&object.address),
        }
    }

    /// Whether an object of this name is taken as a state.
    pub fn is_state(&self, address: &Address) -> bool {
        self.names.is_state(address)
    }

    /// Adds a bucket with those of its entries that [`Self::needs`] accepts.
    pub fn add(&mut self, bucket: Bucket, entries: Vec<Listed>) {
        for entry in entries {
            match entry {
                Listed::Lock(lock) => {
                    self.locks.insert(lock.state.clone(), lock);
                }
                Listed::Object(object) if object.is_folder_marker() => {
                    self.folder_markers.insert(object.address);
                }
                Listed::Object(object) => {
                    self.states.insert(object.address.clone(), object);
                }
            }
        }
        self.buckets.insert(bucket);
        self.groups.take();
    }

    /// Returns the prefixes that were listed. That of a whole bucket is empty.
    pub fn prefixes(&self) -> impl Iterator<Item = Address> {
        self.buckets.iter().flat_map(|bucket| {
            let parts = self.parts.get(bucket).cloned();
            parts.unwrap_or_else(|| vec![bucket.object("")])
        })
    }

    /// Whether the listing would have shown an object at this address.
    pub fn covers(&self, address: &Address) -> bool {
        let is_above = |part: &Address| address.object.starts_with(&part.object);
        match self.parts.get(&address.bucket) {
            Some(parts) => parts.iter().any(is_above),
            None => self.buckets.contains(&address.bucket),
        }
    }

    /// Returns every state, sorted by address.
    pub fn states(&self) -> impl Iterator<Item = &Object> {
        self.states.values()
    }

    /// Returns the address of every state, and then of every lock that has no state.
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        let locked = self.locks.keys();
        let only_locked = locked.filter(|address| !self.states.contains_key(address));
        self.states.keys().chain(only_locked)
    }

    /// Returns every way to read an address as a state, the likeliest first.
    pub fn readings(&self, address: &Address) -> Vec<StateRef> {
        self.names.readings(address)
    }

    /// Returns the state at exactly this address.
    pub fn state_at(&self, address: &Address) -> Option<&Object> {
        self.states.get(address)
    }

    /// Returns the lock on the state at exactly this address.
    pub fn lock_on(&self, address: &Address) -> Option<&ListedLock> {
        self.locks.get(address)
    }

    /// Says who holds the lock on a state, be that one that was listed or a row in a table.
    pub fn read_lock(&self, stores: &Stores, address: &Address) -> StoreResult<Option<Lock>> {
        match self.lock_on(address) {
            Some(listed) => Ok(Some(stores.read_lock(listed))),
            None => stores.unlisted_lock(address),
        }
    }

    /// Whether there is a state or a lock at exactly this address.
    pub fn has(&self, address: &Address) -> bool {
        self.states.contains_key(address) || self.locks.contains_key(address)
    }

    /// Returns the workspaces of a group that have a state or a lock, in every spelling.
    pub fn workspaces_of(&self, group: &StateGroup) -> &[StateRef] {
        let groups = self.groups.get_or_init(|| {
            let mut groups = FxHashMap::<StateGroup, Vec<StateRef>>::default();
            for state in self.addresses().flat_map(|address| self.readings(address)) {
                groups.entry(state.group.clone()).or_default().push(state);
            }
            groups
        });
        groups.get(group).map_or(&[], Vec::as_slice)
    }

    /// Returns a workspace as the bucket spells it. That differs only where its state lies under
    /// another spelling alone, as after an apply from Windows.
    pub fn as_listed<'a>(&'a self, state: &'a StateRef) -> &'a StateRef {
        if self.states.contains_key(&state.address) {
            return state;
        }
        let is_same_state = |other: &&StateRef| {
            other.workspace == state.workspace && self.states.contains_key(&other.address)
        };
        let mut spellings = self.workspaces_of(&state.group).iter();
        spellings.find(is_same_state).unwrap_or(state)
    }
}
