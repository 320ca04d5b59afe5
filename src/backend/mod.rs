//! How each backend names its states. Nothing here does any I/O.

mod address;
mod location;
mod pattern;

pub use address::{Address, Bucket, DEFAULT_WORKSPACE, Home, Scheme};
pub use location::{BackendSettings, Location, Setting};
pub use pattern::{Pattern, PatternIndex};
