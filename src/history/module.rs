//! The module that a unit runs, and whether two units run the same one.

use super::sources::{canonical, locate, module_name};
use super::wording::{Leaf, Speller, unspaced, written_in};
use crate::base::paths::relative_name;
use crate::files::{Entry, Files};
use crate::hcl::syntax::{Block, Document, Node};
use crate::terragrunt::{is_engine_file, is_generated, parse_file};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::{BuildHasher, Hash};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The labels that modules give to any resource, so that they do not tell one from another.
const GENERIC_LABELS: [&str; 5] = ["this", "main", "default", "example", "self"];
/// The arguments with which a resource is named in its cloud.
const NAMING_ARGUMENTS: [&str; 5] = ["name", "filename", "bucket", "identifier", "account_id"];

/// Stands for something that a unit has. Units that have the same thing have the same mark.
pub type Mark = u64;

/// Returns the mark of a value.
pub fn mark(value: impl Hash) -> Mark {
    FxBuildHasher.hash_one(value)
}

/// A `resource` or `module` block.
pub struct Resource {
    /// Stands for its type and its text, and so outlasts a new label.
    pub by_text: Mark,
    /// Stands for its address and the name that it is given, and so outlasts an edit. Where both
    /// could be any resource's, it is the same as `by_text`.
    pub by_name: Mark,
}

/// A `module` block.
pub struct Call {
    /// The [`Module::identity`] of the module that it calls.
    pub module: Mark,
    /// The whole block as it is written.
    pub text: String,
}

/// What the engine's files in one folder declare.
#[derive(Default)]
pub struct Contents {
    pub resources: Vec<Resource>,
    pub calls: Vec<Call>,
    /// The arguments of its resources and calls, its locals and the defaults of its variables.
    pub leaves: Vec<Leaf>,
    /// The IDs that its `import` blocks name.
    pub imports: Vec<String>,
    /// The addresses of `resources`, or of its other blocks if it has none of those.
    addresses: FxHashSet<Mark>,
    /// The types of its `resource` blocks.
    types: FxHashSet<String>,
}

impl Contents {
    /// Reads the files that are written by hand. One that does not parse is left out.
    pub fn read(files: &dyn Files, root: &Path, folder: &Path) -> Self {
        let mut contents = Self::default();
        let mut other_addresses = FxHashSet::default();
        for document in engine_documents(files, folder) {
            for block in &document.body.blocks {
                let address = format!("{}.{}", block.kind, block.labels.join("."));
                match block.kind.as_str() {
                    "resource" | "module" => {
                        contents.addresses.insert(mark(&address));
                        if block.kind == "resource" {
                            contents.types.extend(block.labels.first().cloned());
                        }
                        contents.resources.push(resource_of(&document, block));
                        contents
                            .calls
                            .extend(call_of(files, root, folder, &document, block));
                    }
                    "import" => {
                        other_addresses.insert(mark(&address));
                        contents.imports.extend(imported_ids(&document, block));
                    }
                    "terraform" | "provider" => continue,
                    _ => {
                        other_addresses.insert(mark(&address));
                    }
                }
                contents
                    .leaves
                    .extend(leaves_of(&address, &document, block));
            }
        }
        if contents.addresses.is_empty() {
            contents.addresses = other_addresses;
        }
        contents
    }

    /// Whether the folder declares nothing but backends and providers, if even those.
    pub fn is_empty(&self) -> bool {
        self.addresses.is_empty()
    }

    /// Whether it makes resources of a type. That is `None` if it cannot be read, or if a module
    /// that it calls might make them.
    pub fn makes(&self, kind: &str) -> Option<bool> {
        if self.types.contains(kind) {
            return Some(true);
        }
        let is_all_in_sight = !self.is_empty() && self.calls.is_empty();
        is_all_in_sight.then_some(false)
    }

    /// Whether two folders have blocks with the same addresses, and no others.
    pub fn has_same_blocks(&self, other: &Self) -> bool {
        self.addresses == other.addresses
    }

    /// Whether at least half of the two folders' blocks are in both.
    fn is_mostly(&self, other: &Self) -> bool {
        let in_both = self.addresses.intersection(&other.addresses).count();
        4 * in_both >= self.addresses.len() + other.addresses.len()
    }
}

/// Where a unit's module is.
#[derive(PartialEq, Eq)]
pub enum Place {
    /// The unit names no source, and has none of the engine's files either.
    Nowhere,
    /// The engine's files are in the unit's own folder.
    OwnFolder(PathBuf),
    /// The source is this folder of the tree.
    Local(PathBuf),
    /// The source is remote or is not there. This is its [`canonical`] form.
    Elsewhere(String),
}

/// How the modules of two units are related.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kinship {
    /// They are one module, though it may have been moved, renamed or upgraded.
    Same,
    /// Neither unit has a module.
    Absent,
    /// They have different names, and one cannot be read.
    Unknown,
    /// Both can be read, and they are two modules.
    Different,
}

/// A unit's module.
pub struct Module {
    pub place: Place,
    /// The words of its name. A unit's own folder has none.
    pub name: Vec<String>,
    /// It is empty for a module that cannot be read.
    pub contents: Arc<Contents>,
}

impl Module {
    /// Returns its folder, if it is in the tree.
    pub fn folder(&self) -> Option<&Path> {
        match &self.place {
            Place::OwnFolder(folder) | Place::Local(folder) => Some(folder),
            Place::Nowhere | Place::Elsewhere(_) => None,
        }
    }

    /// Whether the engine's files are in the unit's own folder.
    pub fn is_own(&self) -> bool {
        matches!(self.place, Place::OwnFolder(_))
    }

    /// Stands for the module's folder or address.
    pub fn identity(&self) -> Option<Mark> {
        match &self.place {
            Place::Nowhere => None,
            Place::OwnFolder(folder) | Place::Local(folder) => Some(mark(folder)),
            Place::Elsewhere(address) => Some(mark(address)),
        }
    }

    /// Stands for the module, and for every copy of it in another place.
    pub fn family(&self) -> Mark {
        if self.name.is_empty() {
            let addresses = self.contents.addresses.iter();
            addresses.fold(0, |family, address| family ^ address)
        } else {
            mark(&self.name)
        }
    }

    /// Compares this module with that of a later unit, which was read from `later_files`.
    pub fn kinship(&self, later: &Self, later_files: &dyn Files) -> Kinship {
        if self.identity().is_none() && later.identity().is_none() {
            return Kinship::Absent;
        }
        let is_same_source =
            self.identity() == later.identity() && !(self.is_own() && later.is_own());
        if is_same_source {
            return Kinship::Same;
        }
        let has_same_name = !self.name.is_empty() && self.name == later.name;
        if self.contents.is_empty() || later.contents.is_empty() {
            return if has_same_name {
                Kinship::Same
            } else {
                Kinship::Unknown
            };
        }

        // Two shared modules that stand side by side are two modules, however alike they are.
        let is_gone = || {
            self.folder()
                .is_some_and(|it| engine_files(later_files, it).is_empty())
        };
        let may_be_one = has_same_name || self.is_own() || later.is_own() || is_gone();
        if may_be_one && self.contents.is_mostly(&later.contents) {
            Kinship::Same
        } else {
            Kinship::Different
        }
    }
}

/// Returns the place and the name of the module that a source names, as seen from `folder`.
pub fn find_source(
    files: &dyn Files,
    root: &Path,
    folder: &Path,
    source: &str,
) -> (Place, Vec<String>) {
    match locate(files, root, folder, source) {
        Some(found) if found == folder => (Place::OwnFolder(found), Vec::new()),
        Some(found) => {
            let name = module_name(&relative_name(root, &found));
            (Place::Local(found), name)
        }
        None => (Place::Elsewhere(canonical(source)), module_name(source)),
    }
}

fn engine_files(files: &dyn Files, folder: &Path) -> Vec<PathBuf> {
    let entries = files.list(folder).into_iter();
    entries
        .filter(|(name, entry)| *entry == Entry::File && is_engine_file(name))
        .map(|(name, _)| folder.join(name))
        .collect()
}

fn engine_documents(files: &dyn Files, folder: &Path) -> Vec<Arc<Document>> {
    let read = |path: &PathBuf| {
        let bytes = files.read(path).ok().filter(|bytes| !is_generated(bytes))?;
        parse_file(path, &bytes).ok()
    };
    engine_files(files, folder)
        .iter()
        .filter_map(read)
        .collect()
}

fn leaves_of(address: &str, document: &Document, block: &Block) -> Vec<Leaf> {
    let speller = Speller::default();
    match (block.kind.as_str(), block.body.attribute("default")) {
        ("variable", Some(default)) => speller.leaves(address, written_in(document, default)),
        ("resource" | "module" | "locals", _) => {
            speller.leaves_of_body(address, document, &block.body)
        }
        _ => Vec::new(),
    }
}

/// Returns an `import` block's ID, and the values of its `for_each`, from which IDs may be made.
fn imported_ids(document: &Document, block: &Block) -> Vec<String> {
    let speller = Speller::default();
    let values = ["id", "for_each"]
        .into_iter()
        .filter_map(|it| block.body.attribute(it));
    let leaves = values.flat_map(|value| speller.leaves("", written_in(document, value)));
    leaves.map(|leaf| leaf.text).collect()
}

fn resource_of(document: &Document, block: &Block) -> Resource {
    let text = document.source.slice(&block.span);
    let body = text.split_once('{').map_or(text, |(_header, body)| body);
    let (label, kind) = match block.labels.split_last() {
        Some((label, kind)) => (label.as_str(), kind),
        None => ("", &[][..]),
    };
    let given_name =
        NAMING_ARGUMENTS
            .iter()
            .find_map(|argument| match &block.body.attribute(argument)?.node {
                Node::String(name) => Some(name),
                _ => None,
            });

    let by_text = mark((kind, unspaced(body)));
    let by_name = match given_name {
        Some(name) => mark((kind, "name", name)),
        None if GENERIC_LABELS.contains(&label) => by_text,
        None => mark((kind, "label", label)),
    };
    Resource { by_text, by_name }
}

fn call_of(
    files: &dyn Files,
    root: &Path,
    folder: &Path,
    document: &Document,
    block: &Block,
) -> Option<Call> {
    if block.kind != "module" {
        return None;
    }
    let Node::String(source) = &block.body.attribute("source")?.node else {
        return None;
    };
    let module = match locate(files, root, folder, source) {
        Some(found) => mark(found.as_path()),
        None => mark(canonical(source)),
    };
    let text = document.source.slice(&block.span).into();
    Some(Call { module, text })
}
