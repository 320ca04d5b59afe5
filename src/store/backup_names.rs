//! How the names of backups, and of the records beside them, end.

use crate::backend::Address;

pub const SUFFIX: &str = ".backup";
pub const KEPT_SUFFIX: &str = ".kept";
pub const UNDO_SUFFIX: &str = ".undo.json";
const SUFFIXES: [&str; 3] = [SUFFIX, KEPT_SUFFIX, UNDO_SUFFIX];

/// Whether a name ends as that of a backup does, or as that of a record beside one.
pub fn is_named_like_backup(address: &Address) -> bool {
    SUFFIXES.iter().any(|it| address.object.ends_with(it))
}

/// Returns the state that a backup or a record is of, if that lies in the same bucket.
pub fn state_in_same_bucket(backup: &Address) -> Option<Address> {
    let bucket = &backup.bucket;
    let own_folder = format!("/{}/{}/", bucket.scheme.name(), bucket.name);
    let (_, name) = backup.object.split_once(&own_folder)?;
    let state = SUFFIXES
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))?;
    Some(bucket.object(state))
}
