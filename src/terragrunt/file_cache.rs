//! Reads and parses each shared file once.

use crate::files::Files;
use crate::hcl::file::{source_of, unreadable};
use crate::hcl::syntax::Document;
use crate::hcl::{self, Gap, Problem};
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

/// Larger files are read again when they are needed again, so that memory stays bounded.
const KEPT_BYTES: usize = 1 << 20;

type Shelf<T> = RwLock<FxHashMap<OsString, Result<T, Problem>>>;

/// For one state of the files. Its keys are [origins](Files::origin), so overlays may share it.
#[derive(Default)]
pub struct FileCache {
    bytes: Shelf<Arc<[u8]>>,
    documents: Shelf<Arc<Document>>,
}

impl FileCache {
    pub fn bytes(&self, files: &dyn Files, path: &Path) -> Result<Arc<[u8]>, Gap> {
        let keep = |bytes: &Arc<[u8]>| bytes.len() <= KEPT_BYTES;
        remembered(&self.bytes, &files.origin(path), keep, || {
            files.read(path).map_err(|error| unreadable(path, &error))
        })
    }

    pub fn document(&self, files: &dyn Files, path: &Path) -> Result<Arc<Document>, Gap> {
        remembered(
            &self.documents,
            &files.origin(path),
            |_| true,
            || read_document(files, path),
        )
    }
}

fn remembered<T: Clone>(
    shelf: &Shelf<T>,
    path: &Path,
    keep: impl Fn(&T) -> bool,
    make: impl FnOnce() -> Result<T, Gap>,
) -> Result<T, Gap> {
    if let Some(known) = shelf
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .get(path.as_os_str())
    {
        return Ok(known.clone()?);
    }
    let made = make().map_err(|gap| gap.problem().clone());
    if made.as_ref().map_or(true, keep) {
        shelf
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(path.into(), made.clone());
    }
    Ok(made?)
}

/// For a file that only one unit needs.
pub fn read_document(files: &dyn Files, path: &Path) -> Result<Arc<Document>, Gap> {
    let bytes = files.read(path).map_err(|error| unreadable(path, &error))?;
    parse_file(&files.origin(path), &bytes)
}

pub fn parse_file(path: &Path, bytes: &[u8]) -> Result<Arc<Document>, Gap> {
    let source = source_of(path, bytes)?;
    let is_json = path
        .extension()
        .is_some_and(|extension| extension == "json");
    let labels = if path
        .file_name()
        .is_some_and(|name| name.to_string_lossy().contains(".tfvars"))
    {
        |_: &str, _: &str, _: &[&str]| None
    } else {
        json_block_labels
    };
    Ok(Arc::new(if is_json {
        hcl::parse_json(source, labels)
    } else {
        hcl::parse(source)
    }?))
}

/// Which properties of Terragrunt's and the engines' JSON files are blocks, and how many labels each has.
fn json_block_labels(parent: &str, name: &str, inner: &[&str]) -> Option<usize> {
    match (parent, name) {
        ("", "include") => Some(usize::from(!inner.contains(&"path"))),
        ("", "locals" | "terraform" | "dependencies")
        | ("resource", "lifecycle")
        | ("terraform", "cloud") => Some(0),
        ("", "dependency" | "feature" | "generate" | "module" | "provider" | "variable") => Some(1),
        ("terraform", "backend" | "extra_arguments") | ("resource", "provisioner") => Some(1),
        ("", "resource" | "data") => Some(2),
        _ => None,
    }
}
