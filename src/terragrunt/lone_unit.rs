//! One unit, resolved without looking at the rest of its tree.

use super::environments::Environments;
use super::resolver::Resolver;
use super::site::Site;
use super::tree::Request;
use super::unit::{ChosenWorkspace, Unit};
use crate::backend::{DEFAULT_WORKSPACE, StateRef};
use crate::base::{Environment, Result};
use crate::files::{Disk, Files};
use crate::git::Repository;
use miette::{IntoDiagnostic, WrapErr, bail};
use std::path::{Path, PathBuf};

/// The folder, within a unit's own, in which Terragrunt runs the engine and the hooks.
const CACHE_FOLDER: &str = ".terragrunt-cache";
/// Terragrunt sets this for each hook that it runs, and so for whatever the hook starts.
pub const HOOK_VARIABLE: &str = "TG_CTX_HOOK_NAME";

/// The unit in one folder, as Terragrunt would apply it there and now.
pub struct LoneUnit {
    /// The unit's own folder, as a canonical path.
    pub folder: PathBuf,
    /// Its path starts at the repository's root, or is `.` outside a repository.
    pub unit: Unit,
    /// The workspace that the engine would use.
    pub workspace: String,
}

impl LoneUnit {
    /// Resolves the unit in the working directory, or the one whose cache that lies in.
    ///
    /// It reads only the files that the unit names, and runs nothing. A folder that a stack has
    /// generated is read as it is on the disk, since that is what Terragrunt applies.
    ///
    /// It fails if the folder has no unit.
    pub fn load(request: &Request<'_>, current_dir: &Path) -> Result<Self> {
        let started_in = starting_folder(request, current_dir)?;
        let folder = owner_of_cache(&started_in).unwrap_or(&started_in);
        let root = Repository::root_around(folder).unwrap_or(folder);

        let disk = Disk::default();
        let environments = Environments::new(request.environment, request.features, &[]);
        let resolver = Resolver::new(root, &disk, &environments);
        let mut units = resolver.resolve_as_set(&Site::of_unit(folder.into()));
        let Some(unit) = units.pop() else {
            bail!(
                help = "Run it in a unit's folder. In a hook, pass --working-dir with the value \
                        of get_terragrunt_dir().",
                "there is no Terragrunt unit in {}",
                folder.display()
            );
        };

        let engines_folder = if is_in_hook(request.environment) {
            current_dir
        } else {
            &started_in
        };
        Ok(Self {
            workspace: workspace_of(&unit, request.environment, engines_folder),
            folder: folder.into(),
            unit,
        })
    }

    /// Returns the state that an apply would use, if its address is known.
    pub fn state(&self) -> Option<StateRef> {
        Some(self.unit.state()?.in_workspace(&self.workspace))
    }
}

/// Whether Terragrunt has started this process as a hook.
pub fn is_in_hook(environment: &Environment) -> bool {
    environment.get(HOOK_VARIABLE).is_some()
}

/// A hook inherits `TG_WORKING_DIR`, which says where Terragrunt itself was started. That may be
/// the whole tree, or a relative path that leads nowhere from the hook's folder.
fn starting_folder(request: &Request<'_>, current_dir: &Path) -> Result<PathBuf> {
    let environment = request.environment;
    let inherited = environment.get("TG_WORKING_DIR").map(Path::new);
    let is_terragrunts = is_in_hook(environment) && inherited == Some(request.working_dir);
    let folder = if is_terragrunts && owner_of_cache(current_dir).is_some() {
        current_dir
    } else {
        request.working_dir
    };
    dunce::canonicalize(folder)
        .into_diagnostic()
        .wrap_err_with(|| format!("cannot open {}", folder.display()))
}

/// Returns the unit's folder, if a path lies in a unit's cache. The cache holds a copy of the
/// unit's file, which would resolve to another address.
fn owner_of_cache(path: &Path) -> Option<&Path> {
    let mut nearest_first = path.ancestors();
    let cache = nearest_first.find(|folder| folder.ends_with(CACHE_FOLDER))?;
    cache.parent()
}

/// The unit's `extra_arguments` override `TF_WORKSPACE`, which overrides `workspace select`.
fn workspace_of(unit: &Unit, environment: &Environment, engines_folder: &Path) -> String {
    if let ChosenWorkspace::Named(name) = &unit.workspace {
        return name.clone();
    }
    if let Some(name) = environment.first(&["TF_WORKSPACE"]) {
        return name.into();
    }
    selected_workspace(environment, engines_folder).unwrap_or_else(|| DEFAULT_WORKSPACE.into())
}

/// Returns the workspace that `workspace select` has recorded in a folder.
fn selected_workspace(environment: &Environment, engines_folder: &Path) -> Option<String> {
    let data_folder = environment.first(&["TF_DATA_DIR"]).unwrap_or(".terraform");
    let record = path_clean::clean(engines_folder.join(data_folder).join("environment"));
    let bytes = Disk::default().read(&record).ok()?;
    let name = String::from_utf8_lossy(&bytes).trim().to_string();
    (!name.is_empty()).then_some(name)
}
