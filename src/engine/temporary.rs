//! The temporary folders in which plans, worktrees and generated roots are kept.

use crate::base::Result;
use miette::{IntoDiagnostic, WrapErr};
use std::io;
use std::path::Path;
use tempfile::TempDir;

/// Makes a folder that only the user may enter, and that is removed when dropped.
///
/// A plan holds secrets, yet the engines write it so that everyone can read it.
pub fn private_folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    builder.prefix("tgorphan-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder
        .tempdir()
        .into_diagnostic()
        .wrap_err("cannot make a temporary folder")
}

/// Makes `target` appear at the path `at` too, with a symbolic link.
#[cfg(unix)]
pub fn link(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

/// Copies a file, and skips a folder. A symbolic link would need special rights on Windows.
#[cfg(not(unix))]
pub fn link(target: &Path, at: &Path) -> io::Result<()> {
    if !target.is_dir() {
        std::fs::copy(target, at)?;
    }
    Ok(())
}
