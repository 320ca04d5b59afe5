//! The operations that copy and delete whole states, and so need no engine.

use super::locks::Locks;
use crate::backend::Address;
use crate::base::Result;
use crate::plan::{Destination, Step};
use crate::store::{BackupFolder, BackupId, CopySource, LockedState, Object, WritableStores};
use miette::WrapErr;

/// Copies a locked state into the folder that `backups` names, or else into its own bucket's.
pub fn back_up(
    stores: &WritableStores,
    locks: &Locks<'_>,
    state: &Address,
    id: &BackupId,
    configured_folder: Option<&Address>,
) -> Result<Address> {
    let folder = match configured_folder {
        Some(setting) => BackupFolder::configured(setting),
        None => BackupFolder::default_in(&state.bucket),
    };
    let backup = folder.address_for(id, state);
    stores
        .create_backup(&backup, locks.state(state)?.as_ref())
        .wrap_err_with(|| format!("cannot back up {state} as {backup}"))?;
    Ok(backup)
}

/// Deletes a locked state, whose address is given for the error.
pub fn delete(locked: &mut dyn LockedState, address: &Address) -> Result<()> {
    locked
        .delete()
        .wrap_err_with(|| format!("cannot delete {address}"))
}

/// Overwrites the locked state at `to` with a backup.
pub fn restore(
    stores: &WritableStores,
    locks: &Locks<'_>,
    backup: &Object,
    to: &Address,
) -> Result<()> {
    let copied = stores.restore(backup, locks.state(to)?.as_mut());
    copied.wrap_err_with(|| format!("cannot copy {} to {to}", backup.address))
}

/// Moves a step's state. The source goes only once the copy is there, so a crash between the two
/// leaves both.
pub fn move_state(locks: &Locks<'_>, step: &Step, to: &Destination) -> Result<()> {
    let mut source = locks.state(&step.state.address)?;
    if source.current().is_some() && !to.holds_copy_of(step.seen.as_ref()) {
        let mut destination = locks.state(&to.state.address)?;
        let copied = destination.replace(CopySource::State(source.as_ref()));
        copied.wrap_err_with(|| format!("cannot copy {} to {}", step.state, to.state))?;
    }
    delete(source.as_mut(), &step.state.address)
}
