//! The text that is a unit's own, apart from the files that it shares with other units.

use crate::files::{Entry, Files};
use crate::terragrunt::{Environments, Site, Unit, is_engine_file, is_generated};

/// What was written for one unit, wherever its folder is.
#[derive(PartialEq, Eq, Hash)]
pub struct Definition {
    /// The unit's Terragrunt file, then the engine's files beside it, then a stack's `values`.
    pub texts: Vec<String>,
}

impl Definition {
    /// Reads a unit's own files. Those that cannot be read are left out.
    pub fn read(files: &dyn Files, unit: &Unit, environments: &Environments) -> Self {
        let folder = &unit.source_folder;
        let site = Site::of_unit(folder.clone());
        let unit_file = site.file(files, environments);
        let engine_files = files
            .list(folder)
            .into_iter()
            .filter(|(name, entry)| *entry == Entry::File && is_engine_file(name))
            .map(|(name, _)| folder.join(name));

        let mut texts = Vec::new();
        for path in unit_file.into_iter().chain(engine_files) {
            // Generated files depend on where the unit is, and on whether Terragrunt has run.
            if let Ok(bytes) = files.read(&path)
                && !is_generated(&bytes)
            {
                // A checkout may change the line endings of what was committed.
                texts.push(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"));
            }
        }
        if let Some(values) = &unit.stack_values {
            texts.push(values.clone());
        }
        Self { texts }
    }
}
