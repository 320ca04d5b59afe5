//! The JSON output. Its fields are a public contract, which docs/schema.json describes.

mod changes;
mod findings;
mod tree;

pub use changes::{applied, backups, change};
pub use findings::{inspection, scan};
pub use tree::{graph, units};

use super::model::{BlockPlace, UnresolvedEntry};
use serde::Serialize;
use std::collections::BTreeMap;

const SCHEMA: u32 = 1;

/// Prints one document, with the schema's version as its first field.
fn document(body: impl Serialize) -> String {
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
fn list_document(name: &str, items: impl Iterator<Item = impl Serialize>) -> String {
    document(BTreeMap::from([(name, items.collect::<Vec<_>>())]))
}

#[derive(Serialize)]
struct Unresolved<'a> {
    unit: &'a str,
    reason: &'a str,
    file: &'a str,
    line: usize,
    pattern: Option<&'a str>,
}

fn unresolved(entry: &UnresolvedEntry) -> Unresolved<'_> {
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
struct Place<'a> {
    file: &'a str,
    line: usize,
}

fn place(block: &BlockPlace) -> Place<'_> {
    Place {
        file: &block.file,
        line: block.line,
    }
}
