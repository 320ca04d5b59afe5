//! The locks that one change holds.

use crate::backend::{Address, StateRef};
use crate::base::parallel::map_waiting;
use crate::base::text::{count, unlock_run_command};
use crate::base::{Error, ErrorExt, Interrupt, Notice, Result};
use crate::engine::Tools;
use crate::plan::guards::{self, Objection};
use crate::plan::{Command, Involved, Step};
use crate::store::{
    Connection, LockError, LockLabel, LockRequest, LockedState, StateChange, StoreError,
    StoreErrorKind, WritableStores,
};
use crate::terragrunt::Tree;
use miette::miette;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A locked state that one step has to itself for a while.
pub type Held<'a> = MutexGuard<'a, Box<dyn LockedState>>;

/// The engines' own locks on some states. Dropping it releases them.
pub struct Locks<'a> {
    stores: &'a WritableStores,
    tree: &'a Tree,
    interrupt: &'a Interrupt,
    /// All the locks have this label, so that its ID names them all.
    label: LockLabel,
    /// No two steps touch one state, so nobody ever waits for one of these mutexes.
    held: BTreeMap<Address, Mutex<Box<dyn LockedState>>>,
}

impl<'a> Locks<'a> {
    /// Starts with no lock. Each will say that it is this user's, for this command.
    pub fn new(
        stores: &'a WritableStores,
        tree: &'a Tree,
        command: Command,
        tools: &'a Tools<'a>,
    ) -> Self {
        let user = tools.environment.first(&["USER", "USERNAME"]);
        Self {
            stores,
            tree,
            interrupt: &tools.interrupt,
            label: LockLabel::ours(command.name(), user.unwrap_or("unknown")),
            held: BTreeMap::new(),
        }
    }

    /// Takes as many of the locks as it can, all at once, and returns an objection for each that
    /// someone else holds. It fails if a store does, and a signal stops it early. Either way, those
    /// that were taken are kept.
    pub fn take(&mut self, wanted: Vec<Involved<'_>>) -> Result<Vec<Objection>> {
        let signals_before = self.interrupt.count();
        let answers = map_waiting(wanted, |each| {
            if self.interrupt.count() > signals_before {
                return Err(miette!("interrupted"));
            }
            let owner = each
                .written_for
                .and_then(|path| self.connection_of(path, each.state));
            let answer = self.stores.lock(LockRequest {
                state: each.state,
                seen: each.seen,
                label: self.label.clone(),
                owner: owner.as_ref(),
            });
            Ok((&each.state.address, answer))
        });
        let mut objections = Vec::new();
        for answer in answers {
            match answer {
                Ok((address, Ok(locked))) => {
                    self.held.insert(address.clone(), Mutex::new(locked));
                }
                Ok((address, Err(error))) => objections.push(self.not_taken(address, error)),
                Err(interrupted) => objections.push(Err(interrupted)),
            }
        }
        objections.into_iter().collect()
    }

    /// A request that got no answer may have taken its lock all the same.
    fn not_taken(&self, address: &Address, error: LockError) -> Result<Objection> {
        match error {
            LockError::Failed(error) if error.kind == StoreErrorKind::Unavailable => {
                let unlock = unlock_run_command(&self.label.id);
                let hint = format!("Nothing was changed. If a lock is left, run `{unlock}`.");
                Err(failed_to("lock", address, error).with_hint(hint))
            }
            error => objection_for(address, error, "lock"),
        }
    }

    fn connection_of(&self, path: &str, state: &StateRef) -> Option<Connection> {
        Some(Connection {
            settings: self.tree.unit(path)?.backend_for(state).clone(),
            folder: self.tree.root.join(path),
        })
    }

    /// Returns an objection for each state that someone has written or unlocked since it was
    /// judged. It fails if a store cannot tell, or on a signal.
    pub fn check_all(&self) -> Result<Vec<Objection>> {
        let answers = map_waiting(&self.held, |(address, locked)| {
            if let Err(interrupted) = self.interrupt.check() {
                return Some(Err(interrupted));
            }
            let error = hold(locked).check().err()?;
            Some(objection_for(address, error, "check"))
        });
        answers.into_iter().flatten().collect()
    }

    /// Returns what a person should know of these locks and their states before saying yes.
    pub fn cautions<'s>(&self, steps: impl Iterator<Item = &'s Step>) -> BTreeSet<String> {
        let mut changes = Vec::new();
        for step in steps {
            for involved in step.involved() {
                let is_removed = *involved.state == step.state && step.removes_state();
                let change = if is_removed {
                    StateChange::Removed
                } else {
                    StateChange::Written
                };
                changes.extend(self.held.get(&involved.state.address).zip(Some(change)));
            }
        }
        let cautions = map_waiting(changes, |(locked, change)| hold(locked).caution(change));
        cautions.into_iter().flatten().collect()
    }

    /// Returns a state to change. It fails unless its lock is among these.
    pub fn state(&self, address: &Address) -> Result<Held<'_>> {
        match self.held.get(address) {
            Some(locked) => Ok(hold(locked)),
            None => Err(miette!(
                "{address} is not locked, so it will not be changed"
            )),
        }
    }

    /// Whether we hold the lock on an address at which there is no state any more.
    pub fn is_gone(&self, address: &Address) -> bool {
        let locked = self.held.get(address);
        locked.is_some_and(|locked| hold(locked).current().is_none())
    }

    /// Releases every lock, and returns an error with one `unlock` command for all that stay.
    pub fn release(&mut self) -> Option<Notice> {
        // A lock that stays stops every apply, so it is worth another try at a bucket that was down.
        self.stores.forget_outages();
        let answers = map_waiting(std::mem::take(&mut self.held), |(address, locked)| {
            let locked = locked.into_inner().unwrap_or_else(PoisonError::into_inner);
            Some((address, locked.release().err()?))
        });
        let mut failures = answers.into_iter().flatten();
        let (address, error) = failures.next()?;
        let verb = match failures.count() {
            0 => "release the lock on".into(),
            others => format!("release {}, such as the one on", count(others + 1, "lock")),
        };
        let unlock = unlock_run_command(&self.label.id);
        let error = failed_to(&verb, &address, error);
        Some(Notice::from(error).with_hint(format!("Run `{unlock}`.")))
    }
}

impl Drop for Locks<'_> {
    fn drop(&mut self) {
        self.release();
    }
}

fn hold(locked: &Mutex<Box<dyn LockedState>>) -> Held<'_> {
    locked.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Returns the objection of the guard that a lock error calls for. A store's failure calls for
/// none, and is returned as the error of trying to `verb` the state.
pub fn objection_for(address: &Address, error: LockError, verb: &str) -> Result<Objection> {
    match error {
        LockError::Held(lock) => Ok(guards::locked(address, lock.as_deref())),
        LockError::Touched(interference) => Ok(guards::changed(address, interference)),
        LockError::Failed(error) => Err(failed_to(verb, address, error)),
    }
}

fn failed_to(verb: &str, address: &Address, error: StoreError) -> Error {
    Error::new(error).wrap_err(format!("cannot {verb} {address}"))
}
