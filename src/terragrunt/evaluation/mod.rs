//! Evaluates one unit's or stack's file lazily: nothing is computed until something asks for it.
//! So a `run_cmd` or a broken input that the address does not need does no harm.
//!
//! [`start`] begins a [`Run`], which holds a [`Scope`] for each file that it opens and records what
//! it reads. A [`Configuration`] answers questions about a file merged with its includes.
//!
//! Expressions refer back to the configuration, through `local`, `include` and the built-in
//! functions. `host` supplies those, and `run` reaches it only through the `Language` trait.

mod block;
mod checkout_name;
mod choices;
mod configuration;
mod decoded_file;
mod files_read;
mod functions;
mod generate;
mod host;
mod includes;
mod lazy;
mod objects;
mod observed;
mod path_functions;
mod read_config;
mod run;
mod scope;
mod stack_files;
mod surroundings;
mod variables;

pub use block::ScopedBlock;
pub use checkout_name::{CHECKOUT_NAME, OTHER_CHECKOUT};
pub use choices::Choices;
pub use configuration::Configuration;
pub use files_read::files_read;
pub use generate::{Generated, generated_files};
pub use host::start;
pub use includes::included_files;
pub use objects::{field, object_of};
pub use observed::Observed;
pub use run::Run;
pub use scope::Scope;
pub use stack_files::{
    AUTOINCLUDE_FILE, Autoinclude, STACK_AUTOINCLUDE_FILE, StackFiles, VALUES_FILE,
};
pub use surroundings::{Leftovers, Surroundings, VariableMode};
