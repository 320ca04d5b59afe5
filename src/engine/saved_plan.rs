//! Makes a plan in a private folder, and later applies just that plan.

use super::plan::EnginePlan;
use super::process::{Finished, Output, Runner};
use super::relay::Order;
use super::temporary::private_folder;
use crate::backend::EngineLocking;
use crate::base::{Error, ErrorExt, Result};
use miette::{IntoDiagnostic, WrapErr};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const COMMON_FLAGS: [&str; 2] = ["-input=false", "-no-color"];
/// How the engines and Terragrunt say that `prevent_destroy` stopped them. The first phrase lacks
/// a letter, so that it fits both "Instance" and "Resource instance".
const PREVENT_DESTROY_COMPLAINTS: [&str; 2] = [
    "nstance cannot be destroyed",
    "protected by the prevent_destroy flag",
];
/// Where the engine leaves the new state if it cannot write it to the backend.
const ERRORED_STATE: &str = "errored.tfstate";

/// A plan that is ready to be applied once. Dropping this removes the plan's file.
pub struct SavedPlan<'a> {
    /// What the plan would do.
    pub plan: EnginePlan,
    apply_command: ApplyCommand,
    runner: Runner<'a>,
    file: PathBuf,
    _folder: TempDir,
}

/// The command with which a plan is applied, which decides which of a unit's hooks run.
#[derive(Clone, Copy)]
pub enum ApplyCommand {
    /// The program is told to `apply` the plan's file.
    Apply,
    /// Terragrunt is told to `destroy`, and the stand-in has the engine apply the plan instead.
    Destroy,
}

/// Why there is no plan.
pub enum PlanError {
    /// The engine or Terragrunt refused because of `prevent_destroy`.
    Protected,
    /// Anything else went wrong.
    Failed(Error),
}

impl From<Error> for PlanError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl<'a> SavedPlan<'a> {
    /// Runs `plan` with some more flags, shows its output, and reads the plan that it saved.
    pub(super) fn make(
        runner: Runner<'a>,
        flags: &[&str],
        apply_command: ApplyCommand,
    ) -> Result<Self, PlanError> {
        let folder = private_folder()?;
        let file = folder.path().join("plan");
        let out_flag = format!("-out={}", file.display());
        let arguments = [
            &["plan", "-lock=false", &out_flag],
            &COMMON_FLAGS[..],
            flags,
        ]
        .concat();

        let finished = runner.run(&arguments, Output::Shown)?;
        if was_stopped_by_prevent_destroy(&finished) {
            return Err(PlanError::Protected);
        }
        finished.into_stdout()?;
        if let Some(relay) = &runner.relay {
            // This fails if Terragrunt has skipped the unit, in which case there is no plan.
            relay.captured()?;
        }

        let show_output = runner.run_quietly(&["show", "-json", &file.to_string_lossy()])?;
        Ok(Self {
            plan: EnginePlan::read(&file, &show_output)?,
            apply_command,
            runner,
            file,
            _folder: folder,
        })
    }

    /// Applies the plan and shows the output. The caller must hold the state's lock, or have
    /// handed it over.
    ///
    /// If it fails, some resources may be gone already. If the engine could not write the state
    /// either, the error's hint says where the newer one has been kept.
    pub fn apply(self, locking: EngineLocking) -> Result<()> {
        let lock_flag = match locking {
            EngineLocking::Off => "-lock=false",
            EngineLocking::On => "-lock=true",
        };
        let file = self.file.to_string_lossy();
        let apply_arguments = [&["apply", lock_flag], &COMMON_FLAGS[..], &[&file]].concat();

        let mut engine_folder = self.runner.folder.clone();
        if let Some(relay) = &self.runner.relay {
            let ordered = apply_arguments.iter().map(ToString::to_string).collect();
            relay.set_order(Order::Apply(ordered))?;
            engine_folder = relay.captured()?.folder;
        }

        let arguments = match self.apply_command {
            ApplyCommand::Apply => apply_arguments,
            ApplyCommand::Destroy => vec!["destroy", "-input=false"],
        };
        let finished = self.runner.run(&arguments, Output::Shown);
        match finished.and_then(Finished::into_stdout) {
            Ok(_) => Ok(()),
            Err(error) => Err(rescue_state(&engine_folder, error)),
        }
    }
}

fn was_stopped_by_prevent_destroy(plan: &Finished) -> bool {
    let complained = |complaint: &&str| plan.stderr.contains(complaint);
    !plan.succeeded && PREVENT_DESTROY_COMPLAINTS.iter().any(complained)
}

/// Keeps any state that a failed engine left in its folder, and says so in the error's hint.
///
/// That is the only record of what has been destroyed, and the folder may be about to be removed.
fn rescue_state(engine_folder: &Path, error: Error) -> Error {
    let Ok(state) = fs::read(engine_folder.join(ERRORED_STATE)) else {
        return error;
    };
    let hint = match keep_privately(&state) {
        Ok(file) => format!(
            "The engine could not write the state, so the bucket's may list resources that are \
             gone. The newer one is {}, and holds secrets. Upload it over the state, or run again \
             with --allow already-gone.",
            file.display()
        ),
        Err(cause) => format!(
            "The engine could not write the state ({cause}). Run again with --allow already-gone."
        ),
    };
    error.with_hint(hint)
}

/// Writes a state to a private folder that is never removed, and returns the file's path.
fn keep_privately(state: &[u8]) -> Result<PathBuf> {
    let file = private_folder()?.keep().join(ERRORED_STATE);
    fs::write(&file, state)
        .into_diagnostic()
        .wrap_err("cannot write it")?;
    Ok(file)
}
