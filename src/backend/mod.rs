//! How each backend names its workspaces and locks. Nothing here does any I/O.
//!
//! Each backend's rules are in a file of its own, and [`Layout`] chooses between them.

mod address;
pub mod azure;
mod block;
mod foundation;
pub mod gcs;
mod holes;
mod layout;
mod location;
mod naming;
mod pattern;
mod remote_read;
pub mod s3;
mod settings;
mod state;

pub use address::{Address, Bucket, REMOTE_PREFIXES, Scheme};
pub use block::{BackendBlock, EngineLocking};
pub use foundation::Foundation;
pub use holes::fits;
pub use layout::Layout;
pub use location::Location;
pub use naming::DEFAULT_WORKSPACE;
pub use pattern::{Pattern, PatternIndex};
pub use remote_read::RemoteRead;
pub use settings::{BackendSettings, Setting};
pub use state::{StateGroup, StateRef, readings};
