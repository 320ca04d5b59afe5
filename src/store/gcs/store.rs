//! GCS as one unit reaches it, and what a reader can do there.

use super::client::Client;
use super::errors::Permission;
use super::json_api::{CopyRequest, Filter};
use super::keys::Key;
use super::listing;
use super::transfers::Upload;
use crate::backend::{Address, Scheme, gcs};
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::contract::{Consumer, CopySource, IsWanted, Store, label_in};
use crate::store::customer_keys::Keyring;
use crate::store::error::StoreResult;
use crate::store::lock::{Lock, LockId};
use crate::store::object::{Listed, ListedLock, Object, Version};
use crate::store::outages::Verb;
use std::ops::ControlFlow;
use std::sync::Arc;

/// GCS as one unit's backend settings reach it.
#[derive(Clone)]
pub struct GcsStore {
    pub client: Arc<Client>,
    pub keyring: Arc<Keyring>,
    pub connection: Arc<Connection>,
    pub environment: Arc<Environment>,
}

impl GcsStore {
    /// Copies an object from any cloud. The copy gets `new_key`, or else keeps its source's as far
    /// as that serves. It fails with `Changed` unless it replaces just the object `replacing`.
    pub fn copy(
        &self,
        source: CopySource<'_>,
        to: &Address,
        replacing: Option<&Object>,
        new_key: Option<Key>,
        needs: Permission,
    ) -> StoreResult<Object> {
        let from = source.object()?;
        if from.address.bucket.scheme != Scheme::Gs {
            let (_, bytes) = source.download()?;
            return self.client.upload(&Upload {
                to,
                bytes: bytes.into(),
                key: new_key,
                replacing,
                verb: Verb::Copy,
                needs,
            });
        }
        let from_key = Key::of_object(from, &self.keyring)?;
        let goes_along = |key: &Key| key.goes_along(&from.address.bucket, &to.bucket);
        self.client.copy(&CopyRequest {
            from,
            to,
            to_key: new_key.or_else(|| from_key.clone().filter(goes_along)),
            from_key,
            replacing: replacing.map(|old| &old.version),
            needs,
        })
    }

    /// Uploads a small object under the bucket's own key. It fails with `Changed` if there is one.
    pub fn create(&self, at: &Address, bytes: Vec<u8>, needs: Permission) -> StoreResult<Object> {
        self.client.upload(&Upload {
            to: at,
            bytes: bytes.into(),
            key: None,
            replacing: None,
            verb: Verb::Create,
            needs,
        })
    }

    /// Returns the lock that stopped us from taking ours, if it is still there.
    pub fn current_lock(&self, state: &Address) -> Option<Lock> {
        let object = self.client.api.stat(&gcs::lock_of(state)).ok()??;
        Some(self.read_lock(&ListedLock {
            state: state.clone(),
            version: object.version,
            label: None,
        }))
    }
}

impl Store for GcsStore {
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Listed)) -> StoreResult<()> {
        self.client.api.list(prefix, Filter::default(), |object| {
            visit(Listed::of(object));
            ControlFlow::Continue(())
        })
    }

    fn list_states(
        &self,
        prefix: &Address,
        expected: &[&str],
        is_wanted: IsWanted<'_>,
    ) -> StoreResult<Vec<Listed>> {
        listing::list_states(&self.client.api, prefix, expected, is_wanted)
    }

    fn stat(&self, address: &Address) -> StoreResult<Option<Object>> {
        self.client.api.stat(address)
    }

    fn read(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<Object> {
        let key = Key::of_object(object, &self.keyring)?;
        self.client.transfers.read(object, key.as_ref(), consume)?;
        Ok(object.clone())
    }

    fn read_lock(&self, listed: &ListedLock) -> Lock {
        let Version(generation) = &listed.version;
        // The engines never encrypt a lock with the state's key.
        let file = Object::plain(gcs::lock_of(&listed.state), generation, 0);
        Lock {
            id: LockId(generation.clone()),
            label: label_in(self, &file),
        }
    }
}
