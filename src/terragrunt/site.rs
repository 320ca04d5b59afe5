//! Which files declare units, and which folders are searched for them.

use super::environments::Environments;
use super::module::engine_files::is_engine_file;
use crate::base::paths::folder_of;
use crate::files::{Entry, Files, SKIPPED_FOLDERS};
use std::path::{Path, PathBuf};

/// The file that makes a folder a unit.
pub const UNIT_FILE: &str = "terragrunt.hcl";
/// The same in JSON. Where a folder has both, Terragrunt reads this one.
pub const JSON_UNIT_FILE: &str = "terragrunt.hcl.json";
/// The file that declares an explicit stack.
pub const STACK_FILE: &str = "terragrunt.stack.hcl";
/// The folder, beside a stack's file, into which Terragrunt generates the stack's units.
pub const GENERATED_FOLDER: &str = ".terragrunt-stack";

/// Whether a folder of this name is searched for units.
///
/// What a stack has generated is not, because it may be stale. The stack's file says what is there.
pub fn is_searched_folder(name: &str) -> bool {
    name != GENERATED_FOLDER && !SKIPPED_FOLDERS.contains(&name)
}

/// Which of a folder's files a site stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SiteKind {
    Unit,
    Stack,
    /// The engine's files. They are a plain Terraform root if they name a state, and the folder has
    /// no unit. Most are only a module, and such a site resolves to nothing.
    TerraformRoot,
}

/// A folder that declares one unit, a stack of them, or a plain Terraform root. A folder with the
/// files of several kinds is a site of each.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    /// The folder's absolute path.
    pub folder: PathBuf,
    pub kind: SiteKind,
}

impl Site {
    /// Returns the unit or the stack that a file of this name would declare in a folder, if any.
    pub fn of(folder: &Path, name: &str, environments: &Environments) -> Option<Self> {
        let kind = if name == STACK_FILE {
            SiteKind::Stack
        } else if unit_file_names(environments).any(|unit_file| unit_file == name) {
            SiteKind::Unit
        } else {
            return None;
        };
        Some(Self {
            folder: folder.into(),
            kind,
        })
    }

    /// Returns the site of the unit file in a folder.
    pub fn of_unit(folder: PathBuf) -> Self {
        Self {
            folder,
            kind: SiteKind::Unit,
        }
    }

    /// Returns the site of the engine's files in a folder.
    pub fn of_terraform_root(folder: PathBuf) -> Self {
        Self {
            folder,
            kind: SiteKind::TerraformRoot,
        }
    }

    /// Whether it stands for the engine's files.
    pub fn is_terraform_root(&self) -> bool {
        self.kind == SiteKind::TerraformRoot
    }

    /// Whether it stands for a stack's file.
    pub fn is_stack(&self) -> bool {
        self.kind == SiteKind::Stack
    }

    /// Returns the site that a file would declare, given its path from the tree's root. A file in a
    /// folder that is not searched declares none.
    pub fn at(root: &Path, relative: &str, environments: &Environments) -> Option<Self> {
        if !relative.split('/').all(is_searched_folder) {
            return None;
        }
        let name = relative.rsplit('/').next()?;
        let file = root.join(relative);
        if is_engine_file(name) {
            return Some(Self::of_terraform_root(folder_of(&file).into()));
        }
        Self::of(folder_of(&file), name, environments)
    }

    /// Returns the file that Terragrunt would read for this site, or `None` if it is not there.
    pub fn file(&self, files: &dyn Files, environments: &Environments) -> Option<PathBuf> {
        let existing = |name: &str| {
            let file = self.folder.join(name);
            files.is_file(&file).then_some(file)
        };
        match self.kind {
            SiteKind::Unit => unit_file_names(environments).find_map(existing),
            SiteKind::Stack => existing(STACK_FILE),
            SiteKind::TerraformRoot => None,
        }
    }

    /// Returns the units and stacks in a folder, and in the searched folders below it.
    pub fn below(files: &dyn Files, folder: &Path, environments: &Environments) -> Vec<Self> {
        let mut sites = Vec::new();
        for (name, entry) in files.list(folder) {
            match entry {
                Entry::File => {
                    // A unit's file may be there in several spellings, which are one site.
                    if let Some(site) = Self::of(folder, &name, environments)
                        && !sites.contains(&site)
                    {
                        sites.push(site);
                    }
                }
                Entry::Folder if is_searched_folder(&name) => {
                    sites.extend(Self::below(files, &folder.join(name), environments));
                }
                Entry::Folder => {}
            }
        }
        sites
    }
}

/// Returns the names that a unit's file may have. The first that is there wins.
fn unit_file_names(environments: &Environments) -> impl Iterator<Item = &str> {
    let renamed = environments.unit_file.as_deref();
    renamed.into_iter().chain([JSON_UNIT_FILE, UNIT_FILE])
}
