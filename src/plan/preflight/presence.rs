//! Whether there is a state that an apply would build on.

use crate::backend::Address;
use crate::base::Result;
use crate::store::Stores;
use crate::tfstate::{Content, Detail};
use miette::WrapErr;

/// A state that is larger than this is not empty, and is not downloaded. An empty one has some
/// hundred bytes, and more only where it keeps the results of checks.
const LARGEST_EMPTY_STATE: u64 = 64 << 10;
/// OpenTofu 1.11 encrypts an empty state to about 550 bytes, and the smallest resource to over 900.
const LARGEST_ENCRYPTED_EMPTY_STATE: u64 = 800;

/// Whether an address has a state with anything in it. It makes two requests at most.
///
/// The empty state that `init` leaves does not count. One that cannot be parsed does, since the
/// engine will not start from nothing there.
pub fn has_state(stores: &Stores, address: &Address) -> Result<bool> {
    let cannot_read = || format!("cannot read {address}");
    let Some(object) = stores.stat(address).wrap_err_with(cannot_read)? else {
        return Ok(false);
    };
    if object.size > LARGEST_EMPTY_STATE {
        return Ok(true);
    }
    let Some(fetched) = stores.read_listed(&object, Detail::Identifiers)? else {
        return Ok(false);
    };
    Ok(match fetched.state.content {
        Content::Empty | Content::Absent => false,
        Content::Encrypted => fetched.object.size > LARGEST_ENCRYPTED_EMPTY_STATE,
        Content::Resources | Content::Outputs | Content::Unreadable => true,
    })
}
