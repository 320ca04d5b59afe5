//! Reads a tree's `.tgorphan.hcl` files, which docs/configuration.md describes.
//!
//! `file` parses one file, and keeps the place of each declaration for messages. `keys` and
//! `environment` say what the declarations mean, and `folder` holds those of one file. [`Settings`]
//! answers for all the files together.

mod environment;
mod file;
mod folder;
mod glob;
mod keys;
mod settings;
#[cfg(test)]
mod tests;

pub use environment::NamedEnvironment;
pub use file::SETTINGS_FILE;
pub use settings::Settings;
