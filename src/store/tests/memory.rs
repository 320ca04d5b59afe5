//! A store in memory. It shows that the contract can be kept with each kind of lock.

use crate::backend::{Address, BackendBlock, EngineLocking, StateRef};
use crate::store::contract::{
    Consumer, CopySource, LockRequest, LockedState, Store, WritableStore,
};
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::lock::{Interference, Lock, LockError, LockId, LockLabel};
use crate::store::object::{Listed, ListedLock, Object, Version, WRITE_MARK};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

const LOCK_SUFFIX: &str = ".tflock";

/// Where a lock is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockKind {
    /// In an object beside the state, as on GCS and with S3's lock files.
    Object,
    /// In a table outside the bucket, as with DynamoDB.
    TableRow,
    /// On the state itself, as on Azure. Only an object that exists can be leased, leasing changes
    /// its version, and nobody else can write it meanwhile.
    Lease,
}

/// One bucket. Clones share it.
#[derive(Clone)]
pub struct MemoryStore {
    bucket: String,
    kind: LockKind,
    contents: Arc<Mutex<Contents>>,
}

#[derive(Default)]
struct Contents {
    blobs: BTreeMap<Address, Blob>,
    table: BTreeMap<Address, LockLabel>,
    writes: u64,
}

struct Blob {
    object: Object,
    /// Empty only where the blob was made to be leased. It then counts as no state.
    bytes: Vec<u8>,
    lease: Option<LockLabel>,
}

fn changed() -> StoreError {
    StoreError::new(StoreErrorKind::Changed, "the condition was not met")
}

fn lock_file(state: &Address) -> Address {
    state
        .bucket
        .object(format!("{}{LOCK_SUFFIX}", state.object))
}

impl Contents {
    fn object(&self, address: &Address) -> Option<Object> {
        let blob = self.blobs.get(address)?;
        (!blob.bytes.is_empty()).then(|| blob.object.clone())
    }

    fn expect(&self, address: &Address, expected: Option<&Object>) -> StoreResult<()> {
        let version = self.object(address).map(|object| object.version);
        if version.as_ref() != expected.map(|object| &object.version) {
            return Err(changed());
        }
        Ok(())
    }

    fn bytes_of(&self, object: &Object) -> StoreResult<Vec<u8>> {
        if self.object(&object.address).is_none() {
            return Err(StoreError::new(StoreErrorKind::NotFound, "no such object"));
        }
        self.expect(&object.address, Some(object))?;
        Ok(self.blobs[&object.address].bytes.clone())
    }

    /// Writes a new version, and keeps any lease.
    fn write(&mut self, address: &Address, bytes: Vec<u8>) -> &mut Blob {
        self.writes += 1;
        let blob = Blob {
            object: Object::plain(address.clone(), self.writes, bytes.len() as u64),
            lease: self.blobs.remove(address).and_then(|old| old.lease),
            bytes,
        };
        self.blobs.entry(address.clone()).or_insert(blob)
    }

    fn write_marked(&mut self, address: &Address, bytes: Vec<u8>) -> Object {
        let object = &mut self.write(address, bytes).object;
        object.metadata.insert(WRITE_MARK.into(), String::new());
        object.clone()
    }

    fn holder(&self, kind: LockKind, state: &Address) -> Option<LockLabel> {
        match kind {
            LockKind::Object => {
                let file = self.blobs.get(&lock_file(state))?;
                Some(LockLabel::read(&mut file.bytes.as_slice()))
            }
            LockKind::TableRow => self.table.get(state).cloned(),
            LockKind::Lease => self.blobs.get(state)?.lease.clone(),
        }
    }

    fn acquire(
        &mut self,
        kind: LockKind,
        state: &Address,
        label: &LockLabel,
    ) -> Result<(), LockError> {
        if let Some(holder) = self.holder(kind, state) {
            return Err(LockError::Held(Some(Box::new(lock_with(holder)))));
        }
        match kind {
            LockKind::Object => {
                self.write(&lock_file(state), label.to_json());
            }
            LockKind::TableRow => {
                self.table.insert(state.clone(), label.clone());
            }
            LockKind::Lease => {
                let bytes = self.blobs.get(state).map(|blob| blob.bytes.clone());
                self.write(state, bytes.unwrap_or_default()).lease = Some(label.clone());
            }
        }
        Ok(())
    }

    /// Fails with `Changed` if the lock has another ID.
    fn let_go(&mut self, kind: LockKind, state: &Address, id: &LockId) -> StoreResult<()> {
        match self.holder(kind, state) {
            None => return Ok(()),
            Some(holder) if holder.id != id.0 => return Err(changed()),
            Some(_) => {}
        }
        match kind {
            LockKind::Object => {
                self.blobs.remove(&lock_file(state));
            }
            LockKind::TableRow => {
                self.table.remove(state);
            }
            LockKind::Lease => {
                self.blobs.get_mut(state).unwrap().lease = None;
                self.blobs
                    .retain(|_, blob| !blob.bytes.is_empty() || blob.lease.is_some());
            }
        }
        Ok(())
    }
}

fn lock_with(label: LockLabel) -> Lock {
    let id = LockId(label.id.clone());
    Lock { id, label }
}

impl MemoryStore {
    pub fn new(bucket: &str, kind: LockKind) -> Self {
        Self {
            bucket: bucket.into(),
            kind,
            contents: Arc::default(),
        }
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap()
    }

    /// Writes as an engine with `-lock=false` does, and returns whether that was accepted.
    pub fn write_without_lock(&self, address: &Address, text: &str) -> bool {
        let mut contents = self.contents();
        let is_leased = contents.holder(LockKind::Lease, address).is_some();
        if !is_leased {
            contents.write(address, text.into());
        }
        !is_leased
    }

    /// Returns the name of every blob, locks and placeholders included.
    pub fn names(&self) -> Vec<String> {
        let contents = self.contents();
        contents
            .blobs
            .keys()
            .map(|address| address.object.clone())
            .collect()
    }
}

impl Store for MemoryStore {
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Listed)) -> StoreResult<()> {
        if prefix.bucket.name != self.bucket {
            return Err(StoreError::new(StoreErrorKind::NotFound, "no such bucket"));
        }
        let contents = self.contents();
        let is_under_prefix = |address: &&Address| address.object.starts_with(&prefix.object);
        let mut locked: Vec<Address> = contents
            .table
            .keys()
            .filter(is_under_prefix)
            .cloned()
            .collect();
        for address in contents.blobs.keys().filter(is_under_prefix) {
            if let Some(state) = address.object.strip_suffix(LOCK_SUFFIX) {
                locked.push(address.bucket.object(state));
                continue;
            }
            if contents.blobs[address].lease.is_some() {
                locked.push(address.clone());
            }
            if let Some(object) = contents.object(address) {
                visit(Listed::Object(object));
            }
        }
        for state in locked {
            let version = Version(contents.holder(self.kind, &state).unwrap().id);
            visit(Listed::Lock(ListedLock { state, version }));
        }
        Ok(())
    }

    fn stat(&self, address: &Address) -> StoreResult<Option<Object>> {
        Ok(self.contents().object(address))
    }

    fn read(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<()> {
        let bytes = self.contents().bytes_of(object)?;
        consume(&mut bytes.as_slice()).map_err(StoreError::other)
    }

    fn read_lock(&self, listed: &ListedLock) -> Lock {
        let holder = self.contents().holder(self.kind, &listed.state);
        lock_with(holder.unwrap_or_default())
    }
}

impl WritableStore for MemoryStore {
    fn lock(&self, request: LockRequest<'_>) -> Result<Box<dyn LockedState>, LockError> {
        let address = &request.state.address;
        let mut contents = self.contents();
        let is_as_seen = contents.expect(address, request.seen).is_ok();
        // A lease changes the version, so afterwards it would be too late to tell.
        let is_free = contents.holder(self.kind, address).is_none();
        if self.kind == LockKind::Lease && is_free && !is_as_seen {
            return Err(LockError::Touched(Interference::Written));
        }
        contents.acquire(self.kind, address, &request.label)?;
        Ok(Box::new(LockedBlob {
            store: self.clone(),
            address: address.clone(),
            current: if is_as_seen {
                contents.object(address)
            } else {
                request.seen.cloned()
            },
            id: LockId(request.label.id.clone()),
            label: request.label,
        }))
    }

    fn break_lock(&self, state: &StateRef, id: &LockId) -> StoreResult<()> {
        self.contents().let_go(self.kind, &state.address, id)
    }

    fn create_backup(&self, at: &Address, from: &dyn LockedState) -> StoreResult<()> {
        let mut contents = self.contents();
        let bytes = contents.bytes_of(CopySource::State(from).object()?)?;
        contents.expect(at, None)?;
        contents.write_marked(at, bytes);
        Ok(())
    }

    fn create_record(&self, at: &Address, bytes: Vec<u8>) -> StoreResult<()> {
        let mut contents = self.contents();
        contents.expect(at, None)?;
        contents.write_marked(at, bytes);
        Ok(())
    }

    fn remove_folder_marker(&self, _: &Object) -> StoreResult<()> {
        Err(StoreError::other("memory has no folder markers"))
    }

    fn backend_block(&self, _: &Object) -> StoreResult<BackendBlock> {
        Err(StoreError::other("no engine can reach memory"))
    }
}

struct LockedBlob {
    store: MemoryStore,
    address: Address,
    current: Option<Object>,
    label: LockLabel,
    id: LockId,
}

impl LockedBlob {
    fn copy_from(&mut self, from: &Object) -> StoreResult<()> {
        let bytes = self.store.contents().bytes_of(from)?;
        self.write(bytes)
    }
}

impl LockedState for LockedBlob {
    fn current(&self) -> Option<&Object> {
        self.current.as_ref()
    }

    fn check(&self) -> Result<(), LockError> {
        let contents = self.store.contents();
        if contents
            .expect(&self.address, self.current.as_ref())
            .is_err()
        {
            return Err(LockError::Touched(Interference::Written));
        }
        if contents.holder(self.store.kind, &self.address).as_ref() != Some(&self.label) {
            return Err(LockError::Touched(Interference::Unlocked));
        }
        Ok(())
    }

    fn replace(&mut self, from: CopySource<'_>) -> StoreResult<()> {
        self.copy_from(from.object()?)
    }

    fn write(&mut self, bytes: Vec<u8>) -> StoreResult<()> {
        let mut contents = self.store.contents();
        contents.expect(&self.address, self.current.as_ref())?;
        self.current = Some(contents.write_marked(&self.address, bytes));
        Ok(())
    }

    fn mark_as_ours(&mut self) -> StoreResult<()> {
        match self.current.clone() {
            Some(current) => self.copy_from(&current),
            None => Ok(()),
        }
    }

    fn delete(&mut self) -> StoreResult<()> {
        let mut contents = self.store.contents();
        contents.expect(&self.address, self.current.as_ref())?;
        contents.blobs.remove(&self.address);
        self.current = None;
        Ok(())
    }

    fn lend(&mut self, run_engine: &mut dyn FnMut(EngineLocking)) -> Result<(), LockError> {
        let kind = self.store.kind;
        if kind == LockKind::Lease {
            self.store
                .contents()
                .let_go(kind, &self.address, &self.id)?;
            run_engine(EngineLocking::On);
            self.store
                .contents()
                .acquire(kind, &self.address, &self.label)?;
        } else {
            run_engine(EngineLocking::Off);
        }
        self.current = self.store.contents().object(&self.address);
        Ok(())
    }

    fn release(self: Box<Self>) -> StoreResult<()> {
        match self
            .store
            .contents()
            .let_go(self.store.kind, &self.address, &self.id)
        {
            Err(error) if error.kind == StoreErrorKind::Changed => Ok(()),
            released => released,
        }
    }
}
