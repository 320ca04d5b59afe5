//! Lifts provider blocks out of a unit's module, for a generated root.
//!
//! A state names each resource's provider configuration but holds none of its settings. With the
//! wrong project or endpoint, an engine takes a resource to be gone and leaves it running. So each
//! block is copied as text, with the variables, locals, data sources and ephemeral resources that
//! it refers to, and with nothing that manages a resource. A setting that cannot be copied is
//! reported as a loss.
//!
//! Start at [`Lifted::new`]. `lifter` follows the references, from `original` into `stubs`.

mod lifted;
mod lifter;
mod original;
mod references;
mod stubs;

pub use lifted::{Lifted, Needs};
