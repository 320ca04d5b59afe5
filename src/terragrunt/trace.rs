//! What an address was computed from, finely enough that history can skip every commit that cannot have changed it.
//!
//! A key is a hash of a path and of one aspect of it. A collision only costs a needless evaluation.

use crate::hcl::syntax::{Body, Document};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::path::Path;

pub type Key = u64;

/// Whether the path is there. For an HCL file, also whether it parses.
pub const PRESENCE: &str = "/presence";
/// Every byte of a file.
pub const BYTES: &str = "/bytes";
/// The names in a folder.
pub const LISTING: &str = "/listing";
/// The names at any depth below a folder.
pub const SUBTREE: &str = "/subtree";

pub fn key(path: &Path, aspect: &str) -> Key {
    item_key(path_key(path), "", aspect)
}

pub fn path_key(path: &Path) -> Key {
    FxBuildHasher.hash_one(path.as_os_str())
}

/// A top-level attribute or kind of block, or one within `locals` or `terraform`.
pub fn item_key(path: Key, within: &str, name: &str) -> Key {
    FxBuildHasher.hash_one((path, within, name))
}

/// The keys of the items that differ between two versions of a file.
pub fn changed_items(path: &Path, before: &Document, after: &Document) -> Vec<Key> {
    let (before, after) = (items(before), items(after));
    let differing = before
        .keys()
        .chain(after.keys())
        .filter(|item| before.get(*item) != after.get(*item));
    differing
        .map(|(within, name)| item_key(path_key(path), within, name))
        .collect()
}

type Items<'a> = FxHashMap<(&'a str, &'a str), Vec<&'a str>>;

fn items(document: &Document) -> Items<'_> {
    fn add<'a>(document: &'a Document, within: &'a str, body: &'a Body, items: &mut Items<'a>) {
        for attribute in &body.attributes {
            items
                .entry((within, &attribute.name))
                .or_default()
                .push(document.source.slice(&attribute.value.span));
            items
                .entry((within, LISTING))
                .or_default()
                .push(&attribute.name);
        }
        for block in &body.blocks {
            if within.is_empty() && matches!(block.kind.as_str(), "locals" | "terraform") {
                add(document, &block.kind, &block.body, items);
            } else {
                let texts = items.entry((within, &block.kind)).or_default();
                texts.extend([block.label(), document.source.slice(&block.span)]);
            }
        }
    }
    let mut items = Items::default();
    add(document, "", &document.body, &mut items);
    items
}
