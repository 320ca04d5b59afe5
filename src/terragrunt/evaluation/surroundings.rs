//! What a file is evaluated against.

use crate::base::paths::folder_of;
use crate::files::Files;
use crate::hcl::Value;
use crate::terragrunt::environments::{Environments, Variables};
use crate::terragrunt::file_cache::FileCache;
use std::path::{Path, PathBuf};

/// The file from which a unit reads `values`. A stack writes one into each generated folder.
pub const VALUES_FILE: &str = "terragrunt.values.hcl";

/// The files and variables that an evaluation sees.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    /// Within a stack, these show each source folder at the place to which it would be copied.
    pub files: &'a dyn Files,
    pub file_cache: &'a FileCache,
    pub environments: &'a Environments,
    /// The current variables, or those of one `environment` block.
    pub variables: &'a Variables,
    pub variable_mode: VariableMode,
    pub leftovers: Leftovers,
    /// The values files that the enclosing stacks would write, the innermost stack's first.
    pub stack_values: &'a [StackValues],
}

/// What an environment variable or a feature evaluates to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableMode {
    /// It has the value that it is set to, as in Terragrunt.
    AsSet,
    /// It is unknown, unless an `environment` block lists it. The address then comes out as a
    /// pattern of all that the unit would own in other environments.
    AnyValue,
}

/// What to do with the files that earlier runs of Terragrunt generated in a unit's folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    /// They count, as they would if Terragrunt ran in this checkout.
    Use,
    /// They are passed over, as a fresh checkout would not have them.
    Ignore,
}

/// The `values` that a stack passes to one of its units or stacks.
#[derive(Clone)]
pub struct StackValues {
    /// The generated folder that would hold the values file.
    pub folder: PathBuf,
    pub values: Value,
}

impl<'a> Surroundings<'a> {
    /// Whether an environment variable must be taken to have any value.
    pub fn variable_may_be_anything(&self, name: &str) -> bool {
        self.variable_mode == VariableMode::AnyValue
            && !self.environments.listed_variables.contains(name)
    }

    /// Whether a feature flag must be taken to have any value.
    pub fn feature_may_be_anything(&self, name: &str) -> bool {
        self.variable_mode == VariableMode::AnyValue
            && !self.environments.listed_features.contains(name)
    }

    /// Returns the values that a stack would write to this file, if it would write it at all.
    pub fn values_written_to(&self, file: &Path) -> Option<&'a Value> {
        let mut all_values = self.stack_values.iter();
        let written = all_values
            .find(|written| file.ends_with(VALUES_FILE) && folder_of(file) == written.folder)?;
        Some(&written.values)
    }
}
