//! What the earlier blocks of an `apply` will have done by the time that a later one runs.

use crate::backend::Address;
use std::collections::BTreeMap;

/// The states whose resources are about to move, each with the states that will then track them.
/// A state that keeps some of its own is among those.
#[derive(Default)]
pub struct Prospect(BTreeMap<Address, Vec<Address>>);

impl Prospect {
    /// Says that `to` will track some of what `from` tracks today.
    pub fn add(&mut self, from: &Address, to: &Address) {
        self.0.entry(from.clone()).or_default().push(to.clone());
    }

    /// Returns the states that will track what one state tracks today.
    pub(super) fn trackers<'a>(&'a self, state: &'a Address) -> &'a [Address] {
        let unmoved = std::slice::from_ref(state);
        self.0.get(state).map_or(unmoved, Vec::as_slice)
    }
}
