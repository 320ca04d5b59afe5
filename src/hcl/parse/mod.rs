//! Turns text into our own syntax tree. Every fault of hcl-rs's parser is handled in this folder.
//!
//! A file in the native syntax goes through three stages, which `native.rs` runs: `repair.rs` gets
//! hcl-rs to parse it, `lower.rs` converts the tree, and `template_text.rs` redoes literal text.
//! Before the first, `heredocs.rs` and `plain_lines.rs` hide what hcl-rs would misread or be slow on.

mod error;
mod heredocs;
mod json;
mod lower;
mod native;
mod plain_lines;
mod repair;
mod template;
mod template_text;

pub use json::parse_json;
pub use native::{parse, parse_template};
