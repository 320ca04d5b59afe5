//! Finds the backend that a unit's engine will use.
//!
//! It is declared in `remote_state`, in a generated file, or in a file that someone wrote. Any
//! `-backend-config` in `extra_arguments` is then laid over it.

mod declared;
mod in_files;
mod init_arguments;
mod lookup;

pub use declared::{DeclaredBackend, literal_arguments};
pub use lookup::find_backend;
