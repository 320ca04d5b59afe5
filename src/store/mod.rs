//! Talks to the clouds, in one folder each, and to the mirror.
//!
//! [`Stores`] can only read. A state is changed only through a [`LockedState`], which only
//! [`WritableStores`] hands out, and only with the engines' own lock.

mod backups;
mod clouds;
mod connection;
mod contract;
mod error;
mod gcs;
mod lock;
mod mirror;
mod object;
mod outages;
mod retry;
mod stores;
mod undo_record;
mod writable;

pub use backups::{Backup, BackupFolder, BackupId};
pub use connection::Connection;
pub use contract::{CopySource, LockRequest, LockedState};
pub use error::{StoreError, StoreErrorKind, StoreResult};
pub use lock::{Interference, Liveness, Lock, LockError, LockId, LockLabel};
pub use object::{Fetched, Listed, ListedLock, Object};
pub use stores::Stores;
pub use undo_record::{Arrival, Gift, UndoRecord};
pub use writable::WritableStores;

#[cfg(test)]
mod tests;
