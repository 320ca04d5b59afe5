//! A state on S3 whose lock file we have created, and whose rows we hold in each of its tables.
//!
//! The file is taken first and given back last, whatever the unit configures. So a listing shows
//! every lock that a crash of ours has left.

use super::objects::{Upload, is_same_write};
use super::protection::{Key, Protection, Purpose};
use super::store::S3Store;
use super::tables::{Reached, Rows, Table, lock_in_row, row_name};
use super::units::Relatives;
use crate::backend::{Address, EngineLocking, s3};
use crate::store::connection::Connection;
use crate::store::contract::{CopySource, LockRequest, LockedState, StateChange, Store};
use crate::store::error::{StoreErrorKind, StoreResult};
use crate::store::lock::{Interference, LockError, LockLabel};
use crate::store::object::{Encryption, Object};
use crate::store::outages::Verb;
use std::collections::BTreeMap;

/// S3 does not enforce the lock, so each write also names the version that it replaces.
pub struct LockedKey {
    store: S3Store,
    address: Address,
    current: Option<Object>,
    /// The backend of the unit that must be able to read what we write, if any.
    owner: Option<Connection>,
    relatives: Relatives,
    /// The text of our label.
    label: String,
    file: Object,
    rows: Vec<Rows>,
    /// The names of the older tables that are closed to us.
    closed_tables: Vec<String>,
}

impl LockedKey {
    /// Takes every kind of lock that some engine may use for a state, or none of them.
    pub fn take(store: &S3Store, request: LockRequest<'_>) -> Result<Self, LockError> {
        let address = &request.state.address;
        let relatives = store.aws.units.relatives_of(address);
        let tables = store.tables_for(address)?;
        let label = LockLabel {
            path: row_name(address),
            ..request.label
        };
        let label = label.to_json();
        let created = store.put(&Upload {
            to: &s3::lock_of(address),
            bytes: label.clone().into(),
            metadata: BTreeMap::new(),
            protection: usual_protection(store, &relatives, Purpose::Lock)?,
            replacing: None,
            verb: Verb::Create,
        });
        let file = match created {
            Err(error) if error.kind == StoreErrorKind::Changed => {
                let holder = store.lock_file(address).ok().flatten();
                return Err(LockError::Held(holder.map(|(_, lock)| Box::new(lock))));
            }
            created => created?,
        };
        let mut locked = Self {
            store: store.clone(),
            address: address.clone(),
            current: request.seen.cloned(),
            owner: request.owner.cloned(),
            relatives,
            label,
            file,
            rows: Vec::new(),
            closed_tables: Vec::new(),
        };
        for table in &tables {
            match locked.lock_row(table) {
                Ok(()) => {}
                // The row may have been taken all the same, and only the file would show that.
                Err(LockError::Failed(error)) if error.kind == StoreErrorKind::Unavailable => {
                    return Err(LockError::Failed(error));
                }
                Err(error) => {
                    Box::new(locked).release()?;
                    return Err(error);
                }
            }
        }
        Ok(locked)
    }

    fn lock_row(&mut self, table: &Table) -> Result<(), LockError> {
        let attempt = |rows: &Rows| match rows.lock(&self.label) {
            Ok(()) => Ok(Ok(())),
            Err(error) if error.kind == StoreErrorKind::Changed => {
                let theirs = rows.label(Verb::Stat).ok().flatten();
                Ok(Err(theirs.map(|label| Box::new(lock_in_row(&label)))))
            }
            Err(error) => Err(error),
        };
        match table.ask(attempt)? {
            Reached::Answer(rows, Ok(())) => self.rows.push(rows),
            Reached::Answer(_, Err(holder)) => return Err(LockError::Held(holder)),
            Reached::Gone => {}
            Reached::Closed => self.closed_tables.push(table.name.clone()),
        }
        Ok(())
    }

    fn delete_digests(&self) -> StoreResult<()> {
        self.rows.iter().try_for_each(Rows::delete_digest)
    }

    /// Replaces the state with bytes that come from `source`, or that follow on from it.
    fn put(&mut self, bytes: Vec<u8>, source: Option<&Object>) -> StoreResult<()> {
        let in_use = self.relatives.own.first().filter(|own| own.is_in_use());
        let reader = self.owner.as_ref().or(in_use.map(|own| &own.connection));
        let protection = match reader {
            Some(reader) => {
                Protection::of_unit(reader, &self.store.aws.environment, Purpose::State)?
            }
            None => protection_for_copy(&self.store, &self.relatives, source, &self.address)?,
        };
        self.delete_digests()?;
        self.current = Some(self.store.put(&Upload {
            to: &self.address,
            bytes: bytes.into(),
            metadata: metadata_for_copy(source, &self.address),
            protection,
            replacing: self.current.as_ref(),
            verb: Verb::Copy,
        })?);
        Ok(())
    }
}

impl LockedState for LockedKey {
    fn current(&self) -> Option<&Object> {
        self.current.as_ref()
    }

    fn store(&self) -> &dyn Store {
        &self.store
    }

    fn caution(&self, _: StateChange) -> Option<String> {
        let bucket = &self.address.bucket;
        if let Some(table) = self.closed_tables.first() {
            return Some(format!(
                "The lock table {table} is closed to these credentials, so its rows for {bucket} \
                 are neither heeded nor removed."
            ));
        }
        let environment = &self.store.aws.environment;
        let uses_lock_file = |connection: &Connection| {
            connection.flag("use_lockfile", &[], environment) == Some(true)
        };
        let stops_engines = !self.rows.is_empty()
            || self
                .relatives
                .all()
                .any(|it| uses_lock_file(&it.connection));
        (!stops_engines).then(|| {
            format!(
                "States in {bucket} have neither a lock file nor a lock table, so nothing stops an \
                 apply that runs meanwhile."
            )
        })
    }

    fn check(&self) -> Result<(), LockError> {
        let is_still = |address: &Address, expected: Option<&Object>| -> StoreResult<bool> {
            Ok(match (self.store.stat(address)?, expected) {
                (Some(there), Some(expected)) => is_same_write(&there, expected),
                (there, expected) => there.is_none() && expected.is_none(),
            })
        };
        if !is_still(&self.address, self.current.as_ref())? {
            return Err(LockError::Touched(Interference::Written));
        }
        let mut is_ours = is_still(&self.file.address, Some(&self.file))?;
        for rows in &self.rows {
            is_ours &= rows.label(Verb::Stat)?.as_ref() == Some(&self.label);
        }
        if !is_ours {
            return Err(LockError::Touched(Interference::Unlocked));
        }
        Ok(())
    }

    fn replace(&mut self, from: CopySource<'_>) -> StoreResult<()> {
        let (source, bytes) = from.download()?;
        self.put(bytes, Some(&source))
    }

    fn write(&mut self, bytes: Vec<u8>) -> StoreResult<()> {
        self.put(bytes, self.current.clone().as_ref())
    }

    fn mark_as_ours(&mut self) -> StoreResult<()> {
        if self.current.is_none() {
            return Ok(());
        }
        let (itself, bytes) = CopySource::State(self).download()?;
        self.put(bytes, Some(&itself))
    }

    fn delete(&mut self) -> StoreResult<()> {
        self.delete_digests()?;
        if let Some(current) = &self.current {
            self.store.delete(current, Verb::Delete)?;
        }
        self.current = None;
        Ok(())
    }

    /// An engine keeps the digest in its own table at most, so all are deleted first.
    fn lend(&mut self, run_engine: &mut dyn FnMut(EngineLocking)) -> Result<(), LockError> {
        self.delete_digests()?;
        run_engine(EngineLocking::Off);
        self.current = self.store.stat(&self.address)?;
        Ok(())
    }

    fn release(self: Box<Self>) -> StoreResult<()> {
        for rows in &self.rows {
            rows.unlock(&self.label, Verb::Release)?;
        }
        match self.store.delete(&self.file, Verb::Release) {
            // Another file is someone else's lock by now.
            Err(error) if error.kind == StoreErrorKind::Changed => Ok(()),
            released => released,
        }
    }
}

/// Returns what the bucket demands of a write near some units, as far as they tell.
pub fn usual_protection(
    store: &S3Store,
    relatives: &Relatives,
    purpose: Purpose,
) -> StoreResult<Protection> {
    match relatives.most_current() {
        Some(unit) => Protection::of_unit(&unit.connection, &store.aws.environment, purpose),
        None => Ok(Protection::default()),
    }
}

/// A copy that no live unit must read stays under its source's key. A KMS key serves only in its
/// own bucket, since another may lie in another region or account.
pub fn protection_for_copy(
    store: &S3Store,
    relatives: &Relatives,
    source: Option<&Object>,
    to: &Address,
) -> StoreResult<Protection> {
    let mut protection = usual_protection(store, relatives, Purpose::State)?;
    let Some(source) = source.filter(|it| it.address.bucket.scheme == to.bucket.scheme) else {
        return Ok(protection);
    };
    if let Some(key) = store.key_of(source) {
        protection.key = Key::Customer(key);
    } else if let Encryption::KmsKey(name) = &source.encryption
        && source.address.bucket == to.bucket
    {
        protection.key = Key::Kms(name.clone());
    }
    Ok(protection)
}

/// Another cloud's metadata may not be valid here, so only that of an object on S3 goes along.
pub fn metadata_for_copy(source: Option<&Object>, to: &Address) -> BTreeMap<String, String> {
    let source = source.filter(|it| it.address.bucket.scheme == to.bucket.scheme);
    source.map(|it| it.metadata.clone()).unwrap_or_default()
}
