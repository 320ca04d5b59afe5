//! What the guards have seen of the other states, so that a second look reads only what changed.

use crate::backend::{Address, Bucket, Pattern, StateGroup, StateRef};
use crate::store::Object;
use std::collections::BTreeMap;

/// The record of one pass over everything that is alive. It holds nothing from inside any state.
#[derive(Clone, Default, PartialEq)]
pub struct Survey {
    /// The places that could be listed.
    pub(super) places: Vec<Place>,
    /// Each state that was read, or that was found to be unreadable.
    pub(super) judged: BTreeMap<Address, Judged>,
    /// The targets that are removed, or that lose a resource.
    pub(super) changing: Vec<Changing>,
    pub(super) dependents: Vec<Dependent>,
}

/// Where some of the other states lie.
#[derive(Clone, PartialEq)]
pub(super) enum Place {
    /// The scan has listed this prefix, and every state under it counts.
    Scanned(Address),
    /// The scan has not listed this bucket, in which only the states that fit an owner count.
    Owned {
        bucket: Bucket,
        owners: Vec<Pattern>,
    },
}

/// What is remembered of one state.
#[derive(Clone, PartialEq)]
pub(super) struct Judged {
    pub object: Object,
    /// A state that could not be read may well have some.
    pub may_have_resources: bool,
}

/// A target whose readers would miss it.
#[derive(Clone, PartialEq)]
pub(super) struct Changing {
    pub state: StateRef,
    /// What a message calls it, safe to print.
    pub name: String,
}

/// A unit whose `dependency` or `dependencies` block names a target's unit.
#[derive(Clone, PartialEq)]
pub(super) struct Dependent {
    pub target: Address,
    /// The dependent unit's path.
    pub unit: String,
    /// Its states in the target's environment, or `None` if we cannot see them.
    pub group: Option<StateGroup>,
    /// The one workspace of those that counts. Without it, they all do.
    pub workspace: Option<String>,
}
