//! A state on GCS whose lock object we have created.

use super::errors::Permission;
use super::keys::Key;
use super::store::GcsStore;
use super::transfers::Upload;
use crate::backend::{Address, EngineLocking};
use crate::store::contract::{CopySource, LockedState, Store};
use crate::store::error::{StoreErrorKind, StoreResult};
use crate::store::lock::{Interference, LockError};
use crate::store::object::{Object, Version};
use crate::store::outages::Verb;

/// GCS does not enforce the lock, so each write also names the generation that it replaces.
pub struct LockedObject {
    pub store: GcsStore,
    /// The state's address.
    pub address: Address,
    pub current: Option<Object>,
    /// The key that the unit which owns the address is set up with, if any.
    pub owners_key: Option<Key>,
    pub lock: Object,
}

impl LockedObject {
    fn current_version(&self) -> Option<&Version> {
        self.current.as_ref().map(|object| &object.version)
    }

    fn version_now(&self, address: &Address) -> StoreResult<Option<Version>> {
        Ok(self.store.stat(address)?.map(|object| object.version))
    }

    fn copy_from(&self, from: CopySource<'_>, new_key: Option<Key>) -> StoreResult<Object> {
        let needs = Permission::CreateAndDelete;
        let replacing = self.current.as_ref();
        self.store
            .copy(from, &self.address, replacing, new_key, needs)
    }
}

impl LockedState for LockedObject {
    fn current(&self) -> Option<&Object> {
        self.current.as_ref()
    }

    fn store(&self) -> &dyn Store {
        &self.store
    }

    fn check(&self) -> Result<(), LockError> {
        if self.version_now(&self.address)?.as_ref() != self.current_version() {
            return Err(LockError::Touched(Interference::Written));
        }
        if self.version_now(&self.lock.address)?.as_ref() != Some(&self.lock.version) {
            return Err(LockError::Touched(Interference::Unlocked));
        }
        Ok(())
    }

    fn replace(&mut self, from: CopySource<'_>) -> StoreResult<()> {
        self.current = Some(self.copy_from(from, self.owners_key.clone())?);
        Ok(())
    }

    fn write(&mut self, bytes: Vec<u8>) -> StoreResult<()> {
        let key = match (&self.owners_key, &self.current) {
            (None, Some(current)) => Key::of_object(current, &self.store.keyring)?,
            (owners_key, _) => owners_key.clone(),
        };
        let written = self.store.client.upload(&Upload {
            to: &self.address,
            bytes: bytes.into(),
            verb: Verb::Copy,
            key,
            replacing: self.current.as_ref(),
            needs: Permission::CreateAndDelete,
        })?;
        self.current = Some(written);
        Ok(())
    }

    fn mark_as_ours(&mut self) -> StoreResult<()> {
        if self.current.is_some() {
            self.current = Some(self.copy_from(CopySource::State(self), None)?);
        }
        Ok(())
    }

    fn delete(&mut self) -> StoreResult<()> {
        if let Some(version) = self.current_version() {
            self.store
                .client
                .delete(&self.address, version, Verb::Delete)?;
        }
        self.current = None;
        Ok(())
    }

    fn lend(&mut self, run_engine: &mut dyn FnMut(EngineLocking)) -> Result<(), LockError> {
        run_engine(EngineLocking::Off);
        self.current = self.store.stat(&self.address)?;
        Ok(())
    }

    fn release(self: Box<Self>) -> StoreResult<()> {
        let Object {
            address, version, ..
        } = &self.lock;
        match self.store.client.delete(address, version, Verb::Release) {
            // A lock of another generation is someone else's by now.
            Err(error) if error.kind == StoreErrorKind::Changed => Ok(()),
            released => released,
        }
    }
}
