//! Stores: one trait, GCS and the mirror, locks and backups.
//!
//! [`Stores`] can only read. The one way to write is through [`Locks`], which holds the engines' own locks.

mod backups;
mod gcs;
mod keys;
mod locks;
mod mirror;
mod stores;

pub use backups::{Backup, BackupId};
pub use locks::{Lock, LockError, Locks};
pub use stores::{Connection, Fetched, Stores, WritableStores};

use crate::backend::Address;
use crate::base::{Error, ErrorExt};
use jiff::Timestamp;
use keys::CustomerKey;
use std::collections::HashMap;
use std::io::Read;

/// Every object that we write has this metadata, with a value that is new each time.
const WRITE_MARK: &str = "tgorphan-write";

/// One generation of one object.
#[derive(Clone, Debug)]
pub struct Object {
    pub address: Address,
    /// Zero in a mirror.
    pub generation: i64,
    pub size: u64,
    pub written: Option<Timestamp>,
    key_sha256: Option<Vec<u8>>,
    kms_key: Option<String>,
    metadata: HashMap<String, String>,
}

impl Object {
    pub fn written_by_us(&self) -> bool {
        self.metadata.contains_key(WRITE_MARK)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreErrorKind {
    NotFound,
    Forbidden,
    Credentials,
    /// The generation was not the one that we named.
    Changed,
    /// The server could not be reached, or was too busy, however often we asked.
    Unavailable,
    Other,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{detail}")]
pub struct StoreError {
    pub trouble: StoreErrorKind,
    pub detail: String,
}

impl StoreError {
    fn new(trouble: StoreErrorKind, detail: impl ToString) -> Self {
        Self {
            trouble,
            detail: detail.to_string(),
        }
    }

    /// For people. `doing` reads like `list gs://bucket`, and `permission` is what that takes.
    pub fn explain(&self, doing: impl std::fmt::Display, permission: &str) -> Error {
        let failure = |cause: &str| {
            Error::msg(format!(
                "cannot {doing}: {cause} ({})",
                self.detail.trim_end_matches('.')
            ))
        };
        match self.trouble {
            StoreErrorKind::NotFound => failure("it does not exist"),
            StoreErrorKind::Forbidden => failure("permission is denied").with_hint(format!("These credentials need {permission}.")),
            StoreErrorKind::Credentials => failure("there are no usable Google credentials").with_hint(
                "Run `gcloud auth application-default login`, or set GOOGLE_OAUTH_ACCESS_TOKEN or GOOGLE_CREDENTIALS.",
            ),
            StoreErrorKind::Changed => failure("someone else changed it"),
            StoreErrorKind::Unavailable => failure("the server is not answering"),
            StoreErrorKind::Other => Error::msg(format!("cannot {doing}: {}", self.detail)),
        }
    }
}

type Answer<T> = Result<T, StoreError>;

/// One way of reaching buckets.
trait Store: Send + Sync {
    /// Visits every object whose name starts with `prefix.object`. An error voids whatever was visited.
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Object)) -> Answer<()>;

    fn stat(&self, address: &Address) -> Answer<Option<Object>>;

    /// Hands `consume` the bytes of exactly this generation, and may do so again if they break off.
    fn read(
        &self,
        object: &Object,
        key: Option<&CustomerKey>,
        consume: &mut dyn FnMut(&mut dyn Read) -> std::io::Result<()>,
    ) -> Answer<()>;

    fn writer(&self) -> Option<&dyn Writer> {
        None
    }
}

/// Each write names the generation that it replaces, and each tells its own lost reply from a conflict.
trait Writer {
    /// Only if there is no such object.
    fn create(&self, address: &Address, bytes: Vec<u8>) -> Answer<Object>;

    fn copy(&self, copy: &CopyRequest<'_>) -> Answer<Object>;

    /// An object that is gone already counts as deleted.
    fn delete(&self, object: &Object) -> Answer<()>;
}

struct CopyRequest<'a> {
    from: &'a Object,
    from_key: Option<CustomerKey>,
    to: &'a Address,
    /// The generation that is overwritten, or zero if there must be none.
    replacing: i64,
    to_key: Option<CustomerKey>,
    to_kms_key: Option<String>,
}

#[cfg(test)]
mod tests;
