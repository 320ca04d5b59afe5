//! YAML as Terraform reads it: mostly version 1.1, in which `no` is a bool.

use super::{Function, error, time, unsupported};
use crate::hcl::number::Number;
use crate::hcl::{Fields, Gap, Outcome, Value, limits};
use regex::Regex;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use std::collections::HashMap;
use std::sync::LazyLock;

/// Beyond this column the encoder folds a string at its spaces.
const LINE_WIDTH: usize = 80;

pub const FUNCTIONS: &[Function] = &[
    Function::new("yamldecode", 1..=1, |a| decode(&a[0].to_text()?)),
    Function::new("yamlencode", 1..=1, |a| {
        Ok((encode(&a[0], 0)? + "\n").into())
    }),
];

fn decode(text: &str) -> Outcome {
    let parser = Parser::new_from_str(text.trim_start_matches('\u{feff}'));
    let mut decoder = Decoder {
        parser,
        anchors: HashMap::new(),
        bytes: 0,
    };
    let mut document = None;
    loop {
        match decoder.next()? {
            Event::StreamEnd => return document.map_or_else(|| error("the YAML is empty"), Ok),
            Event::DocumentStart(..) if document.is_some() => {
                return error("the YAML has more than one document");
            }
            Event::DocumentStart(..) => {
                let first = decoder.next()?;
                document = Some(decoder.node(first, 0)?);
            }
            _ => {}
        }
    }
}

struct Decoder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Value>,
    /// The size so far, with aliases written out.
    bytes: usize,
}

impl<'a> Decoder<'a> {
    fn next(&mut self) -> Result<Event<'a>, Gap> {
        match self.parser.next() {
            Some(Ok((event, _))) => Ok(event),
            // Parsers differ in what they let pass, so `try` must not take this for the real program's verdict.
            Some(Err(cause)) => Err(Gap::broken(format!("invalid YAML: {cause}"))),
            None => Ok(Event::StreamEnd),
        }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Outcome {
        if depth > limits::VALUE_DEPTH {
            return Err(limits::exceeded("the YAML nests too deeply"));
        }
        let (anchor, value) = match event {
            Event::Alias(anchor) => {
                let Some(value) = self.anchors.get(&anchor) else {
                    return error("a YAML alias refers to itself");
                };
                self.bytes += value.bytes();
                (0, value.clone())
            }
            Event::Scalar(_, _, _, Some(_))
            | Event::SequenceStart(_, Some(_))
            | Event::MappingStart(_, Some(_)) => {
                return unsupported("a YAML tag");
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, None) => (anchor, plain_scalar(&text)?),
            Event::Scalar(text, _, anchor, None) => (anchor, (*text).into()),
            Event::SequenceStart(anchor, None) => (anchor, self.sequence(depth + 1)?),
            Event::MappingStart(anchor, None) => (anchor, self.mapping(depth + 1)?),
            _ => return unsupported("this YAML"),
        };
        self.bytes += limits::ELEMENT_BYTES;
        limits::check_size(self.bytes)?;
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Outcome {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Value::tuple(items),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Outcome {
        let mut fields = Fields::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd => return Value::object(fields),
                Event::Scalar(text, ScalarStyle::Plain, ..) if text == "<<" => None,
                event => Some(self.node(event, depth)?.to_text()?),
            };
            let event = self.next()?;
            match (key, self.node(event, depth)?) {
                (Some(key), value) => drop(fields.insert(key, value)),
                (None, Value::Mapping(_, merged)) => fields.extend(merged.content.clone()),
                (None, _) => return unsupported("a YAML merge of anything but one mapping"),
            }
        }
    }
}

fn plain_scalar(text: &str) -> Outcome {
    static DECIMAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$")
            .expect("the pattern is valid")
    });
    static DATED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}($|[Tt ])").expect("the pattern is valid")
    });
    match text {
        "" | "~" | "null" | "Null" | "NULL" => return Ok(Value::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            return Ok(true.into());
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            return Ok(false.into());
        }
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            return Ok(text.into());
        }
        _ => {}
    }
    let in_radix = |prefix: &str, radix: u32| {
        text.strip_prefix(prefix)
            .filter(|digits| !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)))
            .zip(Some(radix))
    };
    // A number that we cannot vouch for harms only those who read it.
    Ok(Value::deferred(if DECIMAL.is_match(text) {
        Number::parse(text).map(Value::from)
    } else if let Some((digits, radix)) = in_radix("0x", 16).or_else(|| in_radix("0o", 8)) {
        i64::from_str_radix(digits, radix).map_or_else(
            |_| unsupported("so large a YAML number"),
            |n| Ok(Number::from(n).into()),
        )
    } else if DATED.is_match(text) {
        let full = if text.len() == 10 {
            format!("{text}T00:00:00Z")
        } else {
            text.into()
        };
        time::normalize(&full).map_or_else(
            |_| unsupported("this YAML timestamp"),
            |time| Ok(time.into()),
        )
    } else if [".inf", ".nan"]
        .contains(&text.trim_start_matches(['+', '-']).to_lowercase().as_str())
    {
        unsupported("a YAML number that is not finite")
    } else {
        Ok(text.into())
    }))
}

/// The value as it stands at `column`, with no line break after it.
fn encode(value: &Value, column: usize) -> Result<String, Gap> {
    let line_break = format!("\n{}", " ".repeat(column));
    let lines: Result<Vec<String>, Gap> = match value {
        Value::Sequence(_, items) if !items.content.is_empty() => items
            .content
            .iter()
            .map(|item| Ok(format!("- {}", inline(item, column + 2, column + 2)?)))
            .collect(),
        Value::Mapping(_, fields) if !fields.content.is_empty() => fields
            .content
            .iter()
            .map(|(key, field)| encode_field(key, field, column))
            .collect(),
        Value::Sequence(..) | Value::Mapping(..) | Value::String(_) => {
            return inline(value, column, column);
        }
        _ => return unsupported("yamlencode() of a lone number, bool or null"),
    };
    Ok(lines?.join(&line_break))
}

fn encode_field(key: &str, field: &Value, column: usize) -> Result<String, Gap> {
    if key.len() > LINE_WIDTH {
        return unsupported("yamlencode() of a long key");
    }
    let key = inline(&key.into(), column, column)?;
    let below = |column: usize| {
        Ok(format!(
            "{key}:\n{}{}",
            " ".repeat(column),
            encode(field, column)?
        ))
    };
    match field {
        Value::Sequence(_, items) if !items.content.is_empty() => below(column),
        Value::Mapping(_, fields) if !fields.content.is_empty() => below(column + 2),
        _ => Ok(format!(
            "{key}: {}",
            inline(field, column, column + key.len() + 2)?
        )),
    }
}

fn inline(value: &Value, column: usize, start: usize) -> Result<String, Gap> {
    Ok(match value {
        Value::Null => "null".into(),
        Value::String(text) => {
            let folds = text.contains(' ') && start + text.len() >= LINE_WIDTH;
            if folds || !text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
                return unsupported("yamlencode() of long, multi-line or non-ASCII text");
            }
            serde_json::Value::from(&**text).to_string()
        }
        Value::Sequence(_, items) if items.content.is_empty() => "[]".into(),
        Value::Mapping(_, fields) if fields.content.is_empty() => "{}".into(),
        Value::Sequence(..) | Value::Mapping(..) => encode(value, column)?,
        other => other.to_text()?.to_string(),
    })
}
