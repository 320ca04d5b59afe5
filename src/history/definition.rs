//! The text that is a unit's own, apart from the files that it shares with other units.

use super::wording::text_of;
use crate::files::{Entry, Files};
use crate::terragrunt::{Environments, Site, Unit, is_engine_file, is_generated};
use std::sync::Arc;

/// What was written for one unit, wherever its folder is.
#[derive(PartialEq, Eq, Hash)]
pub struct Definition {
    /// The unit's Terragrunt file, then the engine's files beside it, then a stack's `values`.
    pub texts: Vec<String>,
}

impl Definition {
    /// Reads a unit's own files. Those that cannot be read are left out.
    pub fn read(files: &dyn Files, unit: &Unit, environments: &Environments) -> Self {
        let unit_file = Site::of_unit(unit.source_folder.clone()).file(files, environments);
        let bytes = unit_file.and_then(|path| files.read(&path).ok());
        Self::with_unit_file(files, unit, bytes)
    }

    /// Does what [`Self::read`] does, for a caller that has the bytes of the Terragrunt file.
    pub fn with_unit_file(files: &dyn Files, unit: &Unit, unit_file: Option<Arc<[u8]>>) -> Self {
        let folder = &unit.source_folder;
        let engine_files = files
            .list(folder)
            .into_iter()
            .filter(|(name, entry)| *entry == Entry::File && is_engine_file(name))
            .filter_map(|(name, _)| files.read(&folder.join(name)).ok());

        let mut texts = Vec::new();
        for bytes in unit_file.into_iter().chain(engine_files) {
            // Generated files depend on where the unit is, and on whether Terragrunt has run.
            if !is_generated(&bytes) {
                texts.push(text_of(&bytes));
            }
        }
        if let Some(values) = &unit.stack_values {
            texts.push(values.clone());
        }
        Self { texts }
    }
}
