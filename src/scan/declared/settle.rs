//! What the blocks can say only once the orphans have been read.

use super::declaration::{Declaration, Fate, Transfer};
use super::mistake::Mistake;
use super::ruling::Ruler;
use crate::backend::StateRef;
use crate::config::Origin;
use crate::history::Likeness;
use crate::scan::evidence::Evidence;
use crate::scan::inventory::Inventory;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// Declares an orphan as split, if blocks with `only` take every resource that it still has.
pub fn declare_if_split(orphan: &mut Evidence) {
    let ruling = &orphan.ruling;
    let (None, Some(state)) = (&ruling.declaration, orphan.stored.legible_state()) else {
        return;
    };
    let transfers = &ruling.transfers;
    let is_taken = |address: &str| transfers.iter().any(|it| it.block.selects(address));
    if transfers.is_empty() || !state.addresses().into_iter().all(is_taken) {
        return;
    }
    let allowed = transfers.iter().flat_map(|it| &it.block.allow);
    orphan.ruling.declaration = Some(Declaration {
        fate: Fate::Split,
        origins: ruling.origins().cloned().collect(),
        allow: allowed.copied().collect(),
        unmerged: transfers.iter().find_map(|it| it.unmerged.clone()),
    });
    orphan.ruling.acknowledgement = None;
}

/// Drops the possible heirs that the blocks have provided for: those that a block with `only` gives
/// their share, and lookalikes that get the whole state of another orphan.
pub fn drop_provided_heirs(all: &mut [Evidence]) {
    let mut getting_a_state = FxHashSet::default();
    for each in &*all {
        if let Some(Fate::Move { to, .. }) = each.ruling.fate() {
            getting_a_state.insert(to.clone());
        }
    }
    for each in all.iter_mut().filter(|it| it.ruling.declaration.is_some()) {
        let transfers = &each.ruling.transfers;
        each.heirs.retain(|heir| {
            let gets_its_share = transfers.iter().any(|it| it.to == heir.path);
            let is_lookalike = matches!(heir.why, Likeness::Tied | Likeness::Resembles);
            !(gets_its_share || (is_lookalike && getting_a_state.contains(&heir.path)))
        });
    }
}

/// Finds the blocks that move the states of two different units to one address.
///
/// Two states of one unit are no mistake. They share a block of their chains, or history knows them
/// as one unit, and their serials then say which is current.
pub fn shared_destinations(inventory: &Inventory<'_>, all: &[Evidence]) -> Vec<Mistake> {
    let mut first_by_destination = FxHashMap::<StateRef, (&Evidence, &Declaration)>::default();
    let mut mistakes = Vec::new();
    let successor_in_history = |orphan: &Evidence| {
        let former = inventory.former(orphan.status.former()?);
        former.successor.as_deref()
    };
    for orphan in all.iter().filter(|each| !each.stored.is_vacant()) {
        let Some(declaration) = &orphan.ruling.declaration else {
            continue;
        };
        let destination = inventory.state_of_successor(&orphan.state, &orphan.status);
        let (Fate::Move { to, .. }, Some(destination)) = (&declaration.fate, destination) else {
            continue;
        };
        let (first, its_declaration) = *first_by_destination
            .entry(destination)
            .or_insert((orphan, declaration));
        let mut origins = declaration.origins.iter();
        let share_a_block = origins.any(|it| its_declaration.origins.contains(it));
        let are_one_unit = [first, orphan].map(successor_in_history) == [Some(to.as_str()); 2];
        if !share_a_block && !are_one_unit {
            let (one, other) = (its_declaration.origin(), declaration.origin());
            mistakes.push(Mistake::shared_destination(one, other, to));
        }
    }
    mistakes
}

/// Returns each block with `only` that has a state to take from, in the order of the files, and
/// the mistakes of those that lead nowhere.
///
/// `is_shown` says whether a unit's path concerns the working directory.
pub fn transfers(
    ruler: &Ruler<'_, '_>,
    all: &[Evidence],
    is_shown: impl Fn(&str) -> bool,
) -> (Vec<Transfer>, Vec<Mistake>) {
    let mut transfers = BTreeMap::<Origin, Transfer>::new();
    let mut add = |transfer: &Transfer, state: &StateRef| {
        let known = transfers.entry(transfer.block.origin.clone());
        let known = known.or_insert_with(|| transfer.clone());
        known.states.push(state.clone());
    };
    for orphan in all.iter().filter(|each| each.stored.object().is_some()) {
        for transfer in orphan.ruling.pending(orphan.stored.legible_state()) {
            add(transfer, &orphan.state);
        }
    }

    let listing = ruler.inventory.listing;
    let is_finding = |state: &StateRef| all.iter().any(|each| each.state == *state);
    let mut mistakes = Vec::new();
    for block in ruler.partial_blocks() {
        let live = block.from.path().and_then(|it| ruler.routes.live_unit(it));
        let (live, transfer) = match (live, ruler.transfer(block, &|_| true)) {
            (Some(live), Ok(Some(transfer))) => (live, transfer),
            (Some(_), Err(mistake)) => {
                mistakes.push(mistake.shared_with([&block.origin]));
                continue;
            }
            (None, _) | (_, Ok(None)) => continue,
        };
        if !is_shown(&live.path) && !is_shown(&transfer.to) {
            continue;
        }
        let groups: FxHashSet<_> = live.states().map(|state| &state.group).collect();
        for state in groups.into_iter().flat_map(|it| listing.workspaces_of(it)) {
            if listing.state_at(&state.address).is_some() && !is_finding(state) {
                add(&transfer, state);
            }
        }
    }
    let mut transfers: Vec<Transfer> = transfers.into_values().collect();
    for transfer in &mut transfers {
        transfer.states.sort();
    }
    (transfers, mistakes)
}
