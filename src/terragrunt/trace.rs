//! What an address was computed from, so that history can skip each commit that cannot change it.
//!
//! An evaluation records a [`Key`] for each thing that it reads, and these are its trace. History
//! works out the keys of what a commit changed, and evaluates only the sites whose traces hold one.
//!
//! A key is a hash of a path and of one aspect of it, so a collision only costs a needless
//! evaluation. An aspect is one of the constants here or the name of an item in an HCL file. The
//! constants start with a slash, which no such name can.

use crate::hcl::syntax::{Block, Body, Document};
use crate::hcl::{Decoder, Source};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::path::Path;

/// Stands for one aspect of one path.
pub type Key = u64;

/// Whether the path is there. For an HCL file, also whether it parses.
pub const PRESENCE: &str = "/presence";
/// Every byte of a file.
pub const BYTES: &str = "/bytes";
/// The names in a folder, or those of the attributes at one [`Level`] of a file.
pub const LISTING: &str = "/listing";
/// The names at any depth below a folder.
pub const SUBTREE: &str = "/subtree";

/// The argument of a `generate` block that is traced apart from the rest.
pub const GENERATED_CONTENTS: &str = "contents";

/// Where in an HCL file an item stands. An item is an attribute, or all the blocks of one kind.
///
/// `locals` and `terraform` blocks hold much that has no bearing on an address, so their contents
/// are traced item by item. Any other block is traced whole, but for the `contents` of a `generate`
/// block. Most of those are providers' settings, which change often.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Level {
    Top,
    Locals,
    Terraform,
    /// Its items are the `contents` of the `generate` blocks, each named by its block's label.
    GeneratedContents,
}

impl Level {
    /// Returns the kind of the top-level blocks that hold this level's items.
    pub fn block_kind(self) -> Option<&'static str> {
        match self {
            Self::Top => None,
            Self::Locals => Some("locals"),
            Self::Terraform => Some("terraform"),
            Self::GeneratedContents => Some("generate"),
        }
    }

    /// Returns the level inside a block that stands at this one, unless the block is traced whole.
    fn inside(self, block_kind: &str) -> Option<Self> {
        match (self, block_kind) {
            (Self::Top, "locals") => Some(Self::Locals),
            (Self::Top, "terraform") => Some(Self::Terraform),
            _ => None,
        }
    }
}

/// A path that has been hashed once, for a file that needs many keys.
#[derive(Clone, Copy)]
pub struct HashedPath(u64);

impl HashedPath {
    /// Hashes a path as it is spelled, so the path must be absolute and clean.
    pub fn new(path: &Path) -> Self {
        Self(FxBuildHasher.hash_one(path.as_os_str()))
    }

    /// Returns the key of one item in the file.
    pub fn item(self, level: Level, name: &str) -> Key {
        let block_kind = level.block_kind().unwrap_or_default();
        FxBuildHasher.hash_one((self.0, block_kind, name))
    }

    /// Returns the key of one top-level entry of a YAML or JSON file. With no name, it is the key
    /// that every reader of any entry has.
    pub fn entry(self, decoder: Decoder, name: Option<&str>) -> Key {
        FxBuildHasher.hash_one((self.0, decoder, name))
    }
}

/// Returns the key of one aspect of a path, such as its [`PRESENCE`].
pub fn key(path: &Path, aspect: &str) -> Key {
    HashedPath::new(path).item(Level::Top, aspect)
}

/// Returns the keys of the items whose text differs between two versions of a file. A key may be
/// returned twice.
pub fn changed_items(path: &Path, before: &Document, after: &Document) -> Vec<Key> {
    let path = HashedPath::new(path);
    let before = ItemTexts::of(before).0;
    let after = ItemTexts::of(after).0;
    let all_items = before.keys().chain(after.keys());
    all_items
        .filter(|item| before.get(*item) != after.get(*item))
        .map(|item| path.item(item.level, item.name))
        .collect()
}

/// Returns the keys of the top-level entries that differ between two versions of a YAML or JSON
/// file, or `None` unless both are objects.
pub fn changed_entries(
    path: &Path,
    decoder: Decoder,
    before: &[u8],
    after: &[u8],
) -> Option<Vec<Key>> {
    let (before, after) = (decoder.object_in(before)?, decoder.object_in(after)?);
    let (before, after) = (before.fields().ok()?, after.fields().ok()?);
    let path = HashedPath::new(path);
    let names = before.keys().chain(after.keys());
    let changed = names.filter(|name| before.get(*name) != after.get(*name));
    Some(
        changed
            .map(|name| path.entry(decoder, Some(name)))
            .collect(),
    )
}

#[derive(PartialEq, Eq, Hash)]
struct Item<'a> {
    level: Level,
    name: &'a str,
}

/// The pieces of source text that make up each item of a file.
#[derive(Default)]
struct ItemTexts<'a>(FxHashMap<Item<'a>, Vec<&'a str>>);

impl<'a> ItemTexts<'a> {
    fn of(document: &'a Document) -> Self {
        let mut texts = Self::default();
        texts.add_body(document, Level::Top, &document.body);
        texts
    }

    fn add_body(&mut self, document: &'a Document, level: Level, body: &'a Body) {
        let source = &document.source;
        for attribute in &body.attributes {
            self.add(level, &attribute.name, source.slice(&attribute.value.span));
            self.add(level, LISTING, &attribute.name);
        }
        for block in &body.blocks {
            if let Some(inner_level) = level.inside(&block.kind) {
                self.add_body(document, inner_level, &block.body);
            } else {
                // In JSON, a block's label lies outside its span.
                self.add(level, &block.kind, block.label());
                self.add_block(source, level, block);
            }
        }
    }

    fn add_block(&mut self, source: &'a Source, level: Level, block: &'a Block) {
        let is_generate = level == Level::Top && block.kind == "generate";
        if !is_generate || !block.body.blocks.is_empty() {
            return self.add(level, &block.kind, source.slice(&block.span));
        }
        for attribute in &block.body.attributes {
            let text = source.slice(&attribute.value.span);
            self.add(level, &block.kind, &attribute.name);
            if attribute.name == GENERATED_CONTENTS {
                self.add(Level::GeneratedContents, block.label(), text);
            } else {
                self.add(level, &block.kind, text);
            }
        }
    }

    fn add(&mut self, level: Level, name: &'a str, text: &'a str) {
        self.0.entry(Item { level, name }).or_default().push(text);
    }
}
