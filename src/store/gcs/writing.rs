//! What a writer can do on GCS. A lock is an object beside its state, and its ID is its generation.

use super::access::trusted_endpoint;
use super::errors::Permission;
use super::keys::Key;
use super::locked::LockedObject;
use super::store::GcsStore;
use crate::backend::{Address, BackendBlock, Setting, StateRef, gcs};
use crate::store::contract::{CopySource, LockRequest, LockedState, WritableStore};
use crate::store::error::{StoreErrorKind, StoreResult};
use crate::store::lock::{LockError, LockId, LockLabel};
use crate::store::object::{Object, Version};
use crate::store::outages::Verb;

impl WritableStore for GcsStore {
    fn lock(&self, request: LockRequest<'_>) -> Result<Box<dyn LockedState>, LockError> {
        let state = &request.state.address;
        let address = gcs::lock_of(state);
        let label = LockLabel {
            path: address.url(),
            ..request.label
        };
        let needs = Permission::CreateAndDelete;
        let lock = match self.create(&address, label.to_json().into(), needs) {
            Ok(lock) => lock,
            Err(error) if error.kind == StoreErrorKind::Changed => {
                return Err(LockError::Held(self.current_lock(state).map(Box::new)));
            }
            Err(error) => return Err(LockError::Failed(error)),
        };
        let owner = request.owner;
        Ok(Box::new(LockedObject {
            store: self.clone(),
            address: state.clone(),
            current: request.seen.cloned(),
            owners_key: owner.and_then(|owner| Key::of_unit(owner, &self.environment)),
            lock,
        }))
    }

    fn break_lock(&self, state: &StateRef, id: &LockId) -> StoreResult<()> {
        let lock = gcs::lock_of(&state.address);
        self.client
            .delete(&lock, &Version(id.0.clone()), Verb::Delete)
    }

    fn create_backup(&self, at: &Address, from: &dyn LockedState) -> StoreResult<()> {
        self.copy(CopySource::State(from), at, None, None, Permission::Create)?;
        Ok(())
    }

    fn create_record(&self, at: &Address, bytes: Vec<u8>) -> StoreResult<()> {
        self.create(at, bytes, Permission::Create)?;
        Ok(())
    }

    fn remove_folder_marker(&self, marker: &Object) -> StoreResult<()> {
        self.client
            .delete(&marker.address, &marker.version, Verb::Delete)
    }

    fn backend_block(&self, state: &StateRef, object: &Object) -> StoreResult<BackendBlock> {
        let mut arguments = self.connection.settings.arguments.clone();
        if trusted_endpoint(&self.connection, &self.environment).is_err() {
            arguments.remove("storage_custom_endpoint");
        }
        if let Some(credentials) = arguments.get_mut("credentials") {
            self.connection.anchor_file(credentials, &self.environment);
        }
        // The state may be under another key than the unit that led us to its bucket.
        arguments.remove("encryption_key");
        arguments.remove("kms_encryption_key");
        if let Some(key) = Key::of_object(object, &self.keyring)? {
            let (name, value) = match key {
                Key::Customer(key) => ("encryption_key", key.base64()),
                Key::Kms(name) => ("kms_encryption_key", name),
            };
            arguments.insert(name, Setting::Text(value));
        }
        Ok(gcs::block_for(&state.address, arguments))
    }
}
