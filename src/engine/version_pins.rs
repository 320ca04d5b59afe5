//! Lets a version manager choose the same engine in a private folder as it would for the unit.
//!
//! With asdf, tfenv or tenv, the engine on PATH is a script that looks for a file in the working
//! folder and above it. Outside the repository it would fail, or take another version.

use crate::base::Result;
use miette::{IntoDiagnostic, WrapErr};
use std::fs;
use std::path::Path;

const PIN_FILES: [&str; 3] = [".tool-versions", ".opentofu-version", ".terraform-version"];

/// Copies the nearest file of each such name at or above a unit's folder, which need not exist.
pub fn copy_version_pins(unit_folder: &Path, private_folder: &Path) -> Result<()> {
    for name in PIN_FILES {
        let mut candidates = unit_folder.ancestors().map(|folder| folder.join(name));
        if let Some(pin) = candidates.find(|file| file.is_file()) {
            fs::copy(&pin, private_folder.join(name))
                .into_diagnostic()
                .wrap_err_with(|| format!("cannot copy {}", pin.display()))?;
        }
    }
    Ok(())
}
