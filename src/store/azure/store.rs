//! A container as one unit reaches it, and what a reader can do there.

use super::container::Container;
use crate::backend::Address;
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::contract::{Consumer, Store};
use crate::store::error::StoreResult;
use crate::store::lock::Lock;
use crate::store::object::{Listed, ListedLock, Object};
use crate::store::outages::Verb;
use std::sync::Arc;

/// What opens an account.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OpenedBy {
    /// A key or a SAS from a variable.
    Variable,
    /// A key or a SAS that the backend gives, or a key that its identity has fetched.
    OwnSecret,
    /// An identity's own token.
    Token,
}

/// One container, with the settings of the unit that led us there.
#[derive(Clone)]
pub struct AzureStore {
    pub container: Arc<Container>,
    pub connection: Arc<Connection>,
    pub environment: Arc<Environment>,
    pub opened_by: OpenedBy,
}

/// An empty blob is neither listed nor found. It is one that was made to be leased, or a folder.
impl Store for AzureStore {
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Listed)) -> StoreResult<()> {
        self.container.list(prefix, |blob| {
            if blob.is_leased {
                visit(Listed::Lock(ListedLock {
                    state: blob.object.address.clone(),
                    version: blob.object.version.clone(),
                    label: blob.label.clone().map(Box::new),
                }));
            }
            if blob.state().is_some() {
                visit(Listed::Object(blob.object));
            }
        })
    }

    fn stat(&self, address: &Address) -> StoreResult<Option<Object>> {
        let blob = self.container.look(address, Verb::Stat)?;
        Ok(blob.and_then(|blob| blob.state().cloned()))
    }

    fn read(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<Object> {
        self.container.read(object, consume)
    }

    fn read_lock(&self, listed: &ListedLock) -> Lock {
        Lock::labelled(listed.label.as_deref().cloned().unwrap_or_default())
    }
}
