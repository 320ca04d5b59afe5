//! A plan in a private folder, and the way to apply it in the environment that made it.

use super::process::Runner;
use super::relay::Order;
use super::{EnginePlan, private_folder};
use crate::base::{Error, ErrorExt, Result};
use miette::{IntoDiagnostic, WrapErr};
use std::path::PathBuf;
use tempfile::TempDir;

const QUIET_AND_UNLOCKED: [&str; 3] = ["-input=false", "-lock=false", "-no-color"];
/// How the engines and Terragrunt say that `prevent_destroy` stopped them.
const PROTECTED: [&str; 2] = [
    "nstance cannot be destroyed",
    "protected by the prevent_destroy flag",
];

pub struct SavedPlan<'a> {
    pub plan: EnginePlan,
    /// Terragrunt is told `destroy`, so that it runs the hooks for that. The engine still only applies the plan.
    pub(super) as_destroy: bool,
    runner: Runner<'a>,
    file: PathBuf,
    _folder: TempDir,
}

/// Why there is no plan.
pub enum PlanError {
    /// The engine refused because of `prevent_destroy`.
    Protected,
    Failed(Error),
}

impl From<Error> for PlanError {
    fn from(failure: Error) -> Self {
        Self::Failed(failure)
    }
}

impl<'a> SavedPlan<'a> {
    pub(super) fn make(runner: Runner<'a>, arguments: &[&str]) -> Result<Self, PlanError> {
        let folder = private_folder()?;
        let file = folder.path().join("plan");
        let out = format!("-out={}", file.display());
        let planned = runner.attempt(
            &[&["plan", &out], &QUIET_AND_UNLOCKED[..], arguments].concat(),
            true,
        )?;
        if !planned.succeeded
            && PROTECTED
                .iter()
                .any(|complaint| planned.errors.contains(complaint))
        {
            return Err(PlanError::Protected);
        }
        planned.output()?;
        runner
            .relay
            .as_ref()
            .map(|relay| relay.captured())
            .transpose()?;
        let shown = runner.quietly(&["show", "-json", &file.to_string_lossy()])?;
        Ok(Self {
            plan: EnginePlan::read(&file, &shown)?,
            as_destroy: false,
            runner,
            file,
            _folder: folder,
        })
    }

    pub fn apply(self) -> Result<()> {
        let file = self.file.to_string_lossy();
        let arguments = [&["apply"], &QUIET_AND_UNLOCKED[..], &[&file]].concat();
        let mut folder = self.runner.folder.clone();
        if let Some(relay) = &self.runner.relay {
            relay.order(Order::Apply(
                arguments.iter().map(ToString::to_string).collect(),
            ))?;
            folder = relay.captured()?.folder;
        }
        let applied = self.runner.attempt(
            if self.as_destroy {
                &["destroy", "-input=false"]
            } else {
                &arguments
            },
            true,
        );
        applied
            .and_then(|finished| finished.output())
            .map(drop)
            .map_err(|failure| rescue_state(folder, failure))
    }
}

/// An engine that cannot reach the bucket leaves the new state in a folder that we are about to remove.
fn rescue_state(folder: PathBuf, failure: Error) -> Error {
    let Ok(bytes) = std::fs::read(folder.join("errored.tfstate")) else {
        return failure;
    };
    let save = || -> Result<PathBuf> {
        let file = private_folder()?.keep().join("errored.tfstate");
        std::fs::write(&file, &bytes)
            .into_diagnostic()
            .wrap_err("cannot write it")
            .map(|()| file)
    };
    failure.with_hint(match save() {
        Ok(file) => format!(
            "The engine could not write the state, so the bucket's may list resources that are gone. The newer one is \
             {}, and holds secrets. Upload it over the state, or run again with --allow already-gone.",
            file.display()
        ),
        Err(lost) => format!("The engine could not write the state ({lost}). Run again with --allow already-gone."),
    })
}
