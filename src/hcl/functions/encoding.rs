//! Base64, CSV and URL encoding.

use super::function::{Function, error, unsupported};
use crate::hcl::limits;
use crate::hcl::source::BYTE_ORDER_MARK;
use crate::hcl::value::{Outcome, SequenceKind, Value};
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use std::collections::BTreeSet;

pub const FUNCTIONS: &[Function] = &[
    Function::new("base64decode", 1..=1, base64decode),
    Function::new("base64encode", 1..=1, base64encode),
    Function::new("csvdecode", 1..=1, csvdecode),
    Function::new("urlencode", 1..=1, urlencode),
];

/// What Go's `url.QueryEscape` writes with a percent sign. A space becomes a plus sign instead.
const ESCAPED_IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b' ');

/// Go's decoder skips line breaks, and does not mind stray bits in the last character.
fn base64decode(args: &[Value]) -> Outcome {
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let decoder = GeneralPurpose::new(&base64::alphabet::STANDARD, config);
    let encoded = args[0].to_text()?.replace(['\r', '\n'], "");
    let bytes = decoder.decode(encoded).or_else(error)?;
    let text = String::from_utf8(bytes).or_else(error)?;
    Ok(text.into())
}

fn base64encode(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    Ok(BASE64_STANDARD.encode(text.as_bytes()).into())
}

/// Gives a list with an object for each line after the header.
fn csvdecode(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?.replace("\r\n", "\n");
    // Go takes both as data, whereas our reader drops the one and ends a line at the other.
    if text.starts_with(BYTE_ORDER_MARK) || text.contains('\r') {
        return unsupported("CSV with a byte order mark or a lone carriage return");
    }
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().or_else(error)?.clone();
    let distinct_names: BTreeSet<&str> = header.iter().collect();
    if header.is_empty() || distinct_names.len() != header.len() {
        return error("the CSV needs a header line with distinct names");
    }

    let mut rows = Vec::new();
    let mut total_bytes = 0;
    for record in reader.records() {
        let record = record.or_else(error)?;
        let named_cells = header.iter().zip(&record);
        let fields = named_cells.map(|(name, cell)| (name.into(), cell.into()));
        let row = Value::object(fields.collect())?;
        total_bytes += row.bytes();
        limits::check_size(total_bytes)?;
        rows.push(row);
    }
    Value::sequence(SequenceKind::List, rows)
}

fn urlencode(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    let escaped = utf8_percent_encode(&text, ESCAPED_IN_QUERY).to_string();
    Ok(escaped.replace(' ', "+").into())
}
