//! What every store promises. One suite of tests holds each store to it.

use super::connection::Connection;
use super::error::{StoreError, StoreResult};
use super::lock::{Lock, LockError, LockId, LockLabel};
use super::object::{Listed, ListedLock, Object};
use crate::backend::{Address, BackendBlock, EngineLocking, StateRef};
use std::io::{self, Read};

/// Takes an object's bytes as they arrive.
pub type Consumer<'a> = &'a mut dyn FnMut(&mut dyn Read) -> io::Result<()>;

/// One way of reading a cloud's buckets.
pub trait Store: Send + Sync {
    /// Visits every object and every lock whose name starts with `prefix.object`.
    ///
    /// An error voids whatever was visited. A bucket that does not exist is an error, and never an
    /// empty listing.
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Listed)) -> StoreResult<()>;

    /// Returns the current version of an object, or `None` if there is no such object.
    fn stat(&self, address: &Address) -> StoreResult<Option<Object>>;

    /// Hands `consume` the bytes of exactly this version, and may do so again if they break off.
    ///
    /// It fails with `Changed` or `NotFound` if that version is no longer the current one.
    fn read(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<()>;

    /// Says who holds a lock. One whose label cannot be read is a lock all the same.
    fn read_lock(&self, listed: &ListedLock) -> Lock;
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

    /// Copies a locked state, byte for byte and under the same key. It never overwrites.
    fn create_backup(&self, at: &Address, from: &dyn LockedState) -> StoreResult<()>;

    /// Creates a small object that says something of a backup. It holds no secret, so it is under
    /// no state's key. It never overwrites.
    fn create_record(&self, at: &Address, bytes: Vec<u8>) -> StoreResult<()>;

    /// Deletes exactly this version of a folder marker, which is no state and has no lock.
    fn remove_folder_marker(&self, marker: &Object) -> StoreResult<()>;

    /// Returns the backend block with which an engine can read and write a state as we can.
    fn backend_block(&self, state: &Object) -> StoreResult<BackendBlock>;
}

/// What a lock is taken for.
pub struct LockRequest<'a> {
    pub state: &'a StateRef,
    /// The version that was judged, or `None` if there was no state.
    pub seen: Option<&'a Object>,
    pub label: LockLabel,
    /// The backend of the unit that must be able to read whatever we write there. With `None`, a
    /// copy stays under the key of its source.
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

/// What a state can be copied from. Another state must be locked, so that it cannot change.
#[derive(Clone, Copy)]
pub enum CopySource<'a> {
    State(&'a dyn LockedState),
    Backup(&'a Object),
}

impl<'a> CopySource<'a> {
    /// Returns the version to copy. It fails for a locked state that does not exist.
    pub fn object(self) -> StoreResult<&'a Object> {
        match self {
            Self::Backup(object) => Ok(object),
            Self::State(locked) => locked
                .current()
                .ok_or_else(|| StoreError::other("there is no state to copy")),
        }
    }
}
