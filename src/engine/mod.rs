//! Running Terragrunt and the engine: worktrees, generated roots, and reading plans.

mod checkout;
mod lift;
mod plan;
mod process;
mod relay;
mod render;
mod root;
mod saved_plan;
mod terragrunt;

pub use checkout::{Checkout, Worktrees};
pub use lift::Lifted;
pub use plan::EnginePlan;
#[cfg(test)]
pub use plan::PlannedChange;
pub use relay::{Captured, RELAY_NAME, relay};
pub use render::render_unresolved;
pub use root::{GeneratedRoot, Request};
pub use saved_plan::{PlanError, SavedPlan};
pub use terragrunt::Terragrunt;

use crate::base::{Environment, Error, ErrorExt, Interrupt, Result};
use crate::git::HOOK_VARIABLES;
use miette::{IntoDiagnostic, WrapErr};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The programs to run, and how to run them.
#[derive(Clone)]
pub struct Tools<'a> {
    pub environment: Environment,
    pub terragrunt_path: PathBuf,
    pub tf_path: Option<PathBuf>,
    pub features: BTreeMap<String, String>,
    /// This program, which can stand in for the engine.
    pub own_path: PathBuf,
    pub current_dir: PathBuf,
    pub interrupt: Interrupt,
    /// Shows one line of a program's output.
    pub echo: &'a (dyn Fn(&str) + Sync),
}

impl Tools<'_> {
    fn find(&self, program: &Path) -> Option<PathBuf> {
        which::which_in(program, self.environment.get("PATH"), &self.current_dir).ok()
    }

    /// As Terragrunt chooses: the flag, then `terraform_binary`, then OpenTofu if it is there.
    pub fn engine(&self, configured: Option<&str>) -> Result<PathBuf> {
        let named = self.tf_path.as_deref().or(configured.map(Path::new));
        let found = named.map_or_else(
            || {
                self.find("tofu".as_ref())
                    .or_else(|| self.find("terraform".as_ref()))
            },
            |name| self.find(name),
        );
        found.ok_or_else(|| {
            let name = named.map_or("OpenTofu or Terraform".into(), |name| {
                format!("the engine `{}`", name.display())
            });
            Error::msg(format!("cannot find {name}"))
                .with_hint("Put it on PATH, or name it with --tf-path.")
        })
    }

    /// The caller's environment, less all that would change what is planned.
    fn engine_environment(&self, workspace: &str) -> Environment {
        let mut environment = self.environment.clone();
        environment.remove_if(|name| {
            name.starts_with("TF_CLI_ARGS")
                || name == "TF_DATA_DIR"
                || HOOK_VARIABLES.contains(&name)
        });
        for (name, value) in [
            ("TF_WORKSPACE", workspace),
            ("TF_INPUT", "0"),
            ("TF_IN_AUTOMATION", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ] {
            environment.set(name, value);
        }
        environment
    }
}

/// Plans hold secrets, so only the user may enter it. It is removed when dropped.
fn private_folder() -> Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder
        .prefix("tgorphan-")
        .tempdir()
        .into_diagnostic()
        .wrap_err("cannot make a temporary folder")
}
