//! Everything that a command prints. `model` turns a result into raw text and numbers, and each
//! format sees only that model and makes every name in it safe for itself.

pub mod dot;
pub mod github;
pub mod html;
pub mod json;
pub mod markdown;
pub mod mermaid;
pub mod model;
pub mod text;
