//! Whether a unit is about to start from nothing, while its state lies at another address. It only
//! reads.
//!
//! [`has_state`] settles that for nearly every apply, with two requests at most. Only a unit that
//! has no state needs a scan, and [`unmoved`] then looks in three places: among the `orphans`, at
//! `former_addresses` that something else has a claim to, and in `other_checkouts`.

mod former_addresses;
mod guard;
mod newcomer;
mod orphans;
mod other_checkouts;
mod presence;

pub use guard::unmoved;
pub use presence::has_state;
