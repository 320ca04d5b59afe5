//! Finds the files of a plain Terraform root that `init -backend-config` may read.

use super::environments::Environments;
use super::module::is_engine_file;
use super::site::{Site, is_searched_folder};
use crate::base::paths::relative_name;
use crate::files::{Entry, Files};
use std::path::{Path, PathBuf};

/// The ending that the engines' manuals recommend for such a file.
pub const EXTENSION: &str = ".tfbackend";
/// The other endings that people give it. These count only with `backend` in the file's path.
const OTHER_EXTENSIONS: [&str; 5] = [".hcl", ".conf", ".config", ".cfg", ".tfvars"];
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
        root: folder,
        found: Vec::new(),
    };
    search.visit(folder, files.list(folder), levels);
    search.found
}

struct Search<'a> {
    files: &'a dyn Files,
    environments: &'a Environments,
    root: &'a Path,
    found: Vec<PathBuf>,
}

impl Search<'_> {
    fn visit(&mut self, folder: &Path, entries: Vec<(String, Entry)>, levels_left: usize) {
        for (name, entry) in entries {
            match entry {
                Entry::File if self.is_candidate(folder, &name) => {
                    self.found.push(folder.join(name));
                }
                Entry::Folder if levels_left > 0 && is_searched_folder(&name) => {
                    self.visit_subfolder(&folder.join(name), levels_left - 1);
                }
                Entry::File | Entry::Folder => {}
            }
        }
    }

    fn is_candidate(&self, folder: &Path, name: &str) -> bool {
        let has_other_extension = OTHER_EXTENSIONS.iter().any(|it| name.ends_with(it));
        let speaks_of_backend = || relative_name(self.root, &folder.join(name)).contains("backend");
        name.ends_with(EXTENSION) || (has_other_extension && speaks_of_backend())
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
