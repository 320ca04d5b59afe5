//! `yamldecode`, which mostly follows version 1.1 of YAML, in which `no` is a bool.
//!
//! A ready-made decoder would read several scalars differently. So we take only the events of a
//! parser, and decide for ourselves what each scalar means.

use super::function::{Function, error, unsupported};
use super::time;
use crate::hcl::limits::{self, ELEMENT_BYTES, VALUE_DEPTH};
use crate::hcl::number::Number;
use crate::hcl::source::BYTE_ORDER_MARK;
use crate::hcl::value::{Fields, Gap, Outcome, Value};
use regex::Regex;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use std::collections::HashMap;
use std::sync::LazyLock;

pub const FUNCTIONS: &[Function] = &[Function::new("yamldecode", 1..=1, yamldecode)];

/// The parser numbers anchors from 1, and gives this number to a node that has none.
const NO_ANCHOR: usize = 0;

/// A decimal number. Leading zeros do not make it octal, so `010` is ten.
static DECIMAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$")
        .expect("the pattern is valid")
});

/// A date, alone or with a time after it.
static STARTS_WITH_DATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}($|[Tt ])").expect("the pattern is valid")
});

fn yamldecode(args: &[Value]) -> Outcome {
    let text = args[0].to_text()?;
    let mut decoder = Decoder {
        parser: Parser::new_from_str(text.trim_start_matches(BYTE_ORDER_MARK)),
        anchors: HashMap::new(),
        total_bytes: 0,
    };
    decoder.only_document()
}

struct Decoder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The finished nodes that have an anchor, by its number.
    anchors: HashMap<usize, Value>,
    /// The size so far, with aliases written out, since a short file can describe a vast value.
    total_bytes: usize,
}

impl<'a> Decoder<'a> {
    fn only_document(&mut self) -> Outcome {
        let mut document = None;
        loop {
            match self.next_event()? {
                Event::StreamEnd => break,
                Event::DocumentStart(..) if document.is_some() => {
                    return error("the YAML has more than one document");
                }
                Event::DocumentStart(..) => document = Some(self.next_node(0)?),
                _ => {}
            }
        }
        document.ok_or_else(|| Gap::error("the YAML is empty"))
    }

    fn next_event(&mut self) -> Result<Event<'a>, Gap> {
        match self.parser.next() {
            Some(Ok((event, _span))) => Ok(event),
            // Parsers differ in what they let pass, so `try` must not take this for Go's verdict.
            Some(Err(cause)) => Err(Gap::broken(format!("invalid YAML: {cause}"))),
            None => Ok(Event::StreamEnd),
        }
    }

    fn next_node(&mut self, depth: usize) -> Outcome {
        let event = self.next_event()?;
        self.node(event, depth)
    }

    /// Decodes the node that starts with `event`, and reads on to its end.
    fn node(&mut self, event: Event<'a>, depth: usize) -> Outcome {
        if depth > VALUE_DEPTH {
            return Err(limits::exceeded("the YAML nests too deeply"));
        }
        let (anchor, value) = match event {
            Event::Alias(target) => (NO_ANCHOR, self.alias(target)?),
            Event::Scalar(text, ScalarStyle::Plain, anchor, None) => (anchor, plain_scalar(&text)),
            Event::Scalar(text, _, anchor, None) => (anchor, Value::from(&*text)),
            Event::SequenceStart(anchor, None) => (anchor, self.sequence(depth + 1)?),
            Event::MappingStart(anchor, None) => (anchor, self.mapping(depth + 1)?),
            Event::Scalar(.., Some(_tag))
            | Event::SequenceStart(_, Some(_tag))
            | Event::MappingStart(_, Some(_tag)) => return unsupported("a YAML tag"),
            _ => return unsupported("this YAML"),
        };
        self.total_bytes += ELEMENT_BYTES;
        limits::check_size(self.total_bytes)?;
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn alias(&mut self, anchor: usize) -> Outcome {
        // The parser has seen the anchor, so if we have not, its node is still open.
        let Some(value) = self.anchors.get(&anchor) else {
            return error("a YAML alias refers to itself");
        };
        self.total_bytes += value.bytes();
        Ok(value.clone())
    }

    fn sequence(&mut self, depth: usize) -> Outcome {
        let mut items = Vec::new();
        loop {
            match self.next_event()? {
                Event::SequenceEnd => return Value::tuple(items),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    /// As in Terraform, the last value for a key wins, even if it comes from a `<<` merge.
    fn mapping(&mut self, depth: usize) -> Outcome {
        let mut fields = Fields::new();
        loop {
            match self.next_event()? {
                Event::MappingEnd => return Value::object(fields),
                Event::Scalar(key, ScalarStyle::Plain, ..) if key == "<<" => {
                    let Value::Mapping(_, merged) = self.next_node(depth)? else {
                        return unsupported("a YAML merge of anything but one mapping");
                    };
                    fields.extend(merged.content.clone());
                }
                event => {
                    let key = self.node(event, depth)?.to_text()?;
                    let value = self.next_node(depth)?;
                    fields.insert(key, value);
                }
            }
        }
    }
}

/// Decides what a scalar without quotes means.
fn plain_scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Value::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Value::Bool(false)
        }
        // A number that we cannot vouch for harms only those who read it.
        _ if text.starts_with(may_start_number) => Value::deferred(numeric_scalar(text)),
        _ => text.into(),
    }
}

fn may_start_number(character: char) -> bool {
    matches!(character, '0'..='9' | '+' | '-' | '.')
}

/// Reads a scalar that starts like a number. It may yet be a date, or a string such as `1.2.3`.
fn numeric_scalar(text: &str) -> Outcome {
    if DECIMAL.is_match(text) {
        return Ok(Number::parse(text)?.into());
    }
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix)
            && !digits.is_empty()
            && digits.chars().all(|digit| digit.is_digit(radix))
        {
            return integer_in_radix(digits, radix);
        }
    }
    if STARTS_WITH_DATE.is_match(text) {
        return timestamp(text);
    }
    let unsigned = text.trim_start_matches(['+', '-']).to_lowercase();
    if unsigned == ".inf" || unsigned == ".nan" {
        return unsupported("a YAML number that is not finite");
    }
    Ok(text.into())
}

fn integer_in_radix(digits: &str, radix: u32) -> Outcome {
    match i64::from_str_radix(digits, radix) {
        Ok(integer) => Ok(Number::from(integer).into()),
        Err(_) => unsupported("so large a YAML number"),
    }
}

/// Terraform turns a date into a full timestamp, at midnight in UTC.
fn timestamp(text: &str) -> Outcome {
    let is_date_alone = text.len() == "YYYY-MM-DD".len();
    let normalized = if is_date_alone {
        time::normalize(&format!("{text}T00:00:00Z"))
    } else {
        time::normalize(text)
    };
    match normalized {
        Ok(timestamp) => Ok(timestamp.into()),
        Err(_) => unsupported("this YAML timestamp"),
    }
}
