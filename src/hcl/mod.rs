//! HCL to values: parsing, lazy evaluation and the function library. Knows nothing of Terragrunt.

mod convert;
mod eval;
pub mod file;
mod functions;
pub mod limits;
mod number;
mod parse;
mod problem;
mod source;
pub mod syntax;
mod value;

pub use eval::{Evaluator, Host, evaluate_constant};
pub use functions::json::{decode as decode_json, encode as encode_json};
pub use functions::paths::clean as clean_slash_path;
pub use parse::{parse, parse_json};
pub use problem::{ANY_SEGMENT, ANY_TEXT, Cause, Gap, Kind, Outcome, Problem, has_holes};
pub use source::{Place, Source, Span};
pub use value::{Fields, Record, Value, normalized};

/// `text` as an HCL string literal that evaluates to exactly `text`.
pub fn quote(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        // Spelled as numbers, these can never begin an interpolation or a directive.
        '$' | '%' => format!("\\u{:04x}", u32::from(c)),
        '"' | '\\' => format!("\\{c}"),
        c if c.is_control() => format!("\\u{:04x}", u32::from(c)),
        c => c.into(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests;
