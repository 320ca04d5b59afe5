//! `yamlencode`, for the values whose exact text we can predict.
//!
//! Terraform writes collections in block style, and quotes every string and key. Where it would
//! fold or escape a string, the result is unknown.

use super::function::{Function, unsupported};
use crate::hcl::convert::is_printable_ascii;
use crate::hcl::value::{Fields, Gap, Outcome, Value};

pub const FUNCTIONS: &[Function] = &[Function::new("yamlencode", 1..=1, yamlencode)];

/// Beyond this column, Terraform's encoder folds a string at its spaces.
const LINE_WIDTH: usize = 80;
/// How far each level is indented, which is also the width of an item's `- `.
const INDENT: usize = 2;

fn yamlencode(args: &[Value]) -> Outcome {
    let value = &args[0];
    if matches!(value, Value::Null | Value::Bool(_) | Value::Number(_)) {
        return unsupported("yamlencode() of a lone number, bool or null");
    }
    let document = encode(value, 0)? + "\n";
    Ok(document.into())
}

/// Writes a value that starts at `column`. The caller indents its first line, and ends its last.
fn encode(value: &Value, column: usize) -> Result<String, Gap> {
    match value {
        Value::Null => Ok("null".into()),
        Value::String(text) => encode_string(text, column),
        Value::Sequence(_, items) => encode_sequence(&items.content, column),
        Value::Mapping(_, fields) => encode_mapping(&fields.content, column),
        other => Ok(other.to_text()?.to_string()),
    }
}

fn encode_string(text: &str, column: usize) -> Result<String, Gap> {
    let may_be_folded = text.contains(' ') && column + text.len() >= LINE_WIDTH;
    if may_be_folded || !is_printable_ascii(text) {
        return unsupported("yamlencode() of long, multi-line or non-ASCII text");
    }
    // For printable ASCII, YAML's double quotes are the same as JSON's.
    Ok(serde_json::Value::from(text).to_string())
}

fn encode_sequence(items: &[Value], column: usize) -> Result<String, Gap> {
    if items.is_empty() {
        return Ok("[]".into());
    }
    let mut entries = Vec::new();
    for item in items {
        entries.push(format!("- {}", encode(item, column + INDENT)?));
    }
    Ok(entries.join(&line_break_to(column)))
}

fn encode_mapping(fields: &Fields, column: usize) -> Result<String, Gap> {
    if fields.is_empty() {
        return Ok("{}".into());
    }
    let mut entries = Vec::new();
    for (key, value) in fields {
        entries.push(encode_field(key, value, column)?);
    }
    Ok(entries.join(&line_break_to(column)))
}

fn encode_field(key: &str, value: &Value, column: usize) -> Result<String, Gap> {
    if key.len() > LINE_WIDTH {
        return unsupported("yamlencode() of a long key");
    }
    // Some keys, such as a CSV's column names, have not been normalized yet.
    let key = encode(&Value::from(key), column)?;
    let column_below = match value {
        // The dashes of a sequence stand right under its key.
        Value::Sequence(_, items) if !items.content.is_empty() => column,
        Value::Mapping(_, fields) if !fields.content.is_empty() => column + INDENT,
        _ => {
            let column_beside = column + key.len() + ": ".len();
            return Ok(format!("{key}: {}", encode(value, column_beside)?));
        }
    };
    let block = encode(value, column_below)?;
    Ok(format!("{key}:{}{block}", line_break_to(column_below)))
}

fn line_break_to(column: usize) -> String {
    format!("\n{}", " ".repeat(column))
}
