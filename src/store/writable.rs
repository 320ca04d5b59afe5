//! The handle that can change buckets. Only `apply` is given one.

use super::clouds::Clouds;
use super::contract::{CopySource, LockRequest, LockedState};
use super::error::StoreResult;
use super::lock::{LockError, LockId};
use super::network::Network;
use super::object::{Listed, Object};
use super::retry::Retries;
use super::stores::{Sought, Stores};
use crate::backend::{Address, BackendBlock, Bucket, StateRef};
use crate::base::{Environment, Interrupt, Result};
use std::sync::Arc;

/// A handle on every bucket, which can also write. It is never a mirror.
///
/// Each method finds the bucket's store, and keeps the promise of the method of the same name in
/// [`WritableStore`](super::contract::WritableStore).
pub struct WritableStores {
    stores: Stores,
    network: Arc<Network>,
}

impl WritableStores {
    /// Reaches the real buckets. It makes no request yet. The interrupt ends a request's retries.
    pub fn new(environment: &Environment, interrupt: &Interrupt) -> Result<Self> {
        let network = Arc::new(Network::start(Retries::heeding(interrupt.clone()))?);
        Ok(Self {
            stores: Stores::through(Clouds::on(network.clone(), environment)),
            network,
        })
    }

    /// Whether so many requests to a bucket have failed that no more work should be started there.
    pub fn is_down(&self, bucket: &Bucket) -> bool {
        self.network.retries.outages.is_down(bucket)
    }

    /// Has the next requests tried in full, also in a bucket that is down.
    pub fn forget_outages(&self) {
        self.network.retries.outages.forget();
    }

    /// Returns the handle that a scan and a plan are given.
    pub fn readable(&self) -> &Stores {
        &self.stores
    }

    /// Takes the engines' own lock on a state.
    pub fn lock(&self, request: LockRequest<'_>) -> Result<Box<dyn LockedState>, LockError> {
        let store = self
            .stores
            .writable_store_for(&request.state.group.bucket)?;
        store.lock(request)
    }

    /// Removes somebody's lock, if it is still the one with this ID.
    pub fn break_lock(&self, state: &StateRef, id: &LockId) -> StoreResult<()> {
        let store = self.stores.writable_store_for(&state.group.bucket)?;
        store.break_lock(state, id)
    }

    /// Copies a locked state to an address where there is nothing yet.
    pub fn create_backup(&self, at: &Address, from: &dyn LockedState) -> StoreResult<()> {
        let store = self.stores.writable_store_for(&at.bucket)?;
        store.create_backup(at, from)
    }

    /// Puts a backup from any cloud in the place of a locked state.
    pub fn restore(&self, backup: &Object, to: &mut dyn LockedState) -> StoreResult<()> {
        let store = self.stores.writable_store_for(&backup.address.bucket)?;
        to.replace(CopySource::Backup(backup, store.as_ref()))
    }

    /// Creates a small object beside a backup, at an address where there is nothing yet.
    pub fn create_record(&self, at: &Address, bytes: Vec<u8>) -> StoreResult<()> {
        let store = self.stores.writable_store_for(&at.bucket)?;
        store.create_record(at, bytes)
    }

    /// Returns the backend block with which an engine can read and write a state as we can.
    pub fn backend_block(&self, state: &StateRef, object: &Object) -> StoreResult<BackendBlock> {
        let store = self.stores.writable_store_for(&state.address.bucket)?;
        store.backend_block(state, object)
    }

    /// Removes a folder marker, unless a fresh listing shows anything else under it.
    pub fn remove_folder_marker_if_bare(&self, marker: &Address) -> StoreResult<()> {
        let entries = self.stores.list(marker, Sought::Anything, |_| true)?;
        match &entries[..] {
            [Listed::Object(only)] if only.address == *marker && only.is_folder_marker() => {
                let store = self.stores.writable_store_for(&marker.bucket)?;
                store.remove_folder_marker(only)
            }
            _ => Ok(()),
        }
    }
}
