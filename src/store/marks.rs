//! Tells our own write from someone else's, when the reply to it was lost.

use super::error::{StoreErrorKind, StoreResult};
use super::object::Object;

/// Runs a conditional write, and hands it a new value for the write mark.
///
/// A write whose reply was lost is tried again, and then fails against itself. The mark on the
/// object that `stat` finds tells that from a real conflict.
pub fn marked_write<T: AsRef<Object>>(
    write: impl FnOnce(&str) -> StoreResult<T>,
    stat: impl FnOnce() -> StoreResult<Option<T>>,
) -> StoreResult<T> {
    let mark = uuid::Uuid::new_v4().to_string();
    let error = match write(&mark) {
        Ok(written) => return Ok(written),
        Err(error) => error,
    };
    let may_have_landed = matches!(
        error.kind,
        StoreErrorKind::Changed | StoreErrorKind::Unavailable | StoreErrorKind::NotFound
    );
    if !may_have_landed {
        return Err(error);
    }
    match stat() {
        Ok(Some(there)) if there.as_ref().write_mark.as_ref() == Some(&mark) => Ok(there),
        // It would be wrong to blame someone else for what may be our own write.
        Err(unsure) if error.kind == StoreErrorKind::Changed => Err(unsure),
        _ => Err(error),
    }
}
