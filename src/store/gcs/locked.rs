//! A state on GCS whose lock object we have created.

use super::client::{Client, CopyRequest, Upload};
use super::errors::Permission;
use super::keys::{Key, Keyring};
use crate::backend::{Address, EngineLocking};
use crate::store::contract::{CopySource, LockedState};
use crate::store::error::{StoreErrorKind, StoreResult};
use crate::store::lock::{Interference, LockError};
use crate::store::object::{Object, Version};
use std::sync::Arc;

/// GCS does not enforce the lock, so each write also names the generation that it replaces.
pub struct LockedObject {
    pub client: Arc<Client>,
    pub keyring: Arc<Keyring>,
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
        Ok(self.client.stat(address)?.map(|object| object.version))
    }

    /// Overwrites the state with a copy, which stays under its source's key unless it gets another.
    fn copy_from(&mut self, from: &Object, new_key: Option<Key>) -> StoreResult<()> {
        let from_key = self.keyring.key_of(from)?;
        let copy = self.client.copy(&CopyRequest {
            from,
            to: &self.address,
            to_key: new_key.or_else(|| from_key.clone()),
            from_key,
            replacing: self.current_version(),
            needs: Permission::CreateAndDelete,
        })?;
        self.current = Some(copy);
        Ok(())
    }
}

impl LockedState for LockedObject {
    fn current(&self) -> Option<&Object> {
        self.current.as_ref()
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
        self.copy_from(from.object()?, self.owners_key.clone())
    }

    fn write(&mut self, bytes: Vec<u8>) -> StoreResult<()> {
        let key = match (&self.owners_key, &self.current) {
            (None, Some(current)) => self.keyring.key_of(current)?,
            (owners_key, _) => owners_key.clone(),
        };
        let written = self.client.upload(Upload {
            to: &self.address,
            bytes,
            key,
            replacing: self.current.as_ref(),
            needs: Permission::CreateAndDelete,
        })?;
        self.current = Some(written);
        Ok(())
    }

    fn mark_as_ours(&mut self) -> StoreResult<()> {
        match self.current.clone() {
            Some(current) => self.copy_from(&current, None),
            None => Ok(()),
        }
    }

    fn delete(&mut self) -> StoreResult<()> {
        if let Some(version) = self.current_version() {
            self.client.delete(&self.address, version)?;
        }
        self.current = None;
        Ok(())
    }

    fn lend(&mut self, run_engine: &mut dyn FnMut(EngineLocking)) -> Result<(), LockError> {
        run_engine(EngineLocking::Off);
        self.current = self.client.stat(&self.address)?;
        Ok(())
    }

    fn release(self: Box<Self>) -> StoreResult<()> {
        match self.client.delete(&self.lock.address, &self.lock.version) {
            // A lock of another generation is someone else's by now.
            Err(error) if error.kind == StoreErrorKind::Changed => Ok(()),
            released => released,
        }
    }
}
