//! The engines' own locks, and the only writes there are: each needs the lock of every state that it touches.

use super::backups::BackupId;
use super::keys::CustomerKey;
use super::{
    Answer, Connection, CopyRequest, Object, StoreError, StoreErrorKind, Stores, WritableStores,
    Writer,
};
use crate::backend::Address;
use crate::base::parallel::map_waiting;
use crate::base::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

const LARGEST_LOCK: u64 = 64 << 10;
const TO_WRITE: &str = "storage.objects.create and storage.objects.delete";

/// A lock that somebody holds.
#[derive(Clone, Debug)]
pub struct Lock {
    pub object: Object,
    /// What the engines show, and take for `force-unlock`: the object's generation.
    pub id: String,
    pub who: String,
    pub operation: String,
    pub created: String,
}

impl Lock {
    /// Who, what for and since when, as far as the lock says.
    pub fn describe(&self) -> String {
        let part = |lead: &str, text: &str| {
            if text.is_empty() {
                String::new()
            } else {
                format!("{lead}{text}")
            }
        };
        let who = if self.who.is_empty() {
            "someone"
        } else {
            &self.who
        };
        format!(
            "{who}{}{}",
            part(" for ", self.operation.trim_start_matches("OperationType")),
            part(" since ", &self.created)
        )
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct LockFile {
    #[serde(rename = "ID")]
    id: String,
    operation: String,
    info: String,
    who: String,
    version: String,
    created: String,
    path: String,
}

impl Stores {
    /// A lock whose contents cannot be read is a lock all the same.
    pub fn read_lock(&self, object: &Object) -> Lock {
        let read = self.read(object, |bytes| {
            Ok(serde_json::from_reader::<_, LockFile>(bytes.take(LARGEST_LOCK)).ok())
        });
        let LockFile {
            id,
            who,
            operation,
            created,
            ..
        } = read.ok().flatten().unwrap_or_default();
        let id = if object.generation == 0 {
            id
        } else {
            object.generation.to_string()
        };
        Lock {
            object: object.clone(),
            id,
            who,
            operation,
            created,
        }
    }

    fn write<T>(
        &self,
        address: &Address,
        work: impl FnOnce(&dyn Writer) -> Answer<T>,
    ) -> Answer<T> {
        let store = self.store(&address.bucket)?;
        work(
            store
                .writer()
                .ok_or_else(|| StoreError::new(StoreErrorKind::Other, "a mirror is read-only"))?,
        )
    }
}

impl WritableStores {
    /// Removes somebody's lock, if it is still the one that was read.
    pub fn break_lock(&self, lock: &Lock) -> Answer<()> {
        self.readable()
            .write(&lock.object.address, |writer| writer.delete(&lock.object))
    }
}

pub enum LockError {
    Held(Address, Option<Box<Lock>>),
    Failed(Error),
}

/// Locks that we hold. Dropping it releases them.
pub struct Locks<'a> {
    buckets: &'a Stores,
    command: &'static str,
    /// By the state's address.
    held: BTreeMap<Address, Object>,
}

impl<'a> Locks<'a> {
    pub fn new(buckets: &'a WritableStores, command: &'static str) -> Self {
        Self {
            buckets: buckets.readable(),
            command,
            held: BTreeMap::new(),
        }
    }

    /// Takes as many as it can, and says what stopped the others.
    pub fn take(&mut self, states: &[&Address]) -> Vec<LockError> {
        let wanted: BTreeSet<&Address> = states
            .iter()
            .copied()
            .filter(|state| !self.held.contains_key(state))
            .collect();
        let wanted: Vec<&Address> = wanted.into_iter().collect();
        let mut errors = Vec::new();
        for (state, taken) in wanted
            .iter()
            .zip(map_waiting(&wanted, |state| self.create(state)))
        {
            match taken {
                Ok(lock) => drop(self.held.insert((*state).clone(), lock)),
                Err(error) => errors.push(error),
            }
        }
        errors
    }

    fn create(&self, state: &Address) -> Result<Object, LockError> {
        let (lock, user) = (
            state.lock(),
            self.buckets
                .environment
                .first(&["USER", "USERNAME"])
                .unwrap_or("unknown"),
        );
        let contents = LockFile {
            id: uuid::Uuid::new_v4().to_string(),
            operation: format!("tgorphan {}", self.command),
            info: "Held by tgorphan".into(),
            who: format!("{user} (tgorphan)"),
            version: env!("CARGO_PKG_VERSION").into(),
            created: jiff::Timestamp::now().to_string(),
            path: lock.url(),
        };
        match self.buckets.write(&lock, |writer| {
            writer.create(&lock, serde_json::to_vec(&contents).unwrap_or_default())
        }) {
            Ok(object) => Ok(object),
            Err(error) if error.trouble == StoreErrorKind::Changed => {
                let theirs = self.buckets.stat(&lock).ok().flatten();
                Err(LockError::Held(
                    state.clone(),
                    theirs.map(|object| Box::new(self.buckets.read_lock(&object))),
                ))
            }
            Err(error) => Err(LockError::Failed(
                error.explain(format_args!("lock {state}"), TO_WRITE),
            )),
        }
    }

    pub fn buckets(&self) -> &'a Stores {
        self.buckets
    }

    fn require(&self, state: &Address) -> Result<&Object> {
        self.held
            .get(state)
            .ok_or_else(|| Error::msg(format!("{state} is not locked, so it will not be changed")))
    }

    /// What someone has done to a state since it was judged: a lock can be forced, or simply not taken.
    pub fn interference(&self, state: &Address, judged: Option<&Object>) -> Result<Option<String>> {
        let is_as = |address: &Address, known: Option<&Object>| match self.buckets.stat(address) {
            Ok(now) => {
                Ok(now.map(|object| object.generation) == known.map(|object| object.generation))
            }
            Err(error) => {
                Err(error.explain(format_args!("check {address}"), "storage.objects.get"))
            }
        };
        Ok(if !is_as(state, judged)? {
            Some(format!("{state} was written after it was judged."))
        } else if !is_as(&state.lock(), Some(self.require(state)?))? {
            Some(format!("{state} was unlocked by someone else."))
        } else {
            None
        })
    }

    /// Under the source's own key, unless `reader` is set up with one.
    fn copy(
        &self,
        from: &Object,
        to: &Address,
        replacing: Option<&Object>,
        reader: Option<&Connection>,
    ) -> Answer<Object> {
        let (from_key, environment) = (self.buckets.key_of(from)?, &self.buckets.environment);
        let own_key = reader.and_then(|reach| CustomerKey::of(reach, environment));
        let own_kms_key = reader.and_then(|reach| {
            reach.setting(
                "kms_encryption_key",
                environment,
                &["GOOGLE_KMS_ENCRYPTION_KEY"],
            )
        });
        let (to_key, to_kms_key) = match (own_key, own_kms_key) {
            (Some(key), _) => (Some(key), None),
            (None, Some(name)) => (None, Some(name.into())),
            (None, None) => (from_key.clone(), from.kms_key.clone()),
        };
        let replacing = replacing.map_or(0, |object| object.generation);
        self.buckets.write(to, |writer| {
            writer.copy(&CopyRequest {
                from,
                from_key,
                to,
                replacing,
                to_key,
                to_kms_key,
            })
        })
    }

    pub fn back_up(
        &self,
        state: &Object,
        id: &BackupId,
        folder: Option<&Address>,
    ) -> Result<Address> {
        self.require(&state.address)?;
        let to = id.address(&state.address, folder);
        let copied = self.copy(state, &to, None, None);
        copied.map(|backup| backup.address).map_err(|error| {
            error.explain(
                format_args!("back up {} as {to}", state.address),
                "storage.objects.create",
            )
        })
    }

    /// Copies a state or a backup onto a state. `reader` is the unit that must be able to read the copy.
    pub fn put(
        &self,
        from: &Object,
        to: &Address,
        replacing: Option<&Object>,
        reader: Option<&Connection>,
    ) -> Result<Object> {
        self.require(to)?;
        if from.address.is_state() {
            self.require(&from.address)?;
        }
        self.copy(from, to, replacing, reader)
            .map_err(|error| error.explain(format_args!("copy {} to {to}", from.address), TO_WRITE))
    }

    /// Also removes those of the listed folder markers that this leaves with nothing under them.
    pub fn delete(&self, state: &Object, markers: &BTreeSet<Address>) -> Result<()> {
        let address = &state.address;
        self.require(address)?;
        let deleted = self.buckets.write(address, |writer| writer.delete(state));
        deleted.map_err(|error| {
            error.explain(format_args!("delete {address}"), "storage.objects.delete")
        })?;
        let above = address
            .object
            .rmatch_indices('/')
            .map(|(end, _)| address.bucket.object(&address.object[..=end]));
        for marker in above.filter(|marker| markers.contains(marker)) {
            // A marker holds nothing, so one that cannot be removed fails nothing.
            if let Err(error) = self.remove_if_bare(&marker) {
                tracing::warn!(%marker, cause = ?error.detail, "a folder marker stays");
            }
        }
        Ok(())
    }

    fn remove_if_bare(&self, marker: &Address) -> Answer<()> {
        let is_our_lock = |address: &Address| {
            address
                .locked_state()
                .is_some_and(|state| self.held.contains_key(&state))
        };
        match &self.buckets.list(marker, |address| !is_our_lock(address))?[..] {
            [only] if only.address == *marker && only.size == 0 => {
                self.buckets.write(marker, |writer| writer.delete(only))
            }
            _ => Ok(()),
        }
    }

    /// Gives the locks that could not be released.
    pub fn release(&mut self) -> Vec<(Address, i64, StoreError)> {
        let held: Vec<(Address, Object)> = std::mem::take(&mut self.held).into_iter().collect();
        let outcomes = map_waiting(&held, |(state, lock)| {
            let error = self
                .buckets
                .write(state, |writer| writer.delete(lock))
                .err()?;
            // A lock of another generation is someone else's by now.
            (error.trouble != StoreErrorKind::Changed)
                .then(|| (state.clone(), lock.generation, error))
        });
        outcomes.into_iter().flatten().collect()
    }
}

impl Drop for Locks<'_> {
    fn drop(&mut self) {
        self.release();
    }
}
