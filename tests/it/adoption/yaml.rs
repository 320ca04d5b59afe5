//! Reads the project's YAML files as JSON values, in which every scalar is a string.

use crate::support::read_project_file;
use saphyr_parser::{Event, Parser};
use serde_json::{Map, Value};
use std::iter::from_fn;

/// Reads a file by its path from the project's root.
pub fn read_yaml(path: &str) -> Value {
    let text = read_project_file(path);
    let mut events = Parser::new_from_str(&text).map(|event| event.unwrap().0);
    events.find(|event| matches!(event, Event::DocumentStart(..)));
    node(&mut events).unwrap()
}

/// Returns a scalar's text, and panics on any other value.
#[track_caller]
pub fn text(scalar: &Value) -> &str {
    scalar.as_str().unwrap()
}

/// Returns the entries of a mapping of scalars. One that is not there has none.
pub fn entries(mapping: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let entries = mapping.as_object().into_iter().flatten();
    entries.map(|(name, value)| (name.as_str(), value))
}

/// Returns the next node, or `None` at the end of a sequence or a mapping.
fn node<'a>(events: &mut impl Iterator<Item = Event<'a>>) -> Option<Value> {
    match events.next()? {
        Event::Scalar(scalar, ..) => Some(scalar.as_ref().into()),
        Event::SequenceStart(..) => Some(from_fn(|| node(events)).collect()),
        Event::MappingStart(..) => {
            let entry = || Some((text(&node(events)?).to_string(), node(events)?));
            Some(Map::from_iter(from_fn(entry)).into())
        }
        Event::SequenceEnd | Event::MappingEnd => None,
        other => panic!("{other:?} is not expected in our files"),
    }
}
