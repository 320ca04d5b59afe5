//! A folder that stands for the buckets: `DIR/<bucket>/<object>`. It can only be read.
//!
//! Where two clouds have a bucket of one name, `DIR/<scheme>/<bucket>` tells them apart.

use super::contract::{Consumer, Store};
use super::error::{StoreError, StoreErrorKind, StoreResult};
use super::lock::{Lock, LockId, LockLabel};
use super::object::{Listed, ListedLock, Object};
use crate::backend::{Address, Layout};
use crate::base::Result;
use crate::base::paths::relative_name;
use miette::{IntoDiagnostic, WrapErr};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use walkdir::WalkDir;

/// Nothing writes to a mirror during a run, so each object has only this version.
const ONLY_VERSION: &str = "mirrored";

/// The store behind `--mirror`.
pub struct Mirror {
    folder: PathBuf,
}

impl Mirror {
    /// Fails if the folder cannot be listed.
    pub fn open(folder: &Path) -> Result<Self> {
        fs::read_dir(folder)
            .into_diagnostic()
            .wrap_err_with(|| format!("cannot open the mirror {}", folder.display()))?;
        Ok(Self {
            folder: folder.into(),
        })
    }

    /// Returns an object's file. Names come from the tree, so none may lead out of the mirror.
    fn path(&self, address: &Address) -> StoreResult<PathBuf> {
        let relative = Path::new(&address.bucket.name).join(&address.object);
        let mut parts = relative.components();
        if !parts.all(|part| matches!(part, Component::Normal(_))) {
            let detail = "a mirror cannot hold this name";
            return Err(StoreError::new(StoreErrorKind::NotFound, detail));
        }
        // No bucket's name is as short as a scheme's.
        let of_scheme = self.folder.join(address.bucket.scheme.name());
        if of_scheme.join(&address.bucket.name).is_dir() {
            return Ok(of_scheme.join(relative));
        }
        Ok(self.folder.join(relative))
    }

    fn metadata(&self, address: &Address) -> StoreResult<fs::Metadata> {
        let path = self.path(address)?;
        fs::metadata(&path).map_err(|error| store_error(&error, &path))
    }

    /// Returns a bucket's folder, or fails if there is none.
    fn bucket_folder(&self, prefix: &Address) -> StoreResult<PathBuf> {
        let folder = self.path(&prefix.bucket.object(""))?;
        fs::read_dir(&folder).map_err(|error| store_error(&error, &folder))?;
        Ok(folder)
    }
}

impl Store for Mirror {
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Listed)) -> StoreResult<()> {
        let top = self
            .bucket_folder(prefix)
            .map_err(|error| match error.kind {
                StoreErrorKind::NotFound => error
                    .with_hint("--mirror takes the folder that holds one folder for each bucket."),
                _ => error,
            })?;
        for entry in WalkDir::new(&top).follow_links(true).sort_by_file_name() {
            let entry = entry.map_err(StoreError::other)?;
            let name = relative_name(&top, entry.path());
            if !entry.file_type().is_file() || !name.starts_with(&prefix.object) {
                continue;
            }
            let size = entry.metadata().map_err(StoreError::other)?.len();
            let object = Object::plain(prefix.bucket.object(name), ONLY_VERSION, size);
            visit(Listed::of(object));
        }
        Ok(())
    }

    fn stat(&self, address: &Address) -> StoreResult<Option<Object>> {
        let metadata = match self.metadata(address) {
            Ok(metadata) if metadata.is_file() => metadata,
            Err(error) if error.kind != StoreErrorKind::NotFound => return Err(error),
            _ => return Ok(None),
        };
        let size = metadata.len();
        Ok(Some(Object::plain(address.clone(), ONLY_VERSION, size)))
    }

    fn read(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<Object> {
        let path = self.path(&object.address)?;
        let read = File::open(&path).and_then(|mut file| consume(&mut file));
        read.map_err(|error| store_error(&error, &path))?;
        Ok(object.clone())
    }

    /// A mirror has no versions, so the ID is always the one in the label.
    fn read_lock(&self, listed: &ListedLock) -> Lock {
        let layout = Layout::usual_for(listed.state.bucket.scheme);
        let path = layout
            .lock_file(&listed.state)
            .and_then(|lock| self.path(&lock).ok());
        let label = match path.map(File::open) {
            Some(Ok(mut file)) => LockLabel::read(&mut file),
            _ => LockLabel::default(),
        };
        Lock {
            id: LockId(label.id.clone()),
            label,
        }
    }
}

fn store_error(error: &io::Error, path: &Path) -> StoreError {
    let kind = match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => StoreErrorKind::NotFound,
        _ => StoreErrorKind::Other,
    };
    StoreError::new(kind, format!("{}: {error}", path.display()))
}
