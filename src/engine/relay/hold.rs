//! Keeps the stand-in waiting before a plan, until we say whether to make it.
//!
//! It waits for a lock on a file. If we are killed, the system releases that, and no plan is made.

use super::records::{read_record, write_record};
use crate::base::Result;
use miette::{IntoDiagnostic, WrapErr};
use std::fs::File;
use std::path::{Path, PathBuf};

const LOCK_FILE: &str = "hold";
/// If the plan is to be made, we write its further flags here before we release the lock.
const FLAGS_FILE: &str = "flags";

/// Our side of a hold. Dropping it lets the stand-in go without a plan.
pub struct Hold {
    _lock: File,
    flags_file: PathBuf,
}

impl Hold {
    /// Takes the lock in a relay's folder, which is done at most once for each relay.
    pub(super) fn take(relay: &Path) -> Result<Self> {
        let lock = File::create(relay.join(LOCK_FILE));
        let lock = lock.and_then(|file| file.lock().map(|()| file));
        Ok(Self {
            _lock: lock
                .into_diagnostic()
                .wrap_err("cannot hold the plan back")?,
            flags_file: relay.join(FLAGS_FILE),
        })
    }

    /// Has the stand-in make the plan, with these flags after its own.
    pub fn release(self, flags: &[&str]) -> Result<()> {
        write_record(&self.flags_file, &flags)
    }
}

/// Waits for the hold in a relay's folder to end. It returns the flags if the plan is to be made.
pub fn wait_for_release(relay: &Path) -> Option<Vec<String>> {
    File::open(relay.join(LOCK_FILE)).ok()?.lock_shared().ok()?;
    read_record(&relay.join(FLAGS_FILE)).ok()
}
