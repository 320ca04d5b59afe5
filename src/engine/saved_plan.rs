//! Makes a plan in a private folder, and later applies just that plan.

use super::direct::Engine;
use super::plan::EnginePlan;
use super::process::{Finished, Output, Runner};
use super::relay::Order;
use super::temporary::private_folder;
use crate::backend::EngineLocking;
use crate::base::{Error, ErrorExt, Result};
use miette::{IntoDiagnostic, WrapErr};
use std::fs;
use std::path::PathBuf;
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
    /// The engine as it made the plan.
    engine: Engine<'a>,
    /// It is `None` if the engine is to apply the plan by itself.
    terragrunt: Option<Runner<'a>>,
    file: PathBuf,
    _folder: TempDir,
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
    ///
    /// `run` runs Terragrunt or the engine. Once that has succeeded, `engine` is asked how to run
    /// the engine just as it was run for the plan.
    pub(super) fn make(
        flags: &[&str],
        run: impl FnOnce(&[&str]) -> Result<Finished>,
        engine: impl FnOnce() -> Result<Engine<'a>>,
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

        let finished = run(&arguments)?;
        if was_stopped_by_prevent_destroy(&finished) {
            return Err(PlanError::Protected);
        }
        finished.into_stdout()?;

        let engine = engine()?;
        Ok(Self {
            plan: EnginePlan::read(&file, &engine)?,
            engine,
            terragrunt: None,
            file,
            _folder: folder,
        })
    }

    /// Has `terragrunt destroy` apply the plan, so that the unit's `destroy` hooks run. Its
    /// stand-in gives the engine this plan in place of a new one.
    pub(super) fn applied_through(self, terragrunt: Runner<'a>) -> Self {
        Self {
            terragrunt: Some(terragrunt),
            ..self
        }
    }

    /// Returns the engine that made the plan, and that can read its state.
    pub fn engine(&self) -> &Engine<'a> {
        &self.engine
    }

    /// Applies the plan and shows the output. The caller must hold the state's lock, or have
    /// handed it over.
    ///
    /// If it fails, some resources may be gone already. If the engine could not write the state
    /// either, the error's hint says where the newer one has been kept.
    pub fn apply(self, locking: EngineLocking) -> Result<()> {
        let lock_flags: &[&str] = match locking {
            EngineLocking::Off => &["-lock=false"],
            // Someone's `plan` may take the lock in the moment of its handing over.
            EngineLocking::On => &["-lock=true", "-lock-timeout=60s"],
        };
        let file = self.file.to_string_lossy();
        let mut arguments = vec!["apply"];
        arguments.extend(lock_flags);
        arguments.extend(COMMON_FLAGS);
        arguments.extend(self.engine.apply_flags.iter().map(String::as_str));
        arguments.push(&file);

        let errored_file = self.engine.runner.folder.join(ERRORED_STATE);
        let from_earlier_run = fs::read(&errored_file).ok();
        let finished = self.run_apply(&arguments);
        // An engine that has failed twice at the same point writes the same bytes, and says so.
        let engine_names_it = finished
            .as_ref()
            .is_ok_and(|finished| finished.stderr.contains(ERRORED_STATE));

        let Err(error) = finished.and_then(Finished::into_stdout) else {
            return Ok(());
        };
        let is_of_this_run =
            |state: &Vec<u8>| engine_names_it || Some(state) != from_earlier_run.as_ref();
        match fs::read(&errored_file).ok().filter(is_of_this_run) {
            Some(state) => Err(rescue_state(&state, error)),
            None => Err(error),
        }
    }

    fn run_apply(&self, arguments: &[&str]) -> Result<Finished> {
        let Some(
            terragrunt @ Runner {
                relay: Some(relay), ..
            },
        ) = &self.terragrunt
        else {
            return self.engine.runner.run(arguments, Output::Shown);
        };
        let ordered = arguments.iter().map(ToString::to_string).collect();
        relay.set_order(Order::Apply(ordered))?;
        terragrunt.run(&["destroy", "-input=false"], Output::Shown)
    }
}

fn was_stopped_by_prevent_destroy(plan: &Finished) -> bool {
    let complained = |complaint: &&str| plan.stderr.contains(complaint);
    !plan.succeeded && PREVENT_DESTROY_COMPLAINTS.iter().any(complained)
}

/// Keeps a state that the engine could not write, and says so in the error's hint.
///
/// That is the only record of what has been destroyed, and its folder may be about to be removed.
fn rescue_state(state: &[u8], error: Error) -> Error {
    let hint = match keep_privately(state) {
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
