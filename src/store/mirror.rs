//! A folder that stands for the buckets: `DIR/<bucket>/<object>`.

use super::keys::CustomerKey;
use super::{Answer, Object, Store, StoreError, StoreErrorKind};
use crate::backend::Address;
use crate::base::paths::relative_name;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use walkdir::WalkDir;

pub struct Mirror(pub PathBuf);

fn trouble(error: &io::Error, path: &Path) -> StoreError {
    let trouble = match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => StoreErrorKind::NotFound,
        _ => StoreErrorKind::Other,
    };
    StoreError::new(trouble, format!("{}: {error}", path.display()))
}

fn object(address: Address, size: u64) -> Object {
    Object {
        address,
        generation: 0,
        size,
        written: None,
        key_sha256: None,
        kms_key: None,
        metadata: Default::default(),
    }
}

impl Mirror {
    /// Names come from the tree, so none may lead out of the mirror.
    fn path(&self, address: &Address) -> Answer<PathBuf> {
        let relative = Path::new(&address.bucket.name).join(&address.object);
        if relative
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
        {
            return Ok(self.0.join(relative));
        }
        Err(StoreError::new(
            StoreErrorKind::NotFound,
            "a mirror cannot hold this name",
        ))
    }
}

impl Store for Mirror {
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Object)) -> Answer<()> {
        let top = self.path(&prefix.bucket.object(""))?;
        fs::read_dir(&top).map_err(|error| trouble(&error, &top))?;
        for entry in WalkDir::new(&top).follow_links(true).sort_by_file_name() {
            let failed = |error: walkdir::Error| StoreError::new(StoreErrorKind::Other, error);
            let entry = entry.map_err(failed)?;
            let name = relative_name(&top, entry.path());
            if entry.file_type().is_file() && name.starts_with(&prefix.object) {
                visit(object(
                    prefix.bucket.object(name),
                    entry.metadata().map_err(failed)?.len(),
                ));
            }
        }
        Ok(())
    }

    fn stat(&self, address: &Address) -> Answer<Option<Object>> {
        match self
            .path(address)
            .and_then(|path| fs::metadata(&path).map_err(|error| trouble(&error, &path)))
        {
            Ok(facts) => Ok(facts
                .is_file()
                .then(|| object(address.clone(), facts.len()))),
            Err(error) if error.trouble == StoreErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn read(
        &self,
        object: &Object,
        _: Option<&CustomerKey>,
        consume: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> Answer<()> {
        let path = self.path(&object.address)?;
        File::open(&path)
            .and_then(|mut file| consume(&mut file))
            .map_err(|error| trouble(&error, &path))
    }
}
