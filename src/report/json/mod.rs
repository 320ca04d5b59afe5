//! The JSON output. Its fields are a public contract, which docs/schema.json describes.

mod changes;
mod common;
mod findings;
mod tree;

pub use changes::{applied, backups, change};
pub use findings::{inspection, scan};
pub use tree::{graph, units};
