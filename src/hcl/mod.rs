//! Turns HCL into values: parsing, lazy evaluation and Terraform's function library.
//!
//! [`parse()`] gives a [`syntax::Document`], and an [`Evaluator`] turns one of its expressions into
//! an [`Outcome`]. That is either a [`Value`], or a [`Gap`] which says why there is none.
//!
//! This folder knows nothing of Terragrunt. Variables, further functions and files come from a
//! [`Host`].

mod convert;
mod decoder;
mod eval;
pub mod file;
mod functions;
mod gap;
mod holes;
pub mod limits;
mod number;
mod parse;
mod problem;
mod quote;
mod references;
mod size;
mod source;
pub mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub use decoder::Decoder;
pub use eval::{Evaluator, Host, evaluate_constant};
pub use functions::json::{decode as decode_json, encode as encode_json};
pub use functions::paths::clean as clean_slash_path;
pub use holes::{ANY_SEGMENT, ANY_TEXT, has_holes};
pub use parse::{parse, parse_json};
pub use problem::{Cause, Kind, Problem};
pub use quote::quote;
pub use source::{Place, Source, Span};
pub use value::{Fields, Gap, Outcome, Record, Value, normalized};
