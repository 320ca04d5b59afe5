//! All the buckets of one run, each reached as its units reach it.

use super::clouds::Clouds;
use super::connection::{Connection, Standing};
use super::connections::Connections;
use super::contract::{Consumer, IsWanted, Store, WritableStore, download};
use super::copies::Copies;
use super::error::{StoreError, StoreErrorKind, StoreResult};
use super::lock::{Lock, LockId, LockLabel};
use super::mirror::Mirror;
use super::object::{Fetched, Listed, ListedLock, Object};
use super::s3::AwsCaller;
use crate::backend::{Address, BackendSettings, Bucket, StateGroup};
use crate::base::{Environment, Result};
use crate::tfstate::{Detail, State};
use miette::WrapErr;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A handle on every bucket, which can only read.
pub struct Stores {
    origin: Origin,
    connections: Mutex<Connections>,
    /// The store through which each bucket was last listed.
    proven: Mutex<BTreeMap<Bucket, OpenStore>>,
    copies: Copies,
}

/// What a listing must not leave out.
#[derive(Clone, Copy)]
pub enum Sought<'a> {
    Anything,
    /// States and their locks. A cloud that can tell those by their names may skip the rest.
    States {
        /// The names of states that are likely to be there. They only help to share the work out.
        expected: &'a [&'a str],
    },
}

enum Origin {
    Mirror(Arc<Mirror>),
    Clouds(Clouds),
}

#[derive(Clone)]
enum OpenStore {
    ReadOnly(Arc<dyn Store>),
    Writable(Arc<dyn WritableStore>),
}

impl OpenStore {
    fn readable(&self) -> &dyn Store {
        match self {
            Self::ReadOnly(store) => store.as_ref(),
            Self::Writable(store) => store.as_ref(),
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stores {
    /// Reads the real buckets. It makes no request yet.
    pub fn in_clouds(environment: &Environment) -> Result<Self> {
        Ok(Self::through(Clouds::new(environment)?))
    }

    /// Reads the real buckets through clouds that are already set up.
    pub(super) fn through(clouds: Clouds) -> Self {
        Self::new(Origin::Clouds(clouds))
    }

    /// Reads a folder that holds one folder for each bucket. It fails if there is no such folder.
    pub fn in_mirror(folder: &Path) -> Result<Self> {
        Ok(Self::new(Origin::Mirror(Arc::new(Mirror::open(folder)?))))
    }

    fn new(origin: Origin) -> Self {
        Self {
            origin,
            connections: Mutex::default(),
            proven: Mutex::default(),
            copies: Copies::default(),
        }
    }

    /// Notes how a unit reaches and keeps the states of a group. The ways to a bucket are tried in
    /// the order given, and an outsider's only if no unit of ours names the bucket.
    pub fn introduce(
        &self,
        group: &StateGroup,
        settings: &BackendSettings,
        standing: Standing,
        unit_folder: impl Fn() -> PathBuf,
    ) {
        let Origin::Clouds(clouds) = &self.origin else {
            return;
        };
        let is_new = locked(&self.connections).add(&group.bucket, settings, standing, &unit_folder);
        clouds.learn(group, standing, is_new, || Connection {
            settings: settings.clone(),
            folder: unit_folder(),
        });
    }

    /// From now on, keeps the states at some addresses in memory once they are read, in place of
    /// any that were chosen before. Reading the same version again then costs no request.
    pub fn keep_copies(&mut self, is_chosen: impl Fn(&Address) -> bool + Send + Sync + 'static) {
        self.copies.choose(is_chosen);
    }

    /// Asks AWS who Terragrunt would be signed in as. A mirror asks nobody, and gives `None`.
    pub fn aws_caller(&self) -> StoreResult<Option<AwsCaller>> {
        match &self.origin {
            Origin::Mirror(_) => Ok(None),
            Origin::Clouds(clouds) => clouds.aws_caller().map(Some),
        }
    }

    fn connections_to(&self, bucket: &Bucket) -> Vec<Connection> {
        locked(&self.connections).to(bucket)
    }

    fn open(&self, bucket: &Bucket, connection: &Connection) -> StoreResult<OpenStore> {
        Ok(match &self.origin {
            Origin::Mirror(mirror) => OpenStore::ReadOnly(mirror.clone()),
            Origin::Clouds(clouds) => OpenStore::Writable(clouds.open(bucket, connection)?),
        })
    }

    fn store_for(&self, bucket: &Bucket) -> StoreResult<OpenStore> {
        if let Some(store) = locked(&self.proven).get(bucket) {
            return Ok(store.clone());
        }
        self.open(bucket, &self.connections_to(bucket)[0])
    }

    /// Only [`WritableStores`](super::WritableStores) may call this.
    pub(super) fn writable_store_for(
        &self,
        bucket: &Bucket,
    ) -> StoreResult<Arc<dyn WritableStore>> {
        match self.store_for(bucket)? {
            OpenStore::Writable(store) => Ok(store),
            OpenStore::ReadOnly(_) => Err(StoreError::other("a mirror is read-only")),
        }
    }

    /// Returns all the entries under a prefix that are sought and that `is_wanted` accepts, or an
    /// error.
    ///
    /// Where a unit's credentials are refused, the next unit's are tried. If all are refused, the
    /// error is that of the first.
    pub fn list(
        &self,
        prefix: &Address,
        sought: Sought<'_>,
        is_wanted: impl Fn(&Listed) -> bool + Sync,
    ) -> StoreResult<Vec<Listed>> {
        let mut refusals = Vec::new();
        for connection in self.connections_to(&prefix.bucket) {
            let mut error = match self.list_through(&connection, prefix, sought, &is_wanted) {
                Ok(entries) => return Ok(entries),
                Err(error) => error,
            };
            let is_refusal = matches!(
                error.kind,
                StoreErrorKind::Forbidden | StoreErrorKind::Credentials
            );
            // What fails with a later unit's settings says nothing of the bucket.
            if !is_refusal && refusals.is_empty() {
                return Err(error);
            }
            for unused in connection.unused_arguments() {
                error.detail += &format!("; {unused}");
            }
            refusals.push(error);
        }
        Err(refusals.remove(0))
    }

    fn list_through(
        &self,
        connection: &Connection,
        prefix: &Address,
        sought: Sought<'_>,
        is_wanted: IsWanted<'_>,
    ) -> StoreResult<Vec<Listed>> {
        let store = self.open(&prefix.bucket, connection)?;
        let entries = match sought {
            Sought::Anything => store.readable().list_wanted(prefix, is_wanted)?,
            Sought::States { expected } => {
                store.readable().list_states(prefix, expected, is_wanted)?
            }
        };

        locked(&self.proven).insert(prefix.bucket.clone(), store);
        locked(&self.connections).prefer(&prefix.bucket, connection);
        Ok(entries)
    }

    /// Returns the current version of an object, or `None` if there is no such object.
    pub fn stat(&self, address: &Address) -> StoreResult<Option<Object>> {
        self.store_for(&address.bucket)?.readable().stat(address)
    }

    /// Says who holds a lock. One that cannot be read is a lock all the same.
    pub fn read_lock(&self, listed: &ListedLock) -> Lock {
        match self.store_for(&listed.state.bucket) {
            Ok(store) => store.readable().read_lock(listed),
            Err(_) => Lock {
                id: LockId(String::new()),
                label: LockLabel::default(),
            },
        }
    }

    /// Looks for a lock of a kind that no listing shows. It makes a request only where a unit has a
    /// lock table.
    pub fn unlisted_lock(&self, state: &Address) -> StoreResult<Option<Lock>> {
        self.store_for(&state.bucket)?
            .readable()
            .unlisted_lock(state)
    }

    /// Whether tgorphan made the last write of a listed object, as far as can be found out.
    pub fn is_written_by_us(&self, listed: &Object) -> bool {
        let store = self.store_for(&listed.address.bucket);
        let described = store.and_then(|store| store.readable().describe(listed));
        described.is_ok_and(|object| object.is_written_by_us())
    }

    /// Hands `consume` the bytes of exactly this version of any object.
    pub(super) fn read_bytes(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<Object> {
        let store = self.store_for(&object.address.bucket)?;
        let Some(copy) = self.copies.of(object, store.readable())? else {
            return store.readable().read(object, consume);
        };
        consume(&mut copy.bytes.as_slice()).map_err(StoreError::other)?;
        Ok(copy.object.clone())
    }

    /// Returns all the bytes of exactly this version of an object. A state's hold secrets.
    pub fn download(&self, object: &Object) -> StoreResult<Vec<u8>> {
        let store = self.store_for(&object.address.bucket)?;
        let (_, bytes) = download(store.readable(), object)?;
        Ok(bytes)
    }

    /// Reads exactly this version of a state, as a stream. It fails with `Changed` or `NotFound`
    /// if that version is no longer the current one.
    pub fn read_version(&self, object: &Object, detail: Detail) -> StoreResult<Fetched> {
        let mut state = None;
        let object = self.read_bytes(object, &mut |bytes| {
            state = Some(State::read(bytes, detail)?);
            Ok(())
        })?;
        Ok(Fetched {
            state: state.ok_or_else(|| StoreError::other("nothing was read"))?,
            object,
        })
    }

    /// Reads whatever state is there now, if any.
    pub fn read_current(&self, address: &Address, detail: Detail) -> Result<Option<Fetched>> {
        let read = self.stat(address).and_then(|current| match current {
            Some(object) => self.read_version(&object, detail).map(Some),
            None => Ok(None),
        });
        read.wrap_err_with(|| format!("cannot read {address}"))
    }

    /// Reads a listed state. If it has been written or removed since, it reads what is there now.
    pub fn read_listed(&self, object: &Object, detail: Detail) -> Result<Option<Fetched>> {
        let address = &object.address;
        match self.read_version(object, detail) {
            Ok(fetched) => Ok(Some(fetched)),
            Err(StoreError {
                kind: StoreErrorKind::Changed | StoreErrorKind::NotFound,
                ..
            }) => self.read_current(address, detail),
            Err(error) => Err(error).wrap_err_with(|| format!("cannot read {address}")),
        }
    }
}
