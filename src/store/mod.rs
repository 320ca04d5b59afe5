//! Talks to the clouds, in one folder each, and to the mirror.
//!
//! [`Stores`] can only read. A state is changed only through a [`LockedState`], which only
//! [`WritableStores`] hands out, and only with the engines' own lock.

mod azure;
mod backup_names;
mod backups;
mod clouds;
mod connection;
mod connections;
mod contract;
mod copies;
mod customer_keys;
mod error;
mod gcs;
mod lock;
mod marks;
mod mirror;
mod network;
mod object;
mod outages;
mod retry;
mod s3;
mod secret;
mod shared_clients;
mod stores;
mod trust;
mod undo_record;
mod writable;

pub use backup_names::is_named_like_backup;
pub use backups::{Backup, BackupFolder, BackupId};
pub use connection::{Connection, Standing};
pub use contract::{CopySource, LockRequest, LockedState, StateChange};
pub use error::{StoreError, StoreErrorKind, StoreResult};
pub use lock::{Interference, Liveness, Lock, LockError, LockId, LockLabel};
pub use object::{Fetched, Listed, ListedLock, Object};
pub use stores::{Sought, Stores};
pub use undo_record::{Arrival, Gift, UndoRecord};
pub use writable::WritableStores;

#[cfg(test)]
mod tests;
