//! Which programs to run, and in which environment.

use crate::base::{Environment, Interrupt, Result};
use crate::config::{AwsVariable, NamedEnvironment};
use crate::git::HOOK_VARIABLES;
use miette::miette;
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// The variable that overrides whichever workspace the engine has selected.
pub const WORKSPACE_VARIABLE: &str = "TF_WORKSPACE";

/// What the command line says about running Terragrunt and the engine.
#[derive(Clone)]
pub struct Tools<'a> {
    /// The variables that this program was started with.
    pub environment: Environment,
    /// Terragrunt, as a path or as a name to look for on PATH.
    pub terragrunt_path: PathBuf,
    /// The engine, if `--tf-path` names it.
    pub tf_path: Option<PathBuf>,
    /// The values that were given for Terragrunt's feature flags.
    pub features: BTreeMap<String, String>,
    /// This program, which can stand in for the engine.
    pub own_path: PathBuf,
    /// The folder from which a relative path to a program starts.
    pub current_dir: PathBuf,
    /// The signals to pass on to a running program.
    pub interrupt: Interrupt,
    /// Shows one line of a program's output.
    pub echo: &'a (dyn Fn(&str) + Sync),
    /// How many units may be run at once.
    pub parallelism: NonZeroUsize,
    /// The unit that the programs are run for, if their output may mix with another's.
    pub speaker: Option<String>,
}

impl Tools<'_> {
    /// Returns a copy with the variables and the features of an `environment` block.
    pub fn in_environment(&self, block: &NamedEnvironment) -> Self {
        let mut tools = self.clone();
        for (name, value) in &block.env {
            // Terragrunt asks AWS for itself.
            if AwsVariable::with_name(name).is_none() {
                tools.environment.set(name, value);
            }
        }
        tools.features.extend(block.features.clone());
        tools
    }

    /// Returns a copy that names a unit before each line of output, if several may run at once.
    pub fn speaking_for(mut self, unit: String) -> Self {
        self.speaker = (self.parallelism.get() > 1).then_some(unit);
        self
    }

    /// Shows one line that is from a running program, or about it.
    pub(super) fn show(&self, line: &str) {
        match &self.speaker {
            Some(unit) => (self.echo)(&format!("[{unit}] {line}")),
            None => (self.echo)(line),
        }
    }

    /// Finds the engine as Terragrunt would, and fails if it is not installed.
    ///
    /// That is `--tf-path`, then the unit's `terraform_binary`, then `tofu`, then `terraform`.
    pub fn engine(&self, terraform_binary: Option<&str>) -> Result<PathBuf> {
        let hint = "Put it on PATH, or name it with --tf-path.";
        if let Some(named) = self.tf_path.as_deref().or(terraform_binary.map(Path::new)) {
            return self.find(named).ok_or_else(|| {
                miette!(help = hint, "cannot find the engine `{}`", named.display())
            });
        }
        self.find(Path::new("tofu"))
            .or_else(|| self.find(Path::new("terraform")))
            .ok_or_else(|| miette!(help = hint, "cannot find OpenTofu or Terraform"))
    }

    /// Returns the full path of a program, if it is installed.
    pub(super) fn find(&self, program: &Path) -> Option<PathBuf> {
        which::which_in(program, self.environment.get("PATH"), &self.current_dir).ok()
    }

    /// Returns the caller's variables, set up for an unattended run in one workspace.
    pub(super) fn engine_environment(&self, workspace: &str) -> Environment {
        let mut environment = self.environment.clone();
        environment.remove_if(redirects_engine);
        // Terragrunt and the engine run git to fetch modules, and it must not use a hook's paths.
        environment.remove_if(|name| HOOK_VARIABLES.contains(&name));
        environment.set(WORKSPACE_VARIABLE, workspace);
        environment.set("TF_INPUT", "0");
        environment.set("TF_IN_AUTOMATION", "1");
        environment.set("GIT_TERMINAL_PROMPT", "0");
        environment
    }
}

/// Whether a variable changes the engine's arguments, or the state that it works on.
///
/// Such a variable would change what is planned without any error, so none is passed on.
pub fn redirects_engine(name: &str) -> bool {
    name.starts_with("TF_CLI_ARGS") || matches!(name, "TF_DATA_DIR" | WORKSPACE_VARIABLE)
}
