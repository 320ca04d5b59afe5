//! What every store promises. One suite of tests holds each store to it.

use super::connection::Connection;
use super::error::{StoreError, StoreErrorKind, StoreResult};
use super::lock::{Lock, LockError, LockId, LockLabel};
use super::object::{Listed, ListedLock, Object};
use crate::backend::{Address, BackendBlock, EngineLocking, StateRef};
use std::io::{self, Read};

/// Takes an object's bytes as they arrive.
pub type Consumer<'a> = &'a mut dyn FnMut(&mut dyn Read) -> io::Result<()>;

/// Says whether an entry of a listing is to be kept.
pub type IsWanted<'a> = &'a (dyn Fn(&Listed) -> bool + Sync);

/// One way of reading a cloud's buckets.
pub trait Store: Send + Sync {
    /// Visits every object and every lock whose name starts with `prefix.object`.
    ///
    /// An error voids whatever was visited. A bucket that does not exist is an error, and never an
    /// empty listing.
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Listed)) -> StoreResult<()>;

    /// Returns those entries of [`Self::list`] that are wanted. The rest are dropped as they come.
    fn list_wanted(&self, prefix: &Address, is_wanted: IsWanted<'_>) -> StoreResult<Vec<Listed>> {
        let mut entries = Vec::new();
        self.list(prefix, &mut |entry| {
            entries.extend(Some(entry).filter(is_wanted));
        })?;
        Ok(entries)
    }

    /// Does what [`Self::list_wanted`] does, but may leave out objects that cannot be states or
    /// locks. The names of the states that are expected may make it faster, and change no result.
    fn list_states(
        &self,
        prefix: &Address,
        _expected: &[&str],
        is_wanted: IsWanted<'_>,
    ) -> StoreResult<Vec<Listed>> {
        self.list_wanted(prefix, is_wanted)
    }

    /// Returns the current version of an object, or `None` if there is no such object.
    fn stat(&self, address: &Address) -> StoreResult<Option<Object>>;

    /// Returns a listed object with what a listing does not show of it, such as its write mark.
    fn describe(&self, listed: &Object) -> StoreResult<Object> {
        Ok(listed.clone())
    }

    /// Hands `consume` the bytes of exactly this version, and may do so again if they break off.
    /// It returns the object with all that the read has shown of it.
    ///
    /// It fails with `Changed` or `NotFound` if that version is no longer the current one.
    fn read(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<Object>;

    /// Says who holds a lock. One whose label cannot be read is a lock all the same.
    fn read_lock(&self, listed: &ListedLock) -> Lock;

    /// Looks for a lock of a kind that no listing shows, which is a row in a table.
    fn unlisted_lock(&self, _state: &Address) -> StoreResult<Option<Lock>> {
        Ok(None)
    }
}

/// A store that can change things. It changes a state only through a [`LockedState`].
pub trait WritableStore: Store {
    /// Takes the engines' own lock on a state, which need not exist. It never waits for a holder.
    ///
    /// A store that can tell at once that the state is not as it was seen fails with
    /// [`LockError::Touched`]. The others leave that to [`LockedState::check`], so call it next.
    fn lock(&self, request: LockRequest<'_>) -> Result<Box<dyn LockedState>, LockError>;

    /// Removes somebody's lock. It fails with `Changed` if the state has another lock by now, and
    /// succeeds if it has none.
    fn break_lock(&self, state: &StateRef, id: &LockId) -> StoreResult<()>;

    /// Copies a locked state of any cloud, byte for byte. It never overwrites.
    fn create_backup(&self, at: &Address, from: &dyn LockedState) -> StoreResult<()>;

    /// Creates a small object that says something of a backup. It holds no secret, so it is under
    /// no state's key. It never overwrites.
    fn create_record(&self, at: &Address, bytes: Vec<u8>) -> StoreResult<()>;

    /// Deletes exactly this version of a folder marker, which is no state and has no lock.
    fn remove_folder_marker(&self, marker: &Object) -> StoreResult<()>;

    /// Returns the backend block with which an engine can read and write a state as we can.
    fn backend_block(&self, state: &StateRef, object: &Object) -> StoreResult<BackendBlock>;
}

/// What a lock is taken for.
pub struct LockRequest<'a> {
    pub state: &'a StateRef,
    /// The version that was judged, or `None` if there was no state.
    pub seen: Option<&'a Object>,
    pub label: LockLabel,
    /// The backend of the unit that must be able to read whatever we write there. With `None`, a
    /// copy stays under the key of its source, as far as that key serves there.
    pub owner: Option<&'a Connection>,
}

/// A state whose lock we hold. This is the only way to change one.
///
/// Every write replaces exactly the version in [`Self::current`]. If someone else has written the
/// state meanwhile, it fails with `Changed` and changes nothing. Dropping it leaves the lock in
/// place, so call [`Self::release`].
pub trait LockedState: Send + Sync {
    /// Returns the state as it was seen or as we last wrote it, or `None` if there is none.
    fn current(&self) -> Option<&Object>;

    /// Returns the store that it lies in.
    fn store(&self) -> &dyn Store;

    /// Returns a sentence that a person should read before saying yes to a change, if there is one.
    fn caution(&self, _change: StateChange) -> Option<String> {
        None
    }

    /// Checks that the state is still [`Self::current`], and that the lock is still ours.
    ///
    /// Holding the lock is not enough, because anyone can run `force-unlock` or pass
    /// `-lock=false`. Call this after every long wait, such as the prompt or the engine's plan.
    fn check(&self) -> Result<(), LockError>;

    /// Puts a copy of another state or of a backup in the state's place.
    fn replace(&mut self, from: CopySource<'_>) -> StoreResult<()>;

    /// Puts these bytes in the state's place. They are under the key of the lock's owner, or else
    /// under the key that the state had.
    fn write(&mut self, bytes: Vec<u8>) -> StoreResult<()>;

    /// Marks the state as written by us, and leaves its content as it is.
    fn mark_as_ours(&mut self) -> StoreResult<()>;

    /// Deletes the state, if there is one. That ends a lease, so only release it afterwards.
    fn delete(&mut self) -> StoreResult<()>;

    /// Lets an engine write the state, and then takes whatever is there as [`Self::current`].
    ///
    /// Where a write needs the lock's own lease, the lock is handed over and taken again.
    fn lend(&mut self, run_engine: &mut dyn FnMut(EngineLocking)) -> Result<(), LockError>;

    /// Gives the lock back. One that someone has forced, or taken since, is left as it is.
    fn release(self: Box<Self>) -> StoreResult<()>;
}

/// What is to become of a locked state.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StateChange {
    Written,
    Removed,
}

/// What a state can be copied from. Another state must be locked, so that it cannot change.
#[derive(Clone, Copy)]
pub enum CopySource<'a> {
    State(&'a dyn LockedState),
    Backup(&'a Object, &'a dyn Store),
}

impl<'a> CopySource<'a> {
    /// Returns the version to copy. It fails for a locked state that does not exist.
    pub fn object(self) -> StoreResult<&'a Object> {
        match self {
            Self::Backup(object, _) => Ok(object),
            Self::State(locked) => locked
                .current()
                .ok_or_else(|| StoreError::other("there is no state to copy")),
        }
    }

    /// Downloads that version, for a copy that no server can make by itself.
    pub(super) fn download(self) -> StoreResult<(Object, Vec<u8>)> {
        let store = match self {
            Self::Backup(_, store) => store,
            Self::State(locked) => locked.store(),
        };
        download(store, self.object()?)
    }
}

/// Returns exactly this version of an object as its store describes it, and all its bytes.
pub fn download(store: &dyn Store, object: &Object) -> StoreResult<(Object, Vec<u8>)> {
    let mut bytes = Vec::new();
    let described = store.read(object, &mut |reader| {
        bytes.clear();
        reader.read_to_end(&mut bytes).map(drop)
    })?;
    Ok((described, bytes))
}

/// Reads the label in a lock file. It is empty if the lock has been released meanwhile, and says
/// why if the store would not hand it over.
pub fn label_in(store: &dyn Store, file: &Object) -> LockLabel {
    let mut label = LockLabel::default();
    let read = store.read(file, &mut |bytes| {
        label = LockLabel::read(bytes);
        Ok(())
    });
    if let Err(error) = read {
        tracing::debug!(address = %file.address, cause = ?error.detail, "cannot read a lock");
        let is_released = matches!(
            error.kind,
            StoreErrorKind::NotFound | StoreErrorKind::Changed
        );
        label.unread_because = (!is_released).then(|| error.to_string());
    }
    label
}
