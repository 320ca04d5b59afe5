//! The `from` of a block.

use crate::backend::{Address, StateRef};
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
        let Self::Address(Address { bucket, object }) = self else {
            return false;
        };
        // Each block is held against each orphan, so the key's spelling is looked up last.
        let is_key = |key: &str| key.trim_end_matches('/') == object;
        let is_spelled_key =
            || state.address.object.starts_with(object) && is_key(state.spelled_key());
        *bucket == state.address.bucket
            && (*object == state.address.object || is_key(&state.group.key) || is_spelled_key())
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
