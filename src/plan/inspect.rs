//! What `show` knows of some states, and what stands in the way of destroying them.

use super::destroy;
use super::guards::{self, Allowances, Objection};
use super::request::{Approval, DestroyRequest, Targets};
use crate::backend::Address;
use crate::base::{Notice, Result};
use crate::select::{Names, Prefer, Selected, Selection, select};
use crate::store::{Fetched, Lock, Stores};
use crate::tfstate::Detail;
use std::collections::BTreeSet;

/// One state as it is now.
pub struct InspectedState<'a> {
    pub selected: Selected<'a>,
    /// `None` if there is no state.
    pub fetched: Option<Fetched>,
    pub lock: Option<Lock>,
}

/// Some states, and what the guards would say to destroying them together.
pub struct Inspection<'a> {
    pub states: Vec<InspectedState<'a>>,
    /// Sorted by guard.
    pub objections: Vec<Objection>,
    /// Why no destroy could be planned at all.
    pub obstacle: Option<Notice>,
}

/// Reads the selected states, and plans their destruction just as `destroy` would.
pub fn inspect<'a>(
    names: &Names<'a>,
    stores: &mut Stores,
    selection: &Selection,
) -> Result<Inspection<'a>> {
    let all_selected = select(names, selection, Prefer::Neither)?;
    // The plan and the report both read each of them.
    let addresses = all_selected.iter().map(|each| each.state.address.clone());
    let addresses: BTreeSet<Address> = addresses.collect();
    stores.keep_copies(move |address| addresses.contains(address));

    // The plan is that of an unattended destroy, so that the `live` guard is listed too.
    let request = DestroyRequest {
        targets: Targets::Selected(selection.clone()),
        keep: Vec::new(),
        only: Vec::new(),
        from: None,
        approval: Approval::Automatic,
        allowances: Allowances::default(),
    };
    let (mut objections, obstacle) = match destroy::plan(names, stores, &request) {
        Ok(plan) => (
            [guards::retained(&plan.steps), plan.objections].concat(),
            None,
        ),
        Err(error) => (Vec::new(), Some(error.into())),
    };

    let mut states = Vec::new();
    for selected in all_selected {
        let address = &selected.state.address;
        let fetched = stores.read_current(address, Detail::Full)?;
        let lock = names.scan.listing.read_lock(stores, address).ok().flatten();
        if let Some(lock) = &lock {
            objections.push(guards::locked(address, Some(lock)));
        }
        states.push(InspectedState {
            selected,
            fetched,
            lock,
        });
    }
    objections.sort();
    objections.dedup();
    Ok(Inspection {
        states,
        objections,
        obstacle,
    })
}
