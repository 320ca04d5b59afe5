//! The frame of every document, and the parts that several of them have.

use crate::report::model::{BlockPlace, UnresolvedEntry};
use serde::Serialize;
use std::collections::BTreeMap;

const SCHEMA: u32 = 1;

/// Prints one document, with the schema's version as its first field.
pub fn document(body: impl Serialize) -> String {
    #[derive(Serialize)]
    struct Document<T> {
        schema: u32,
        #[serde(flatten)]
        body: T,
    }
    let document = Document {
        schema: SCHEMA,
        body,
    };
    serde_json::to_string_pretty(&document).expect("every key is text") + "\n"
}

/// Prints a document whose only field is a list.
pub fn list_document(name: &str, items: impl Iterator<Item = impl Serialize>) -> String {
    document(BTreeMap::from([(name, items.collect::<Vec<_>>())]))
}

#[derive(Serialize)]
pub struct Unresolved<'a> {
    unit: &'a str,
    reason: &'a str,
    file: &'a str,
    line: usize,
    pattern: Option<&'a str>,
}

pub fn unresolved(entry: &UnresolvedEntry) -> Unresolved<'_> {
    let place = entry.place.as_ref();
    Unresolved {
        unit: &entry.unit,
        reason: &entry.reason,
        file: place.map_or(&entry.unit_file, |place| &place.file),
        line: place.map_or(1, |place| place.line),
        pattern: entry.pattern.as_deref(),
    }
}

#[derive(Serialize)]
pub struct Place<'a> {
    file: &'a str,
    line: usize,
}

pub fn place(block: &BlockPlace) -> Place<'_> {
    Place {
        file: &block.file,
        line: block.line,
    }
}
