//! Reads `.tgorphan.hcl`, which docs/configuration.md describes.
//!
//! `file` finds and parses the file, and keeps the place of each declaration for messages. `keys`
//! and `environment` say what the declarations mean, and [`Settings`] holds the result.

mod environment;
mod file;
mod glob;
mod keys;
mod settings;

pub use environment::NamedEnvironment;
pub use settings::Settings;
