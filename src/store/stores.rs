//! All the buckets of one run, each reached as its units reach it.

use super::clouds::{Clouds, not_scanned};
use super::connection::Connection;
use super::contract::{Consumer, Store, WritableStore};
use super::error::{StoreError, StoreErrorKind, StoreResult};
use super::lock::{Lock, LockId, LockLabel};
use super::mirror::Mirror;
use super::object::{Fetched, Listed, ListedLock, Object};
use crate::backend::{Address, BackendSettings, Bucket, Scheme};
use crate::base::{Environment, Result};
use crate::tfstate::{Detail, State};
use miette::WrapErr;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A handle on every bucket, which can only read.
pub struct Stores {
    origin: Origin,
    /// The ways to each bucket, in the order to try them. One that has worked comes first.
    connections: Mutex<BTreeMap<Bucket, Vec<Connection>>>,
    /// Other owners' ways to buckets that no unit of ours names. No other bucket borrows these.
    outsiders: Mutex<BTreeMap<Bucket, Vec<Connection>>>,
    /// The store through which each bucket was last listed.
    proven: Mutex<BTreeMap<Bucket, OpenStore>>,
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
            outsiders: Mutex::default(),
            proven: Mutex::default(),
        }
    }

    /// Notes a unit's way to a bucket, unless another unit has the same settings. The ways are
    /// tried in the order given.
    pub fn introduce(
        &self,
        bucket: &Bucket,
        settings: &BackendSettings,
        unit_folder: impl FnOnce() -> PathBuf,
    ) {
        self.add_connection(&self.connections, bucket, settings, unit_folder);
    }

    /// Notes the way to a bucket of an owner that is no unit of ours, such as a plain root. It is
    /// tried only if no unit of ours names the bucket.
    pub fn introduce_outsider(
        &self,
        bucket: &Bucket,
        settings: &BackendSettings,
        folder: impl FnOnce() -> PathBuf,
    ) {
        self.add_connection(&self.outsiders, bucket, settings, folder);
    }

    fn add_connection(
        &self,
        connections: &Mutex<BTreeMap<Bucket, Vec<Connection>>>,
        bucket: &Bucket,
        settings: &BackendSettings,
        unit_folder: impl FnOnce() -> PathBuf,
    ) {
        let mut connections = locked(connections);
        let mut known = connections.get(bucket).into_iter().flatten();
        if known.any(|connection| connection.settings == *settings) {
            return;
        }
        let connection = Connection {
            settings: settings.clone(),
            folder: unit_folder(),
        };
        if let Origin::Clouds(clouds) = &self.origin {
            clouds.learn_keys(bucket.scheme, &connection);
        }
        let known = connections.entry(bucket.clone()).or_default();
        known.push(connection);
    }

    /// Returns at least one way to a bucket. A bucket that no unit names is reached as another in
    /// its cloud is, as its own owners reach it, or else with the environment's settings alone.
    fn connections_to(&self, bucket: &Bucket) -> Vec<Connection> {
        let connections = locked(&self.connections);
        if let Some(own) = connections.get(bucket) {
            return own.clone();
        }
        let borrowed = connections
            .iter()
            .filter(|(other, _)| other.scheme == bucket.scheme)
            .find_map(|(_, theirs)| theirs.first().cloned());
        let outsiders = locked(&self.outsiders).get(bucket).cloned();
        borrowed
            .into_iter()
            .chain(outsiders.into_iter().flatten())
            .chain([Connection::default()])
            .collect()
    }

    fn open(&self, bucket: &Bucket, connection: &Connection) -> StoreResult<OpenStore> {
        match &self.origin {
            Origin::Mirror(_) if !bucket.scheme.is_scanned() => Err(not_scanned()),
            Origin::Mirror(mirror) => Ok(OpenStore::ReadOnly(mirror.clone())),
            Origin::Clouds(clouds) => {
                Ok(OpenStore::Writable(clouds.open(bucket.scheme, connection)?))
            }
        }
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

    /// Returns all the entries under a prefix that `is_wanted` accepts, or an error.
    ///
    /// Where a unit's credentials are refused, the next unit's are tried. If all are refused, the
    /// error is that of the first.
    pub fn list(
        &self,
        prefix: &Address,
        is_wanted: impl Fn(&Listed) -> bool,
    ) -> StoreResult<Vec<Listed>> {
        if !prefix.bucket.scheme.is_scanned() {
            let services = Scheme::scanned_services();
            let detail = format!("only {services} buckets can be listed");
            return Err(StoreError::other(detail));
        }
        let mut refusals = Vec::new();
        for connection in self.connections_to(&prefix.bucket) {
            let mut error = match self.list_through(&connection, prefix, &is_wanted) {
                Ok(entries) => return Ok(entries),
                Err(error) => error,
            };
            let is_refusal = matches!(
                error.kind,
                StoreErrorKind::Forbidden | StoreErrorKind::Credentials
            );
            if !is_refusal {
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
        is_wanted: impl Fn(&Listed) -> bool,
    ) -> StoreResult<Vec<Listed>> {
        let store = self.open(&prefix.bucket, connection)?;
        let mut entries = Vec::new();
        store.readable().list(prefix, &mut |entry| {
            if is_wanted(&entry) {
                entries.push(entry);
            }
        })?;

        locked(&self.proven).insert(prefix.bucket.clone(), store);
        if let Some(connections) = locked(&self.connections).get_mut(&prefix.bucket) {
            connections.sort_by_key(|other| other.settings != connection.settings);
        }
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

    /// Hands `consume` the bytes of exactly this version of any object.
    pub(super) fn read_bytes(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<()> {
        let store = self.store_for(&object.address.bucket)?;
        store.readable().read(object, consume)
    }

    /// Returns all the bytes of exactly this version of an object. A state's hold secrets.
    pub fn download(&self, object: &Object) -> StoreResult<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_bytes(object, &mut |reader| {
            bytes.clear();
            reader.read_to_end(&mut bytes).map(drop)
        })?;
        Ok(bytes)
    }

    /// Reads exactly this version of a state, as a stream. It fails with `Changed` or `NotFound`
    /// if that version is no longer the current one.
    pub fn read_version(&self, object: &Object, detail: Detail) -> StoreResult<Fetched> {
        let mut state = None;
        self.read_bytes(object, &mut |bytes| {
            state = Some(State::read(bytes, detail)?);
            Ok(())
        })?;
        Ok(Fetched {
            state: state.ok_or_else(|| StoreError::other("nothing was read"))?,
            object: object.clone(),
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
