//! A scratch git repository and a bucket, for tests that drive the binary.
//!
//! Nothing here can leave loopback. A helper panics when it fails, which fails its test.

pub mod blocks;
pub mod buckets;
pub mod clouds;
mod configs;
mod contents;
pub mod engines;
mod files;
mod front;
pub mod gcs;
pub mod gke;
mod ran;
mod scene;
mod states;
#[cfg(unix)]
pub mod terminal;
pub mod transcript;
mod waiting;

pub use configs::{BUCKET, INCLUDE, backend, depends_on, root_config, staged_root};
pub use files::{BINARY, copy_folder, files_under, project_file, read_project_file};
pub use ran::{NONE, Ran, column, guards_named_in, items};
pub use scene::Scene;
pub use states::{LOCK, encrypted_state, key, lock_key, state, state_of};
pub use waiting::wait_until;
