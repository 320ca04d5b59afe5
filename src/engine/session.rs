//! Terragrunt at work on one unit, from `init` to the plan, with the stand-in as its engine.
//!
//! The plan is made by `terragrunt plan`, so that no `destroy` hook runs before someone has said
//! yes. Whatever Terragrunt would give only to `destroy` is handed to the stand-in instead.

use super::direct::Engine;
use super::held_plan::HeldPlan;
use super::process::{Finished, Output, Runner};
use super::rehearsal::Rehearsal;
use super::relay::{Captured, NO_BACKEND_FLAG, Order, Relay};
use super::rendered::{Mocks, Rendered};
use super::saved_plan::{PlanError, SavedPlan};
use super::tools::WORKSPACE_VARIABLE;
use crate::backend::StateRef;
use crate::base::Result;
use crate::terragrunt::{ModuleTree, UnitConfig};
use crate::tfstate::State;
use serde_json::{Map, Value as Json};
use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// How the engines refuse to select or create a workspace while the variable is set.
const WORKSPACE_COMPLAINT: &str = "overridden using the TF_WORKSPACE";
/// While this file is in its cache, Terragrunt runs `init` before any other command.
const INIT_DUE_FILE: &str = ".terragrunt-init-required";

/// Units share a cache of providers, which Terragrunt turns on by itself for OpenTofu. Either engine
/// can fail if two runs of `init` fill it at once.
static INITIALISING: Mutex<()> = Mutex::new(());

/// One unit's runs of Terragrunt. Each method that runs it fails if it does.
pub struct Session<'a> {
    runner: Runner<'a>,
    relay: Arc<Relay>,
    has_legacy_cli: bool,
    /// Terragrunt is asked for this at most once, and only if it is needed.
    rendered: Option<Rendered>,
    /// The run that has initialised the unit, if that is still waiting to plan.
    held: Option<HeldPlan<'a>>,
}

impl<'a> Session<'a> {
    /// Takes a runner of Terragrunt that has the stand-in as its engine. Nothing is run yet.
    pub(super) fn new(runner: Runner<'a>, relay: Arc<Relay>, has_legacy_cli: bool) -> Self {
        Self {
            runner,
            relay,
            has_legacy_cli,
            rendered: None,
            held: None,
        }
    }

    /// Has Terragrunt find these outputs at a dependency's state, whatever is really there. They
    /// are in the form that a state has them.
    pub fn supply_outputs(&self, state: &StateRef, outputs: Map<String, Json>) -> Result<()> {
        self.relay.supply_outputs(state, outputs)
    }

    /// Returns the mocks that `terragrunt destroy` may use for the dependency in a folder.
    pub fn mocks_for_destroy(&mut self, dependency: &Path) -> Result<Option<Mocks>> {
        let unit_folder = self.runner.folder.clone();
        Ok(self.rendered()?.mocks_for_destroy(&unit_folder, dependency))
    }

    /// Adds to every plan the `extra_arguments` that are meant for `destroy` alone.
    pub fn take_arguments_for_destroy(&mut self, config: &UnitConfig) -> Result<()> {
        let labels = &config.only_for_destroy.extra_arguments;
        if labels.is_empty() {
            return Ok(());
        }
        let unit_folder = self.runner.folder.clone();
        let additions = self.rendered()?.arguments_for_destroy(&unit_folder, labels);
        self.relay.add_to_plan(additions)
    }

    fn rendered(&mut self) -> Result<&Rendered> {
        let rendered = match self.rendered.take() {
            Some(rendered) => rendered,
            None => Rendered::ask(&self.runner, self.has_legacy_cli)?,
        };
        Ok(self.rendered.insert(rendered))
    }

    /// Runs `init` with its hooks, which downloads the module and the providers.
    pub fn initialise(&mut self) -> Result<()> {
        let _turn = INITIALISING.lock().unwrap_or_else(PoisonError::into_inner);
        // With `-reconfigure`, a folder that was last used for another environment does not offer
        // to migrate that environment's state.
        let arguments = [
            "init",
            "-input=false",
            "-lock=false",
            "-reconfigure",
            "-no-color",
        ];
        self.run(&arguments, Output::Hidden)?.into_stdout()?;
        Ok(())
    }

    /// Does what [`Self::initialise`] does, in a run of Terragrunt that [`Self::plan_destroy`] can
    /// carry on. The unit must have no hooks, since those of `plan` would run already.
    pub fn initialise_for_destroy(&mut self) -> Result<()> {
        let turn = INITIALISING.lock().unwrap_or_else(PoisonError::into_inner);
        self.held = HeldPlan::start(&self.runner, &self.relay)?;
        drop(turn);
        if self.held.is_none() {
            self.relay.forget_plan();
            self.initialise()?;
        }
        Ok(())
    }

    /// Reads the module as `init` has left it. Fails if Terragrunt has skipped the unit.
    pub fn module(&self) -> Result<ModuleTree> {
        Ok(self.relay.captured_init()?.module())
    }

    /// Has the engine decrypt the unit's state, with whatever key it was given for `init`.
    pub fn decrypt_state(&self) -> Result<State> {
        let captured = self.relay.captured_init()?;
        Engine::as_captured(&self.runner.tools, self.relay.engine(), &captured).decrypt_state()
    }

    /// Returns what Terragrunt would hand to the engine for a plan.
    ///
    /// The unit's `plan` hooks run, but no plan is made. Fails if Terragrunt skips the unit.
    pub fn capture(&mut self) -> Result<Captured> {
        self.relay.set_order(Order::Capture)?;
        self.run(&["plan"], Output::Hidden)?.into_stdout()?;
        self.relay.captured()
    }

    /// Has Terragrunt prepare the unit, and returns it ready to be planned against other states.
    ///
    /// The unit's `init` and `plan` hooks run, but the engine never reaches its backend. On GCS
    /// even `init` would create a state there.
    pub fn rehearsal(mut self, workspace: &str) -> Result<Rehearsal<'a>> {
        self.relay.set_order(Order::KeepFromBackend)?;
        let init = ["init", NO_BACKEND_FLAG, "-input=false", "-no-color"];
        for arguments in [&init[..], &["plan"]] {
            let finished = self.run(arguments, Output::Hidden);
            self.keep_init_due();
            finished?.into_stdout()?;
        }
        Ok(Rehearsal {
            tools: self.runner.tools.clone(),
            engine: self.relay.engine().into(),
            workspace: workspace.into(),
            init: self.relay.captured_init()?,
            plan: self.relay.captured()?,
        })
    }

    /// Terragrunt believes that it has initialised its cache, so it is told that it still must.
    fn keep_init_due(&self) {
        if let Ok(Captured { folder, .. }) = self.relay.captured_init()
            && !same_folder(&folder, &self.runner.folder)
            && let Err(error) = fs::write(folder.join(INIT_DUE_FILE), "")
        {
            tracing::warn!("{} may need `terragrunt init`: {error}", folder.display());
        }
    }

    /// Plans to destroy the whole unit, and shows the plan. `terragrunt destroy` will apply it.
    pub fn plan_destroy(&mut self) -> Result<SavedPlan<'a>, PlanError> {
        if self.held.is_none() {
            self.relay.set_order(Order::Plan)?;
        }
        let plan = self.plan_with(&["-destroy", "-refresh=true"])?;
        Ok(plan.applied_through(self.runner.clone()))
    }

    /// Is like [`Self::plan_destroy`] for a unit that Terragrunt refuses to destroy. The engine
    /// will apply the plan by itself, so no `destroy` hook runs.
    pub fn plan_destroy_past_protection(&mut self) -> Result<SavedPlan<'a>, PlanError> {
        self.held = None;
        // Terragrunt looks for `destroy` and `-destroy` only among its own arguments.
        self.relay.set_order(Order::PlanToDestroy)?;
        self.plan_with(&["-refresh=true"])
    }

    fn plan_with(&mut self, flags: &[&str]) -> Result<SavedPlan<'a>, PlanError> {
        let relay = self.relay.clone();
        let tools = self.runner.tools.clone();
        // This fails if Terragrunt has skipped the unit, in which case there is no plan.
        let engine = || {
            Ok(Engine::as_captured(
                &tools,
                relay.engine(),
                &relay.captured()?,
            ))
        };
        let run = |arguments: &[&str]| match self.held.take() {
            Some(held) => held.resume(&arguments[1..]),
            None => self.run(arguments, Output::Shown),
        };
        SavedPlan::make(flags, run, engine)
    }

    /// Lets the unit's hooks select a workspace, which the engines refuse while the variable is
    /// set. The stand-in still sets it, so the plan is for the same state whichever they select.
    pub(super) fn let_hooks_select_workspace(&mut self) {
        let environment = &mut self.runner.environment;
        environment.remove_if(|name| name == WORKSPACE_VARIABLE);
    }

    /// Runs a command that changes no resource. If a hook turns out to select the workspace, in a
    /// way that its text did not show, the command is run again.
    fn run(&mut self, arguments: &[&str], output: Output) -> Result<Finished> {
        self.held = None;
        let finished = self.runner.run(arguments, output)?;
        let has_variable = self.runner.environment.get(WORKSPACE_VARIABLE).is_some();
        if finished.succeeded || !has_variable || !finished.mentions(WORKSPACE_COMPLAINT) {
            return Ok(finished);
        }
        self.let_hooks_select_workspace();
        self.runner.run(arguments, output)
    }
}

fn same_folder(first: &Path, second: &Path) -> bool {
    dunce::canonicalize(first).ok() == dunce::canonicalize(second).ok()
}
