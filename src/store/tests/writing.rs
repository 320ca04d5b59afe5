//! What every writable store promises of its locks and its writes.

use super::rigs::{Rig, on_every_store};
use crate::backend::EngineLocking;
use crate::store::contract::{CopySource, LockRequest, LockedState};
use crate::store::error::StoreErrorKind;
use crate::store::lock::{Interference, Lock, LockError, LockId, LockLabel};
use crate::store::object::{Listed, Object};

const OLD: &str = "old/default.tfstate";
const NEW: &str = "new/default.tfstate";
const BACKUP: &str = "backups/old.backup";

type Locked = Box<dyn LockedState>;

fn stat(rig: &Rig, name: &str) -> Option<Object> {
    rig.store.stat(&rig.at(name)).unwrap()
}

/// Locks and checks, as the contract tells a caller to.
fn try_lock(rig: &Rig, name: &str, seen: Option<&Object>, user: &str) -> Result<Locked, LockError> {
    let locked = rig.store.lock(LockRequest {
        state: &rig.state(name),
        seen,
        label: LockLabel::ours("test", user),
        owner: None,
    })?;
    if let Err(error) = locked.check() {
        locked.release().unwrap();
        return Err(error);
    }
    Ok(locked)
}

fn lock(rig: &Rig, name: &str) -> Locked {
    try_lock(rig, name, stat(rig, name).as_ref(), "first").unwrap()
}

fn listed_locks(rig: &Rig) -> Vec<(String, Lock)> {
    let mut listed = Vec::new();
    let listing = rig.store.list(&rig.at(""), &mut |entry| {
        if let Listed::Lock(lock) = entry {
            listed.push(lock);
        }
    });
    listing.unwrap();
    let read = listed
        .iter()
        .map(|lock| (lock.state.object.clone(), rig.store.read_lock(lock)));
    read.collect()
}

fn listed_id(rig: &Rig, name: &str) -> LockId {
    let mut locks = listed_locks(rig).into_iter();
    locks.find(|(state, _)| state == name).unwrap().1.id
}

fn interference<T>(result: Result<T, LockError>) -> Option<Interference> {
    match result {
        Err(LockError::Touched(interference)) => Some(interference),
        _ => None,
    }
}

fn a_lock_is_listed_and_keeps_others_out_until_it_is_released(rig: &Rig) {
    rig.put(OLD, "state");
    let first = lock(rig, OLD);
    let [(name, listed)] = &listed_locks(rig)[..] else {
        panic!("there is not one lock");
    };
    assert_eq!(name, OLD);
    assert!(listed.label.who.starts_with("first@"), "{listed:?}");

    let second = try_lock(rig, OLD, stat(rig, OLD).as_ref(), "second");
    assert!(matches!(second, Err(LockError::Held(Some(held))) if *held == *listed));

    first.release().unwrap();
    lock(rig, OLD).release().unwrap();
    assert_eq!(listed_locks(rig), []);
    assert_eq!(rig.text(OLD).unwrap(), "state");
}

fn locking_a_state_that_does_not_exist_leaves_nothing_behind(rig: &Rig) {
    let locked = lock(rig, NEW);
    assert_eq!(locked.current(), None);
    assert_eq!(stat(rig, NEW), None);
    assert_eq!(listed_locks(rig).len(), 1);
    locked.release().unwrap();
    assert_eq!(rig.names(), [""; 0]);
}

fn a_state_that_was_written_or_created_since_it_was_seen_cannot_be_locked(rig: &Rig) {
    rig.put(OLD, "first");
    let seen = stat(rig, OLD);
    rig.put(OLD, "second");
    for seen in [seen.as_ref(), None] {
        let locked = try_lock(rig, OLD, seen, "first");
        assert_eq!(interference(locked), Some(Interference::Written));
        assert_eq!(listed_locks(rig), []);
    }
}

fn a_lock_is_broken_only_by_its_id_and_its_holder_then_spares_the_next(rig: &Rig) {
    rig.put(OLD, "state");
    let first = lock(rig, OLD);
    let wrong = rig.store.break_lock(&rig.state(OLD), &LockId("1".into()));
    assert_eq!(wrong.unwrap_err().kind, StoreErrorKind::Changed);
    first.check().unwrap();

    let id = listed_id(rig, OLD);
    rig.store.break_lock(&rig.state(OLD), &id).unwrap();
    assert_eq!(interference(first.check()), Some(Interference::Unlocked));
    rig.store.break_lock(&rig.state(OLD), &id).unwrap();

    let second = lock(rig, OLD);
    first.release().unwrap();
    second.check().unwrap();
}

fn no_write_replaces_what_someone_else_has_written_meanwhile(rig: &Rig) {
    rig.put(OLD, "ours");
    rig.put(BACKUP, "saved");
    let backup = stat(rig, BACKUP).unwrap();
    for name in [OLD, NEW] {
        let mut locked = lock(rig, name);
        let id = listed_id(rig, name);
        rig.store.break_lock(&rig.state(name), &id).unwrap();
        assert!(rig.put(name, "theirs"));

        assert_eq!(interference(locked.check()), Some(Interference::Written));
        let replaced = locked.replace(CopySource::Backup(&backup, rig.store.as_ref()));
        assert_eq!(replaced.unwrap_err().kind, StoreErrorKind::Changed);
        let written = locked.write("ours again".into());
        assert_eq!(written.unwrap_err().kind, StoreErrorKind::Changed);
        if locked.current().is_some() {
            assert_eq!(locked.delete().unwrap_err().kind, StoreErrorKind::Changed);
            assert!(locked.mark_as_ours().is_err());
            assert!(
                rig.store
                    .create_backup(&rig.at("late.backup"), locked.as_ref())
                    .is_err()
            );
        }
        assert_eq!(rig.text(name).unwrap(), "theirs");
    }
}

fn a_state_is_backed_up_moved_and_restored_byte_for_byte(rig: &Rig) {
    rig.put(OLD, "größe\r\n");
    let mut source = lock(rig, OLD);
    let mut destination = lock(rig, NEW);
    rig.store
        .create_backup(&rig.at(BACKUP), source.as_ref())
        .unwrap();
    destination
        .replace(CopySource::State(source.as_ref()))
        .unwrap();
    destination.check().unwrap();
    source.delete().unwrap();
    assert_eq!(source.current(), None);
    source.release().unwrap();
    destination.release().unwrap();
    assert_eq!(rig.names(), [BACKUP, NEW]);
    assert_eq!(rig.text(NEW).unwrap(), "größe\r\n");

    let mut restored = lock(rig, OLD);
    restored
        .replace(CopySource::Backup(
            &stat(rig, BACKUP).unwrap(),
            rig.store.as_ref(),
        ))
        .unwrap();
    assert!(restored.current().unwrap().is_written_by_us());
    restored.release().unwrap();
    assert_eq!(rig.text(OLD).unwrap(), "größe\r\n");
}

fn a_locked_state_is_written_whether_or_not_it_was_there(rig: &Rig) {
    rig.put(OLD, "before");
    for name in [OLD, NEW] {
        let mut locked = lock(rig, name);
        locked.write("größe".into()).unwrap();
        locked.check().unwrap();
        locked.release().unwrap();
        assert_eq!(rig.text(name).unwrap(), "größe");
        assert!(stat(rig, name).unwrap().is_written_by_us());
    }
}

fn a_backup_never_overwrites(rig: &Rig) {
    rig.put(OLD, "state");
    rig.put(BACKUP, "earlier");
    let again = rig
        .store
        .create_backup(&rig.at(BACKUP), lock(rig, OLD).as_ref());
    assert_eq!(again.unwrap_err().kind, StoreErrorKind::Changed);
    assert_eq!(rig.text(BACKUP).unwrap(), "earlier");
}

fn an_engine_can_write_a_state_that_is_lent_to_it_and_the_lock_is_ours_afterwards(rig: &Rig) {
    rig.put(OLD, "before");
    let mut locked = lock(rig, OLD);
    let lent = locked.lend(&mut |locking| {
        let is_free = try_lock(rig, OLD, stat(rig, OLD).as_ref(), "engine")
            .is_ok_and(|own| own.release().is_ok());
        assert_eq!(is_free, locking == EngineLocking::On);
        assert!(rig.put(OLD, "after"));
    });
    lent.unwrap();
    locked.check().unwrap();
    assert!(!locked.current().unwrap().is_written_by_us());

    locked.mark_as_ours().unwrap();
    assert!(stat(rig, OLD).unwrap().is_written_by_us());
    assert_eq!(rig.text(OLD).unwrap(), "after");
    locked.delete().unwrap();
    locked.release().unwrap();
    assert_eq!(rig.names(), [""; 0]);
}

fn a_record_is_never_overwritten(rig: &Rig) {
    let record = rig.at("backups/old.json");
    rig.store.create_record(&record, "first".into()).unwrap();
    let error = rig
        .store
        .create_record(&record, "second".into())
        .unwrap_err();
    assert_eq!(error.kind, StoreErrorKind::Changed);
    assert_eq!(rig.text("backups/old.json").as_deref(), Some("first"));
}

on_every_store!(
    a_lock_is_listed_and_keeps_others_out_until_it_is_released,
    locking_a_state_that_does_not_exist_leaves_nothing_behind,
    a_state_that_was_written_or_created_since_it_was_seen_cannot_be_locked,
    a_lock_is_broken_only_by_its_id_and_its_holder_then_spares_the_next,
    no_write_replaces_what_someone_else_has_written_meanwhile,
    a_state_is_backed_up_moved_and_restored_byte_for_byte,
    a_locked_state_is_written_whether_or_not_it_was_there,
    a_backup_never_overwrites,
    an_engine_can_write_a_state_that_is_lent_to_it_and_the_lock_is_ours_afterwards,
    a_record_is_never_overwritten,
);
