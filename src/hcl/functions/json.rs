use super::{Function, error};
use crate::hcl::number::Number;
use crate::hcl::value::normalized;
use crate::hcl::{Gap, Outcome, Value, limits};
use serde_json::value::RawValue;
use std::collections::BTreeMap;

pub const FUNCTIONS: &[Function] = &[
    Function::new("jsondecode", 1..=1, |a| decode(&a[0].to_text()?)),
    Function::new("jsonencode", 1..=1, |a| encode(&a[0]).map(Value::from)),
];

pub fn decode(text: &str) -> Outcome {
    if text.starts_with('\u{feff}') {
        return error("the JSON starts with a byte order mark, which jsondecode() rejects");
    }
    value(serde_json::from_str(text).or_else(error)?, 0)
}

/// Goes by way of raw text so that numbers keep all their digits.
fn value(raw: &RawValue, depth: usize) -> Outcome {
    let text = raw.get();
    if depth > limits::VALUE_DEPTH {
        return Err(limits::exceeded("the JSON nests too deeply"));
    }
    let strange =
        |cause: serde_json::Error| Gap::unknown(format!("this JSON is not supported: {cause}"));
    match text.as_bytes().first() {
        Some(b'n') => Ok(Value::Null),
        Some(b't' | b'f') => Ok((text == "true").into()),
        Some(b'"') => Ok(serde_json::from_str::<String>(text)
            .map_err(strange)?
            .into()),
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(strange)?;
            limits::check_size(items.len() * limits::ELEMENT_BYTES)?;
            Value::tuple(
                items
                    .into_iter()
                    .map(|item| value(item, depth + 1))
                    .collect::<Result<_, _>>()?,
            )
        }
        Some(b'{') => {
            let fields: BTreeMap<String, &RawValue> =
                serde_json::from_str(text).map_err(strange)?;
            let fields = fields
                .into_iter()
                .map(|(key, field)| Ok((normalized(&key), value(field, depth + 1)?)));
            Value::object(fields.collect::<Result<_, Gap>>()?)
        }
        _ => Number::parse(text).map(Value::from),
    }
}

/// Encodes a value that holds no records.
pub fn encode(value: &Value) -> Result<String, Gap> {
    let joined = |parts: Result<Vec<String>, Gap>| parts.map(|parts| parts.join(","));
    Ok(match value {
        Value::Null => "null".into(),
        Value::String(text) => string(text),
        Value::Sequence(..) => format!("[{}]", joined(value.elements().map(encode).collect())?),
        Value::Mapping(_, measured) => {
            let fields = measured
                .content
                .iter()
                .map(|(key, field)| Ok(format!("{}:{}", string(key), encode(field)?)));
            format!("{{{}}}", joined(fields.collect())?)
        }
        other => other.to_text()?.to_string(),
    })
}

/// Go escapes what would be unsafe inside HTML.
fn string(text: &str) -> String {
    let mut out = String::new();
    for letter in serde_json::Value::from(text).to_string().chars() {
        match letter {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                out += &format!("\\u{:04x}", u32::from(letter))
            }
            _ => out.push(letter),
        }
    }
    out
}
