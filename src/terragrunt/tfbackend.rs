//! Finds the `.tfbackend` files of a plain Terraform root, which `init -backend-config` reads.

use super::environments::Environments;
use super::module::is_engine_file;
use super::site::{Site, is_searched_folder};
use crate::files::{Entry, Files};
use std::path::{Path, PathBuf};

/// The ending that the engines' manuals recommend for such a file.
pub const EXTENSION: &str = ".tfbackend";
/// How many levels of subfolders are searched. This reaches `config/env/prod/gcs.tfbackend`.
pub const SUBFOLDER_LEVELS: usize = 3;

/// Returns the files in a root's folder and in some levels of its subfolders, in the order of their
/// paths. A subfolder with a module or a unit of its own is left out, since its files are its own.
pub fn find(
    files: &dyn Files,
    environments: &Environments,
    folder: &Path,
    levels: usize,
) -> Vec<PathBuf> {
    let mut search = Search {
        files,
        environments,
        found: Vec::new(),
    };
    search.visit(folder, files.list(folder), levels);
    search.found
}

struct Search<'a> {
    files: &'a dyn Files,
    environments: &'a Environments,
    found: Vec<PathBuf>,
}

impl Search<'_> {
    fn visit(&mut self, folder: &Path, entries: Vec<(String, Entry)>, levels_left: usize) {
        for (name, entry) in entries {
            match entry {
                Entry::File if name.ends_with(EXTENSION) => self.found.push(folder.join(name)),
                Entry::Folder if levels_left > 0 && is_searched_folder(&name) => {
                    self.visit_subfolder(&folder.join(name), levels_left - 1);
                }
                Entry::File | Entry::Folder => {}
            }
        }
    }

    fn visit_subfolder(&mut self, folder: &Path, levels_left: usize) {
        let entries = self.files.list(folder);
        let stands_alone = entries.iter().any(|(name, _)| {
            is_engine_file(name) || Site::of(folder, name, self.environments).is_some()
        });
        if !stands_alone {
            self.visit(folder, entries, levels_left);
        }
    }
}
