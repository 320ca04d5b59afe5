//! Reads and parses each shared file once, however many units include it.

use super::parsing::read_document;
use crate::files::Files;
use crate::hcl::file::unreadable;
use crate::hcl::syntax::Document;
use crate::hcl::{Gap, Problem};
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

/// The bytes of larger files are read again each time, so that memory stays bounded.
const MOST_CACHED_BYTES: usize = 1 << 20;

/// The files of one version of a tree, shared between threads. Failures are cached too.
///
/// A file is known by its [origin](Files::origin), so the overlays of stacks may share one cache.
#[derive(Default)]
pub struct FileCache {
    bytes: Cache<Arc<[u8]>>,
    documents: Cache<Arc<Document>>,
}

impl FileCache {
    /// Returns a file's bytes. It fails if the file is missing, too large or unreadable.
    pub fn bytes(&self, files: &dyn Files, path: &Path) -> Result<Arc<[u8]>, Gap> {
        let origin = files.origin(path);
        if let Some(cached) = self.bytes.get(&origin) {
            return cached;
        }
        let read = files.read(path).map_err(|error| unreadable(path, &error));
        match read {
            Ok(bytes) if bytes.len() > MOST_CACHED_BYTES => Ok(bytes),
            _ => self.bytes.keep(&origin, read),
        }
    }

    /// Returns a file's syntax tree. It fails if the file cannot be read, or does not parse.
    pub fn document(&self, files: &dyn Files, path: &Path) -> Result<Arc<Document>, Gap> {
        let origin = files.origin(path);
        if let Some(cached) = self.documents.get(&origin) {
            return cached;
        }
        self.documents.keep(&origin, read_document(files, path))
    }
}

/// Results by path. A failure is kept as a [`Problem`], because a [`Gap`] cannot cross threads.
///
/// No lock is held while a file is read, so two threads may read the same one. That does no harm.
struct Cache<T>(RwLock<FxHashMap<OsString, Result<T, Problem>>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T: Clone> Cache<T> {
    fn get(&self, path: &Path) -> Option<Result<T, Gap>> {
        let entries = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let entry = entries.get(path.as_os_str())?;
        Some(entry.clone().map_err(Gap::from))
    }

    /// Stores a result, and returns it as [`Self::get`] will.
    fn keep(&self, path: &Path, result: Result<T, Gap>) -> Result<T, Gap> {
        let entry = result.map_err(|gap| gap.problem().clone());
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        entries.insert(path.into(), entry.clone());
        entry.map_err(Gap::from)
    }
}
