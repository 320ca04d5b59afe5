//! What a file is evaluated against.

use super::stack_files::{Autoinclude, StackFiles};
use crate::files::Files;
use crate::hcl::Value;
use crate::terragrunt::environments::{Environments, Variables};
use crate::terragrunt::file_cache::FileCache;
use std::path::Path;
use std::rc::Rc;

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
    /// The files that the enclosing stacks would write, the innermost stack's first.
    pub stack_files: &'a [StackFiles],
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
        let mut blocks = self.stack_files.iter();
        blocks.find_map(|block| block.values_in(file))
    }

    /// Returns the autoinclude that a stack would write to this file, if it would write it at all.
    pub fn autoinclude_written_to(&self, file: &Path) -> Option<&'a Rc<Autoinclude>> {
        let mut blocks = self.stack_files.iter();
        blocks.find_map(|block| block.autoinclude_in(file))
    }
}
