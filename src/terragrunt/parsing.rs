//! Parses Terragrunt's and the engines' files, in HCL's own syntax or in JSON.

use super::recent_documents::recall_or;
use crate::files::Files;
use crate::hcl::file::{source_of, unreadable};
use crate::hcl::syntax::Document;
use crate::hcl::{self, Gap, Problem, Source, limits};
use std::path::Path;
use std::sync::Arc;

/// Reads a file afresh and parses it, which suits one that only a single unit needs.
pub fn read_document(files: &dyn Files, path: &Path) -> Result<Arc<Document>, Gap> {
    let bytes = files.read(path).map_err(|error| unreadable(path, &error))?;
    parse_file(&files.origin(path), &bytes)
}

/// Parses a file in the syntax that its name calls for. It fails on a syntax error. As in
/// Terragrunt, bytes that are not UTF-8 are one, except in a comment or in JSON.
pub fn parse_file(path: &Path, bytes: &[u8]) -> Result<Arc<Document>, Gap> {
    recall_or(path, bytes, || {
        let source = source_of(path, bytes)?;
        let document = limits::contained(|| Ok(parse_source(source)?))?;
        limits::check_items(&document.body)?;
        Ok(Arc::new(document))
    })
}

fn parse_source(source: Arc<Source>) -> Result<Document, Problem> {
    if !is_json(&source.path) {
        hcl::parse(source)
    } else if is_tfvars(&source.path) {
        // A variable may well be named `provider` or `module`, and is no block for that.
        hcl::parse_json(source, |_, _, _| None)
    } else {
        hcl::parse_json(source, json_label_count)
    }
}

/// Whether a file's name says that it holds JSON.
pub fn is_json(path: &Path) -> bool {
    path.extension() == Some("json".as_ref())
}

fn is_tfvars(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().contains(".tfvars")
}

/// Returns how many labels a JSON property has if it is a block, or `None` if it is an attribute.
///
/// JSON spells both alike, so only the schema can tell. `parent` is the kind of the enclosing
/// block, and is empty at the top of the file. `keys` are those of the property's value.
fn json_label_count(parent: &str, name: &str, keys: &[&str]) -> Option<usize> {
    match (parent, name) {
        // An include's label is optional, and one without it has its arguments at once.
        ("", "include") if keys.contains(&"path") => Some(0),
        ("", "include") => Some(1),
        ("", "locals" | "terraform" | "dependencies" | "exclude") => Some(0),
        ("", "import" | "moved" | "removed") => Some(0),
        ("", "dependency" | "feature" | "generate" | "module" | "provider" | "variable") => Some(1),
        ("", "resource" | "data" | "ephemeral") => Some(2),
        ("terraform", "cloud") => Some(0),
        ("terraform", "backend" | "extra_arguments" | "before_hook" | "after_hook") => Some(1),
        ("resource" | "removed", "lifecycle") => Some(0),
        ("resource" | "removed", "provisioner") => Some(1),
        ("lifecycle", "action_trigger") => Some(0),
        _ => None,
    }
}
