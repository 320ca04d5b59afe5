//! A unit, and all that is known of where its state is.

use crate::backend::{Address, BackendSettings, Location, Pattern};
use crate::backend::{Scheme, StateRef};
use crate::base::Error;
use crate::base::paths::folder_of;
use crate::base::text::printable;
use crate::config::Settings;
use crate::hcl::Problem;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Unit,
    /// Other units include its file.
    Parent,
    StackSource,
    TerraformRoot,
    Ignored,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unit => "unit",
            Self::Parent => "parent",
            Self::StackSource => "stack-source",
            Self::TerraformRoot => "terraform-root",
            Self::Ignored => "ignored",
        }
    }
}

#[derive(Clone)]
pub struct Unit {
    /// From the tree's root, with forward slashes.
    pub path: String,
    pub role: Role,
    /// The file that declares it: its own, or the outermost stack's.
    pub declared_in: PathBuf,
    /// Where its own files really are. For a unit of a stack, that is its source.
    pub source_folder: PathBuf,
    /// The chain of stack blocks that declares it, or nothing. Unlike its path, it is the same in every environment.
    pub block: String,
    /// What a stack passes to it, as text that changes when the values do.
    pub stack_values: Option<String>,
    /// It stands for all the units of a stack that could not be read.
    pub is_whole_stack: bool,
    pub location: Location,
    pub backend: BackendSettings,
    /// The text before `path_relative_to_include()` in its address, for each address that uses that function.
    pub namespaces: Vec<Address>,
    /// The values that `path_relative_to_include()` had on the way to its address.
    pub relative_paths: Vec<String>,
    /// Its address under each `environment` block that resolves.
    pub environments: BTreeMap<String, StateRef>,
    /// What it would own with other values for `variables`.
    pub owns_in_other_environments: Vec<Pattern>,
    pub variables: Vec<String>,
    /// What it might own, because it does not resolve now or under some `environment` block.
    pub might_own: Vec<Pattern>,
    /// Nothing is known of its prefix, so `might_own` rests on the folder's name alone.
    pub blind: bool,
    pub dependencies: Vec<String>,
}

impl Unit {
    pub fn new(
        path: String,
        declared_in: PathBuf,
        source_folder: PathBuf,
        location: Location,
    ) -> Self {
        Self {
            path,
            role: Role::Unit,
            declared_in,
            source_folder,
            block: String::new(),
            stack_values: None,
            is_whole_stack: false,
            location,
            backend: BackendSettings::default(),
            namespaces: Vec::new(),
            relative_paths: Vec::new(),
            environments: BTreeMap::new(),
            owns_in_other_environments: Vec::new(),
            variables: Vec::new(),
            might_own: Vec::new(),
            blind: false,
            dependencies: Vec::new(),
        }
    }

    /// Returns the state of its default workspace with the current variables, if that is known.
    pub fn state(&self) -> Option<&StateRef> {
        self.location.state()
    }

    /// Returns the state of its default workspace now, and under each `environment` block.
    pub fn states(&self) -> impl Iterator<Item = &StateRef> {
        self.state().into_iter().chain(self.environments.values())
    }

    /// Returns the state of its default workspace under an `environment` block. A unit that reads
    /// no variable has the same one in every environment.
    pub fn state_in(&self, environment: &str) -> Option<&StateRef> {
        match self.environments.get(environment) {
            None if self.variables.is_empty() => self.state(),
            listed => listed,
        }
    }

    /// Returns the address of [`Self::state`].
    pub fn address(&self) -> Option<&Address> {
        self.location.address()
    }

    /// Returns the addresses of [`Self::states`].
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.states().map(|state| &state.address)
    }

    /// Why its address is not known. Only real units are ever reported as unresolved.
    pub fn problem(&self) -> Option<&Problem> {
        match &self.location {
            Location::Unresolved(problem, _) if self.role == Role::Unit => Some(problem),
            _ => None,
        }
    }

    /// For a command that needs its address.
    pub fn no_address(&self) -> Error {
        let why = if let Location::Unresolved(problem, _) = &self.location {
            problem.reason.clone()
        } else {
            format!("it has no {} backend", Scheme::scanned_services())
        };
        Error::msg(format!(
            "the state of {} is not known: {why}",
            printable(&self.path)
        ))
    }

    /// Whether `ignore_units` names its folder, or that of the stack which declares it.
    pub fn is_ignored_by(&self, settings: &Settings, root: &Path) -> bool {
        settings.ignores_folder(&root.join(&self.path))
            || settings.ignores_folder(folder_of(&self.declared_in))
    }

    pub fn may_be_deployed(&self) -> bool {
        matches!(self.role, Role::Unit | Role::TerraformRoot)
    }

    /// Returns where `other` keeps the workspace that this unit has at `state`, in the same
    /// environment. It is `None` if that environment is not known, or if `other` uses another cloud.
    pub fn counterpart(&self, state: &StateRef, other: &Self) -> Option<StateRef> {
        let is_same_group = |own: &StateRef| own.group == state.group;
        let theirs = if self.state().is_some_and(is_same_group) {
            other.state()?
        } else {
            let mut environments = self.environments.iter();
            let (name, _) = environments.find(|(_, own)| is_same_group(own))?;
            other.state_in(name)?
        };
        let is_same_cloud = theirs.group.bucket.scheme == state.group.bucket.scheme;
        is_same_cloud.then(|| theirs.in_workspace(&state.workspace))
    }

    pub fn is_unresolved(&self) -> bool {
        matches!(self.location, Location::Unresolved(..))
    }
}
