//! One version of a tree's files, from which evaluations start.

use super::environments::{Environments, Variables};
use super::evaluation::{Leftovers, Surroundings, VariableMode};
use super::file_cache::FileCache;
use super::site::Site;
use super::stack::{self, Expanded, Visitor};
use crate::files::Files;
use std::path::Path;

/// What all the evaluations of one site share. The files must not change meanwhile.
pub struct TreeView<'a> {
    /// The folder from which the paths of units are given.
    pub root: &'a Path,
    pub files: &'a dyn Files,
    /// These are the environments of one folder, and so the view serves only its sites.
    pub environments: &'a Environments,
    pub file_cache: &'a FileCache,
    pub leftovers: Leftovers,
}

impl TreeView<'_> {
    /// Returns the surroundings in which Terragrunt would evaluate a file here and now.
    pub fn current_surroundings(&self) -> Surroundings<'_> {
        self.surroundings(&self.environments.current, VariableMode::AsSet)
    }

    /// Returns the surroundings of a file that is in no stack, with any set of variables.
    pub fn surroundings<'s>(
        &'s self,
        variables: &'s Variables,
        variable_mode: VariableMode,
    ) -> Surroundings<'s> {
        Surroundings {
            files: self.files,
            file_cache: self.file_cache,
            environments: self.environments,
            variables,
            variable_mode,
            leftovers: self.leftovers,
            stack_files: &[],
        }
    }

    /// Calls `visit` with each unit that a site has with the current variables.
    pub fn expand(&self, site: &Site, visit: &mut Visitor<'_>) -> Expanded {
        stack::expand(self.current_surroundings(), site, visit)
    }
}
