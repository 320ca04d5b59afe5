//! `jsondecode` and `jsonencode`.

use super::function::{Function, error};
use crate::hcl::limits::{self, ELEMENT_BYTES, VALUE_DEPTH};
use crate::hcl::number::Number;
use crate::hcl::source::BYTE_ORDER_MARK;
use crate::hcl::value::{Fields, Gap, Outcome, Value, normalized};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

pub const FUNCTIONS: &[Function] = &[
    Function::new("jsondecode", 1..=1, jsondecode),
    Function::new("jsonencode", 1..=1, jsonencode),
];

fn jsondecode(args: &[Value]) -> Outcome {
    decode(&args[0].to_text()?)
}

fn jsonencode(args: &[Value]) -> Outcome {
    encode(&args[0]).map(Value::from)
}

/// Reads JSON as `jsondecode` does. It fails if the text is not JSON, or the value is too large.
pub fn decode(text: &str) -> Outcome {
    if text.starts_with(BYTE_ORDER_MARK) {
        return error("the JSON starts with a byte order mark, which jsondecode() rejects");
    }
    let raw =
        serde_json::from_str(text).or_else(|fault| error(format!("invalid JSON: {fault}")))?;
    decode_value(raw, 0)
}

/// Goes by way of raw text, one level at a time, so that numbers keep all their digits.
fn decode_value(raw: &RawValue, depth: usize) -> Outcome {
    if depth > VALUE_DEPTH {
        return Err(limits::exceeded("the JSON nests too deeply"));
    }
    // The text is known to be valid JSON, so its first byte tells the type.
    match raw.get().as_bytes().first() {
        Some(b'n') => Ok(Value::Null),
        Some(b't') => Ok(Value::Bool(true)),
        Some(b'f') => Ok(Value::Bool(false)),
        Some(b'"') => read::<String>(raw).map(Value::from),
        Some(b'[') => decode_array(raw, depth),
        Some(b'{') => decode_object(raw, depth),
        _ => Ok(Number::parse(raw.get())?.into()),
    }
}

fn decode_array(raw: &RawValue, depth: usize) -> Outcome {
    let raw_items: Vec<&RawValue> = read(raw)?;
    limits::check_size(raw_items.len() * ELEMENT_BYTES)?;
    let items = raw_items
        .into_iter()
        .map(|item| decode_value(item, depth + 1))
        .collect::<Result<_, _>>()?;
    Value::tuple(items)
}

fn decode_object(raw: &RawValue, depth: usize) -> Outcome {
    let raw_fields: BTreeMap<String, &RawValue> = read(raw)?;
    let fields = raw_fields
        .into_iter()
        .map(|(key, field)| Ok((normalized(&key), decode_value(field, depth + 1)?)))
        .collect::<Result<Fields, Gap>>()?;
    Value::object(fields)
}

/// What fails here, such as half a surrogate pair, is valid JSON that Go may accept.
fn read<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Result<T, Gap> {
    serde_json::from_str(raw.get())
        .map_err(|cause| Gap::unknown(format!("this JSON is not supported: {cause}")))
}

/// Writes a value as `jsonencode` does, with sorted keys and no white space.
///
/// It fails at a gap, at a record, and at a number whose digits are not certain.
pub fn encode(value: &Value) -> Result<String, Gap> {
    match value {
        Value::Null => Ok("null".into()),
        Value::String(text) => Ok(encode_string(text)),
        Value::Sequence(_, items) => encode_array(&items.content),
        Value::Mapping(_, fields) => encode_object(&fields.content),
        other => Ok(other.to_text()?.to_string()),
    }
}

fn encode_array(items: &[Value]) -> Result<String, Gap> {
    let encoded = items.iter().map(encode).collect::<Result<Vec<_>, _>>()?;
    Ok(format!("[{}]", encoded.join(",")))
}

fn encode_object(fields: &Fields) -> Result<String, Gap> {
    let mut encoded = Vec::new();
    for (key, field) in fields {
        encoded.push(format!("{}:{}", encode_string(key), encode(field)?));
    }
    Ok(format!("{{{}}}", encoded.join(",")))
}

/// Beyond what JSON requires, Go escapes the characters that would be unsafe inside HTML.
fn encode_string(text: &str) -> String {
    let plain_json = serde_json::Value::from(text).to_string();
    let mut escaped = String::with_capacity(plain_json.len());
    for character in plain_json.chars() {
        if matches!(character, '<' | '>' | '&' | '\u{2028}' | '\u{2029}') {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
