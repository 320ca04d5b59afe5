//! Reads a tree's `.tgorphan.hcl` files, which docs/configuration.md describes.
//!
//! `file` parses one file, and keeps the place of each declaration for messages. `keys` and
//! `environment` say what the declarations mean, and `folder` holds those of one file. [`Settings`]
//! answers for all the files together. `blocks` has the `moved`, `removed` and `acknowledged`
//! blocks of docs/declarations.md, and `dropped` has what went with a former unit.
//! `code_owners` reads the repository's CODEOWNERS file.

mod aws_identity;
mod blocks;
mod code_owners;
mod dropped;
mod environment;
mod file;
mod folder;
mod glob;
mod guard;
mod keys;
mod settings;
#[cfg(test)]
mod tests;

pub use aws_identity::AwsVariable;
pub use blocks::{Acknowledged, Blocks, Expire, Meanings, Moved, Origin, Removed, Source};
pub use code_owners::{CodeOwners, CodeOwnersFile};
pub use dropped::{DroppedSettings, Removal, folders_with_file};
pub use environment::NamedEnvironment;
pub use file::SETTINGS_FILE;
pub use guard::Guard;
pub use settings::Settings;
