//! Warns of a state that was left behind at an address which another unit has taken.
//!
//! Such a state has a live owner and is no orphan, but that owner's next apply would destroy the
//! resources in it.

use super::inventory::Inventory;
use crate::base::Notice;
use crate::base::text::{command, printable};
use crate::history::Former;
use crate::store::Stores;
use crate::terragrunt::Tree;

/// Returns a warning for each renamed unit whose state may still lie with the new unit in its old
/// folder.
pub fn notes(tree: &Tree, inventory: &Inventory<'_>, stores: &Stores) -> Vec<Notice> {
    let formers = inventory.formers.iter();
    let shown = formers.filter(|former| tree.is_in_focus(&former.unit.path));
    shown
        .filter_map(|it| note_on(inventory, stores, it))
        .collect()
}

fn note_on(inventory: &Inventory<'_>, stores: &Stores, former: &Former) -> Option<Notice> {
    let state = former.unit.state()?;
    let newcomer = inventory.unit(&former.unit.path)?;
    let successor = inventory.unit(former.successor.as_ref()?)?;
    let successors_state = successor.state()?;
    if newcomer.state() != Some(state) || successors_state == state {
        return None;
    }

    let object = inventory.listing.state_at(&state.address)?;
    let is_left_behind = match object.written {
        Some(written) => former.landed.is_none_or(|landed| written < landed),
        // A mirror has no times.
        None => inventory
            .listing
            .state_at(&successors_state.address)
            .is_none(),
    };
    if !is_left_behind || stores.is_written_by_us(object) {
        return None;
    }
    let (new, moved) = (printable(&newcomer.path), printable(&successor.path));
    let message = format!(
        "{new} has the address that {moved} had before its rename, and the state there is older \
         than that. If it holds the resources of {moved}, applying {new} would destroy them. \
         `{}` lists them.",
        command("show", &state.address.url())
    );
    Some(Notice::warning(message).about(&newcomer.path))
}
