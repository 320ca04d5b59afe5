//! A unit, and all that is known of where its state is.

use crate::backend::{
    Address, BackendSettings, DEFAULT_WORKSPACE, Foundation, Location, Pattern, StateRef,
};
use crate::base::Error;
use crate::base::paths::folder_of;
use crate::base::text::printable;
use crate::config::Settings;
use crate::hcl::Problem;
use miette::miette;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use strum::IntoStaticStr;

/// What a folder is for. Whatever its role, it owns the address that it resolves to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    /// A unit that is deployed. Only these are reported as unresolved.
    Unit,
    /// A `terragrunt.hcl` that other units include.
    Parent,
    /// A folder that a stack copies.
    StackSource,
    /// A folder with a backend block that Terragrunt did not generate, and no unit.
    TerraformRoot,
    /// A unit that `ignore_units` matches, or that is reached through a linked folder.
    Ignored,
    /// An `.hcl` file that no live unit includes or reads, and that may be run with `--config`.
    ///
    /// It may instead be a shared file whose last unit is gone. So it owns nothing if a former unit
    /// used it, which only history can tell.
    LooseFile,
}

impl Role {
    /// Returns the role as the manual and the reports spell it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The workspace that a unit applies in, as `TF_WORKSPACE` in its `extra_arguments` says.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ChosenWorkspace {
    /// The unit leaves the choice to whoever runs it.
    NotChosen,
    /// The unit uses this workspace, whatever the variables are.
    Named(String),
    /// The choice cannot be worked out, or depends on a variable.
    Unknown,
}

/// A folder that may own a state. It is plain data, and may describe a unit of an earlier commit.
#[derive(Clone)]
pub struct Unit {
    /// Its folder, from the tree's root and with forward slashes. For a unit of a stack, that is
    /// the folder that Terragrunt would generate.
    pub path: String,
    /// A site alone gives [`Role::Unit`] or [`Role::TerraformRoot`]. Others take the whole tree.
    pub role: Role,
    /// The file that declares it: its own, or the outermost stack's.
    pub declared_in: PathBuf,
    /// Where its own files really are. For a unit of a stack, that is its source.
    pub source_folder: PathBuf,
    /// The chain of stack blocks that declares it, which is empty outside a stack. Unlike its path,
    /// this is the same in every environment.
    pub block: String,
    /// What a stack passes to it, as text that changes when the values do. It is `Some` for every
    /// unit of a stack, even one that is passed nothing.
    pub stack_values: Option<String>,
    /// Whether it stands for all the units of a stack that could not be read.
    pub is_whole_stack: bool,
    /// Where its state is with the current variables.
    pub location: Location,
    /// The workspace that it applies in. `location` is that of the default one all the same.
    pub workspace: ChosenWorkspace,
    /// How it reaches its bucket.
    pub backend: BackendSettings,
    /// How it does so under each `environment` block with which that differs, by the block's name.
    pub other_backends: BTreeMap<String, BackendSettings>,
    /// What its backend stands on besides the bucket, in any environment.
    pub foundations: Vec<Foundation>,
    /// The text before `path_relative_to_include()`, for each of its addresses that uses that.
    pub namespaces: Vec<Address>,
    /// The values that `path_relative_to_include()` had on the way to its address.
    pub relative_paths: Vec<String>,
    /// Its state under each `environment` block with which it resolves, by the block's name. For
    /// a plain root with several `.tfbackend` files, each file is an environment.
    pub environments: BTreeMap<String, StateRef>,
    /// What it would own with other values for `variables`, or in a fresh checkout. A state that
    /// fits is `other-environment`.
    pub owns_in_other_environments: Vec<Pattern>,
    /// What it would own with values that no `environment` block lists, for the variables that
    /// they do list. A state that fits has no owner, but lies in the tree's namespace.
    pub with_unlisted_values: Vec<Pattern>,
    /// The environment variables that its address reads, and the features as `feature.NAME`.
    pub variables: Vec<String>,
    /// What it might own, because it does not resolve now or under some `environment` block. A
    /// state that fits is `uncertain`.
    pub might_own: Vec<Pattern>,
    /// Whether nothing is known of its key, so that `might_own` rests on the folder's name alone.
    pub blind: bool,
    /// The paths that its `dependency` and `dependencies` blocks name, from the tree's root.
    pub dependencies: Vec<String>,
}

impl Unit {
    /// Returns an ordinary unit that is in no stack, reads no variables and depends on nothing.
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
            workspace: ChosenWorkspace::NotChosen,
            backend: BackendSettings::default(),
            other_backends: BTreeMap::new(),
            foundations: Vec::new(),
            namespaces: Vec::new(),
            relative_paths: Vec::new(),
            environments: BTreeMap::new(),
            owns_in_other_environments: Vec::new(),
            with_unlisted_values: Vec::new(),
            variables: Vec::new(),
            might_own: Vec::new(),
            blind: false,
            dependencies: Vec::new(),
        }
    }

    /// Adds what the backend stands on in one environment.
    pub(super) fn add_foundations(&mut self, foundations: Vec<Foundation>) {
        for foundation in foundations {
            if !self.foundations.contains(&foundation) {
                self.foundations.push(foundation);
            }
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

    /// Returns each of [`Self::states`], with the settings that lead there.
    pub fn backends(&self) -> impl Iterator<Item = (&StateRef, &BackendSettings)> {
        let in_environments = self.environments.iter().map(|(name, state)| {
            let settings = self.other_backends.get(name);
            (state, settings.unwrap_or(&self.backend))
        });
        let current = self.state().map(|state| (state, &self.backend));
        current.into_iter().chain(in_environments)
    }

    /// Returns the settings that lead to one of its states.
    pub fn backend_for(&self, state: &StateRef) -> &BackendSettings {
        let own = self.backends().find(|(own, _)| own.group == state.group);
        own.map_or(&self.backend, |(_, settings)| settings)
    }

    /// Returns the state of its default workspace under an `environment` block. A unit that reads
    /// no variable has the same one in every environment.
    pub fn state_in(&self, environment: &str) -> Option<&StateRef> {
        match self.environments.get(environment) {
            None if self.variables.is_empty() && !self.has_several_tfbackends() => self.state(),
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

    /// Returns why its address is not known. That is `None` for every role but [`Role::Unit`],
    /// because a parent or a template is not expected to resolve.
    pub fn problem(&self) -> Option<&Problem> {
        match &self.location {
            Location::Unresolved(problem, _) if self.role == Role::Unit => Some(problem),
            _ => None,
        }
    }

    /// Returns the error for a command that needs the unit's address and finds none.
    pub fn no_address(&self) -> Error {
        let why = match &self.location {
            Location::Unresolved(problem, _) => problem.reason.clone(),
            _ => "it has no gcs, s3 or azurerm backend".into(),
        };
        miette!("the state of {} is not known: {why}", printable(&self.path))
    }

    /// Whether `ignore_units` names its folder, or that of the stack which declares it.
    pub fn is_ignored_by(&self, settings: &Settings, root: &Path) -> bool {
        settings.ignores_folder(&root.join(&self.path))
            || settings.ignores_folder(folder_of(&self.declared_in))
    }

    /// Whether anyone is expected to run Terragrunt or the engine in its folder.
    pub fn may_be_deployed(&self) -> bool {
        matches!(self.role, Role::Unit | Role::TerraformRoot)
    }

    /// Returns where `other` keeps the workspace that this unit has at `state`, in the same
    /// environment. It is `None` if that environment is not known, or if only one of them keeps its
    /// state on the disk.
    pub fn counterpart(&self, state: &StateRef, other: &Self) -> Option<StateRef> {
        let is_same_group = |own: &StateRef| own.group == state.group;
        let mut environments = self.environments.iter();
        let environment = environments.find(|(_, own)| is_same_group(own));
        let theirs = if self.has_several_tfbackends() || other.has_several_tfbackends() {
            // No file is the current one, so only an environment of the same name is the same.
            let (name, _) = environment?;
            other.environments.get(name)?
        } else if self.state().is_some_and(is_same_group) {
            other.state()?
        } else {
            let (name, _) = environment?;
            other.state_in(name)?
        };
        let is_remote = |state: &StateRef| state.group.bucket.scheme.is_remote();
        let can_be_moved = is_remote(theirs) == is_remote(state);
        can_be_moved.then(|| theirs.in_workspace(self.workspace_in(other, &state.workspace)))
    }

    /// Returns the workspace of `other` that stands for one of this unit's. A workspace keeps its
    /// name, but the one that a unit applies in becomes the one that the other applies in.
    fn workspace_in<'a>(&self, other: &'a Self, workspace: &'a str) -> &'a str {
        let is_chosen = matches!(&self.workspace, ChosenWorkspace::Named(own) if own == workspace);
        match &other.workspace {
            ChosenWorkspace::Named(theirs) if is_chosen => theirs,
            ChosenWorkspace::NotChosen if is_chosen => DEFAULT_WORKSPACE,
            _ => workspace,
        }
    }

    fn has_several_tfbackends(&self) -> bool {
        self.role == Role::TerraformRoot && !self.environments.is_empty()
    }

    /// Whether its address could not be worked out with the current variables, whatever its role.
    pub fn is_unresolved(&self) -> bool {
        matches!(self.location, Location::Unresolved(..))
    }
}
