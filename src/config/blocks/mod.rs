//! The `moved`, `removed`, `acknowledged` and `expire` blocks, which docs/declarations.md describes.
//!
//! Only what one block says is checked here. What takes the tree, its history or another block to
//! check is the business of `scan::declared`.

mod all;
mod expire;
mod fields;
mod kinds;
mod origin;
mod source;
#[cfg(test)]
mod tests;

pub use all::{Blocks, Meanings};
pub use expire::Expire;
pub use kinds::{Acknowledged, Moved, Removed};
pub use origin::Origin;
pub use source::Source;
