//! The `from` of a block.

use crate::backend::{Address, StateGroup, StateRef};
use crate::base::text::printable;
use std::fmt::{self, Display, Formatter};

/// What a `moved` or a `removed` block is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A unit or a folder of units, from the tree's root.
    Path(String),
    /// The address of one state, or the key that all the workspaces of a unit share.
    Address(Address),
}

impl Source {
    /// Returns the path, unless it is an address.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::Path(path) => Some(path),
            Self::Address(_) => None,
        }
    }

    /// Whether it is the address of a state, or the key of that state's group.
    pub fn is_address_of(&self, state: &StateRef) -> bool {
        match self {
            Self::Path(_) => false,
            Self::Address(address) => {
                let is_same_bucket = address.bucket == state.address.bucket;
                *address == state.address
                    || (is_same_bucket && StateGroup::at(address) == state.group)
            }
        }
    }
}

impl Display for Source {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => formatter.write_str(&printable(path)),
            Self::Address(address) => address.fmt(formatter),
        }
    }
}
