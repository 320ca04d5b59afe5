//! Removes what a change leaves lying about, once its own locks are released.

use super::locks::Locks;
use super::operations;
use crate::backend::{Address, StateRef};
use crate::base::Result;
use crate::base::parallel::map_waiting;
use crate::plan::Involved;
use crate::store::{Stores, WritableStores};
use crate::tfstate::{Content, Detail};
use miette::WrapErr;
use std::collections::{BTreeMap, BTreeSet};

/// Removes a state that an engine's `init` may have created on the way, if it is there and empty.
/// Its lock is added to `locks`.
pub fn remove_stray_state(stores: &Stores, locks: &mut Locks<'_>, stray: &StateRef) -> Result<()> {
    let address = &stray.address;
    let Ok(Some(object)) = stores.stat(address) else {
        return Ok(());
    };
    let wanted = Involved {
        state: stray,
        seen: Some(&object),
        written_for: None,
    };
    // Whoever holds its lock has a use for it.
    let is_ours = locks
        .take(vec![wanted])
        .is_ok_and(|objections| objections.is_empty());
    if !is_ours {
        return Ok(());
    }
    let fetched = stores
        .read_version(&object, Detail::Identifiers)
        .wrap_err_with(|| format!("cannot read {address}"))?;
    if fetched.state.content == Content::Empty {
        operations::delete(locks.state(address)?.as_mut(), address)?;
    }
    Ok(())
}

/// Removes those of the listed folder markers that lie above a removed state and are now bare.
pub fn remove_bare_folder_markers(
    stores: &WritableStores,
    listed_markers: &BTreeSet<Address>,
    removed_states: &[Address],
) {
    let mut by_depth = BTreeMap::<usize, BTreeSet<&Address>>::new();
    for state in removed_states {
        for (depth, (slash, _)) in state.object.match_indices('/').enumerate() {
            if let Some(marker) = listed_markers.get(&state.bucket.object(&state.object[..=slash]))
            {
                by_depth.entry(depth).or_default().insert(marker);
            }
        }
    }
    // A marker is bare only once the markers below it are gone.
    for markers in by_depth.into_values().rev() {
        map_waiting(markers, |marker| {
            // A marker holds nothing, so one that cannot be removed fails nothing.
            if let Err(error) = stores.remove_folder_marker_if_bare(marker) {
                tracing::warn!(%marker, cause = ?error.detail, "a folder marker stays");
            }
        });
    }
}
