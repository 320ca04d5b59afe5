//! A state on Azure whose lease we hold.
//!
//! A lease with no label stops everyone, and does not say whose it is. A label with no lease stops
//! nobody. So we write the label before we take the lease, and clear it after we give that back.

use super::blob::{Blob, Metadata};
use super::container::{Container, Upload};
use super::store::AzureStore;
use crate::backend::{Address, EngineLocking, Scheme, azure};
use crate::store::contract::{CopySource, LockRequest, LockedState, StateChange, Store};
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::lock::{Interference, LockError, LockLabel};
use crate::store::object::Object;
use crate::store::outages::Verb;
use jiff::Timestamp;

/// Azure enforces the lock: every write must name the lease, whose ID is that of our label.
pub struct LeasedBlob {
    store: AzureStore,
    address: Address,
    label: LockLabel,
    /// The blob as we last saw it, which is empty where there is no state. It is `None` once we
    /// have deleted it.
    blob: Option<Blob>,
    /// It is false if we could not take the lease back from an engine.
    is_held: bool,
}

impl LeasedBlob {
    /// Takes the lease, unless someone has it or the state is not the one that was seen.
    pub fn take(store: &AzureStore, request: LockRequest<'_>) -> Result<Self, LockError> {
        let address = request.state.address.clone();
        let container = &store.container;
        let (_, container_name) = azure::account_and_container(&address.bucket);
        let label = LockLabel {
            path: format!("{container_name}/{}", address.object),
            ..request.label
        };
        let found = free_blob(container, &address)?;
        if !is_same_state(found.as_ref(), request.seen) {
            return Err(LockError::Touched(Interference::Written));
        }
        Ok(Self {
            blob: Some(lease(container, &address, found, &label)?),
            store: store.clone(),
            address,
            label,
            is_held: true,
        })
    }

    fn held_blob(&self) -> StoreResult<&Blob> {
        let blob = self.blob.as_ref().filter(|_| self.is_held);
        blob.ok_or_else(|| StoreError::other("its lease has ended"))
    }

    fn put(&mut self, bytes: Vec<u8>, metadata: Metadata) -> StoreResult<()> {
        self.blob = Some(self.store.container.upload(&Upload {
            to: &self.address,
            bytes: bytes.into(),
            metadata,
            label: Some(&self.label),
            replacing: Some(self.held_blob()?),
            verb: Verb::Copy,
        })?);
        Ok(())
    }

    fn give_back(&mut self) -> StoreResult<()> {
        if let Ok(blob) = self.held_blob() {
            let container = &self.store.container;
            container.release_lease(&self.address, &self.label.id)?;
            remove_traces(container, blob.clone());
        }
        self.is_held = false;
        Ok(())
    }
}

impl LockedState for LeasedBlob {
    fn current(&self) -> Option<&Object> {
        self.blob.as_ref()?.state()
    }

    fn store(&self) -> &dyn Store {
        &self.store
    }

    fn caution(&self, change: StateChange) -> Option<String> {
        let is_removed = change == StateChange::Removed && self.current().is_some();
        let loses_snapshots =
            is_removed && self.store.container.has_snapshots(&self.address).ok()?;
        loses_snapshots.then(|| {
            format!(
                "The snapshots of {} go with it, for good unless the account has soft delete on.",
                self.address
            )
        })
    }

    fn check(&self) -> Result<(), LockError> {
        let now = self.store.container.look(&self.address, Verb::Stat)?;
        if !is_same_state(now.as_ref(), self.current()) {
            return Err(LockError::Touched(Interference::Written));
        }
        if !now.is_some_and(|now| now.is_leased && now.has_label_of(&self.label.id)) {
            return Err(LockError::Touched(Interference::Unlocked));
        }
        Ok(())
    }

    fn replace(&mut self, from: CopySource<'_>) -> StoreResult<()> {
        let (source, bytes) = from.download()?;
        self.put(bytes, metadata_for_copy(source))
    }

    fn write(&mut self, bytes: Vec<u8>) -> StoreResult<()> {
        self.put(bytes, self.held_blob()?.object.metadata.clone())
    }

    fn mark_as_ours(&mut self) -> StoreResult<()> {
        if self.current().is_none() {
            return Ok(());
        }
        let mut marked = self.held_blob()?.clone();
        marked.object.write_mark = Some(uuid::Uuid::new_v4().to_string());
        marked.object.written = Some(Timestamp::now());
        let container = &self.store.container;
        self.blob = Some(container.relabel(marked, Some(&self.label.id), Verb::Create)?);
        Ok(())
    }

    fn delete(&mut self) -> StoreResult<()> {
        if self.current().is_some() {
            let container = &self.store.container;
            container.delete(self.held_blob()?, Some(&self.label.id), Verb::Delete)?;
            self.blob = None;
        }
        Ok(())
    }

    /// Under our lease an engine would destroy the resources, and then fail to save the state. It
    /// cannot be given our lease, so it takes its own, and refuses its plan if the state has moved.
    fn lend(&mut self, run_engine: &mut dyn FnMut(EngineLocking)) -> Result<(), LockError> {
        self.give_back()?;
        run_engine(EngineLocking::On);
        let container = &self.store.container;
        let found = free_blob(container, &self.address)?;
        self.blob = Some(lease(container, &self.address, found, &self.label)?);
        self.is_held = true;
        Ok(())
    }

    fn release(mut self: Box<Self>) -> StoreResult<()> {
        // Deleting a placeholder ends its lease too, and leaves no moment in which another run
        // could take it up.
        if let Ok(blob) = self.held_blob()
            && blob.is_our_placeholder()
            && self
                .store
                .container
                .delete(blob, Some(&self.label.id), Verb::Delete)
                .is_ok()
        {
            return Ok(());
        }
        self.give_back()
    }
}

fn is_same_state(blob: Option<&Blob>, state: Option<&Object>) -> bool {
    let own = blob.and_then(Blob::state);
    own.map(|it| &it.version) == state.map(|it| &it.version)
}

/// Returns the blob at an address, if any. It fails if someone has its lease.
fn free_blob(container: &Container, address: &Address) -> Result<Option<Blob>, LockError> {
    let found = container.look(address, Verb::Stat)?;
    match found.as_ref().and_then(Blob::lock) {
        Some(lock) => Err(LockError::Held(Some(Box::new(lock)))),
        None => Ok(found),
    }
}

/// Labels and leases the blob that was `found`. Only a blob that exists can be leased, so where
/// there was none, it makes an empty one.
fn lease(
    container: &Container,
    address: &Address,
    found: Option<Blob>,
    label: &LockLabel,
) -> Result<Blob, LockError> {
    let labelled = match found {
        Some(blob) => {
            let label = Some(label.clone());
            container.relabel(Blob { label, ..blob }, None, Verb::Create)
        }
        None => container.upload(&Upload {
            to: address,
            bytes: Default::default(),
            metadata: Metadata::new(),
            label: Some(label),
            replacing: None,
            verb: Verb::Create,
        }),
    };
    let leased = labelled.and_then(|blob| match container.acquire_lease(&blob, &label.id) {
        Ok(()) => Ok(Blob {
            is_leased: true,
            ..blob
        }),
        // The lease may have been taken all the same, and then needs its label.
        Err(error) if error.kind == StoreErrorKind::Unavailable => Err(error),
        Err(error) => {
            remove_traces(container, blob);
            Err(error)
        }
    });
    match leased {
        Err(error)
            if matches!(
                error.kind,
                StoreErrorKind::Changed | StoreErrorKind::NotFound
            ) =>
        {
            free_blob(container, address)?;
            Err(LockError::Touched(Interference::Written))
        }
        leased => Ok(leased?),
    }
}

/// Clears the label of a blob whose lease has ended, or deletes the blob if it is our placeholder.
/// What stays, as when another run has the blob by now, stops nobody.
pub fn remove_traces(container: &Container, blob: Blob) {
    let address = blob.object.address.clone();
    let removed = if blob.is_our_placeholder() {
        container.delete(&blob, None, Verb::Delete)
    } else {
        let unlabelled = Blob {
            label: None,
            ..blob
        };
        container.relabel(unlabelled, None, Verb::Delete).map(drop)
    };
    if let Err(error) = removed {
        tracing::debug!(%address, cause = ?error.detail, "the label of an ended lease stays");
    }
}

/// Another cloud's metadata may not be valid here, so only that of a blob goes along.
pub fn metadata_for_copy(source: Object) -> Metadata {
    match source.address.bucket.scheme {
        Scheme::Azure => source.metadata,
        Scheme::Gs | Scheme::S3 | Scheme::File => Metadata::new(),
    }
}
