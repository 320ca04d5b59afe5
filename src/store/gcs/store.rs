//! The store contract on GCS. A lock is an object beside its state, and its ID is its generation.

use super::access::is_trusted;
use super::client::{Client, CopyRequest};
use super::errors::Permission;
use super::keys::{Key, Keyring};
use super::locked::LockedObject;
use crate::backend::{Address, BackendBlock, Layout, Setting, StateRef, gcs};
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::contract::{
    Consumer, CopySource, LockRequest, LockedState, Store, WritableStore,
};
use crate::store::error::{StoreErrorKind, StoreResult};
use crate::store::lock::{Lock, LockError, LockId, LockLabel};
use crate::store::object::{Listed, ListedLock, Object, Version};
use std::sync::Arc;

/// GCS as one unit's backend settings reach it.
pub struct GcsStore {
    pub client: Arc<Client>,
    pub keyring: Arc<Keyring>,
    pub connection: Connection,
    pub environment: Arc<Environment>,
}

impl GcsStore {
    /// Returns the lock that stopped us from taking ours, if it is still there.
    fn current_lock(&self, state: &Address) -> Option<Lock> {
        let object = self.client.stat(&gcs::lock_of(state)).ok()??;
        Some(self.read_lock(&ListedLock {
            state: state.clone(),
            version: object.version,
        }))
    }
}

impl Store for GcsStore {
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Listed)) -> StoreResult<()> {
        self.client.list(prefix, |object| {
            visit(match Layout::Gcs.locked_state(&object.address) {
                Some(state) => Listed::Lock(ListedLock {
                    state,
                    version: object.version,
                }),
                None => Listed::Object(object),
            });
        })
    }

    fn stat(&self, address: &Address) -> StoreResult<Option<Object>> {
        self.client.stat(address)
    }

    fn read(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<()> {
        let key = self.keyring.key_of(object)?;
        let Object {
            address, version, ..
        } = object;
        self.client.read(address, version, key.as_ref(), consume)
    }

    fn read_lock(&self, listed: &ListedLock) -> Lock {
        let address = gcs::lock_of(&listed.state);
        let mut label = LockLabel::default();
        // The engines never encrypt a lock with the state's key.
        let read = self
            .client
            .read(&address, &listed.version, None, &mut |bytes| {
                label = LockLabel::read(bytes);
                Ok(())
            });
        if let Err(error) = read {
            tracing::debug!(%address, cause = ?error.detail, "cannot read a lock");
            let is_released = matches!(
                error.kind,
                StoreErrorKind::NotFound | StoreErrorKind::Changed
            );
            label.unread_because = (!is_released).then(|| error.to_string());
        }
        Lock {
            id: LockId(listed.version.0.clone()),
            label,
        }
    }
}

impl WritableStore for GcsStore {
    fn lock(&self, request: LockRequest<'_>) -> Result<Box<dyn LockedState>, LockError> {
        let state = &request.state.address;
        let address = gcs::lock_of(state);
        let label = LockLabel {
            path: address.url(),
            ..request.label
        };
        let needs = Permission::CreateAndDelete;
        let lock = match self.client.create(&address, label.to_json(), needs) {
            Ok(lock) => lock,
            Err(error) if error.kind == StoreErrorKind::Changed => {
                return Err(LockError::Held(self.current_lock(state).map(Box::new)));
            }
            Err(error) => return Err(LockError::Failed(error)),
        };
        let owner = request.owner;
        Ok(Box::new(LockedObject {
            client: self.client.clone(),
            keyring: self.keyring.clone(),
            address: state.clone(),
            current: request.seen.cloned(),
            owners_key: owner.and_then(|owner| Key::of_unit(owner, &self.environment)),
            lock,
        }))
    }

    fn break_lock(&self, state: &StateRef, id: &LockId) -> StoreResult<()> {
        let lock = gcs::lock_of(&state.address);
        self.client.delete(&lock, &Version(id.0.clone()))
    }

    fn create_backup(&self, at: &Address, from: &dyn LockedState) -> StoreResult<()> {
        let from = CopySource::State(from).object()?;
        let key = self.keyring.key_of(from)?;
        self.client.copy(&CopyRequest {
            from,
            from_key: key.clone(),
            to: at,
            to_key: key,
            replacing: None,
            needs: Permission::Create,
        })?;
        Ok(())
    }

    fn create_record(&self, at: &Address, bytes: Vec<u8>) -> StoreResult<()> {
        self.client.create(at, bytes, Permission::Create)?;
        Ok(())
    }

    fn remove_folder_marker(&self, marker: &Object) -> StoreResult<()> {
        self.client.delete(&marker.address, &marker.version)
    }

    fn backend_block(&self, state: &Object) -> StoreResult<BackendBlock> {
        let mut arguments = self.connection.settings.arguments.clone();
        let endpoint = self.connection.argument("storage_custom_endpoint");
        if endpoint.is_some_and(|url| !is_trusted(url)) {
            arguments.remove("storage_custom_endpoint");
        }
        // The engine runs in another folder, so a file needs its whole path.
        if let Some(Setting::Text(name)) = arguments.get_mut("credentials")
            && let Ok(file) =
                dunce::canonicalize(self.connection.find_file(name, &self.environment))
        {
            *name = file.to_string_lossy().into_owned();
        }
        // The state may be under another key than the unit that led us to its bucket.
        arguments.remove("encryption_key");
        arguments.remove("kms_encryption_key");
        if let Some(key) = self.keyring.key_of(state)? {
            let (name, value) = match key {
                Key::Customer(key) => ("encryption_key", key.base64()),
                Key::Kms(name) => ("kms_encryption_key", name),
            };
            arguments.insert(name, Setting::Text(value));
        }
        Ok(gcs::block_for(&state.address, arguments))
    }
}
