//! Which files declare units.

use super::Environments;
use crate::base::paths::folder_of;
use crate::files::SKIPPED_FOLDERS;
use crate::files::{Entry, Files};
use std::path::{Path, PathBuf};

pub const UNIT_FILE: &str = "terragrunt.hcl";
pub const JSON_UNIT_FILE: &str = "terragrunt.hcl.json";
pub const STACK_FILE: &str = "terragrunt.stack.hcl";
pub const GENERATED_FOLDER: &str = ".terragrunt-stack";

/// A folder that declares one unit, or a stack of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub folder: PathBuf,
    pub is_stack: bool,
}

impl Site {
    /// The names of a unit's file, of which the first that is there wins.
    fn unit_files(environments: &Environments) -> impl Iterator<Item = &str> {
        environments
            .unit_file
            .as_deref()
            .into_iter()
            .chain([JSON_UNIT_FILE, UNIT_FILE])
    }

    /// The site that a file of this name would declare.
    pub fn of(folder: &Path, name: &str, environments: &Environments) -> Option<Self> {
        let is_stack = name == STACK_FILE;
        (is_stack || Self::unit_files(environments).any(|known| known == name)).then(|| Self {
            folder: folder.into(),
            is_stack,
        })
    }

    /// As [`Self::of`], for a path from the tree's root that may lie in a folder that is not searched.
    pub fn at(root: &Path, relative: &str, environments: &Environments) -> Option<Self> {
        let searched = relative
            .split('/')
            .all(|name| !SKIPPED_FOLDERS.contains(&name) && name != GENERATED_FOLDER);
        let name = relative.rsplit('/').next().filter(|_| searched)?;
        Self::of(folder_of(&root.join(relative)), name, environments)
    }

    pub fn file(&self, files: &dyn Files, environments: &Environments) -> Option<PathBuf> {
        if self.is_stack {
            return Some(self.folder.join(STACK_FILE)).filter(|file| files.is_file(file));
        }
        Self::unit_files(environments)
            .map(|name| self.folder.join(name))
            .find(|file| files.is_file(file))
    }

    /// The sites at and below a folder, but for those that a stack has generated.
    pub fn below(files: &dyn Files, folder: &Path, environments: &Environments) -> Vec<Self> {
        let mut sites = Vec::new();
        for (name, entry) in files.list(folder) {
            match entry {
                Entry::File => sites.extend(
                    Self::of(folder, &name, environments).filter(|site| !sites.contains(site)),
                ),
                Entry::Folder
                    if SKIPPED_FOLDERS.contains(&name.as_str()) || name == GENERATED_FOLDER => {}
                Entry::Folder => sites.extend(Self::below(files, &folder.join(name), environments)),
            }
        }
        sites
    }
}
