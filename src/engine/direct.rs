//! The engine in a folder that has been initialised, run with no Terragrunt and so with no hooks.

use super::backend_record::initialised_state;
use super::process::Runner;
use super::relay::Captured;
use super::tools::{Tools, WORKSPACE_VARIABLE};
use crate::backend::Address;
use crate::base::Result;
use crate::terragrunt::ModuleTree;
use crate::tfstate::{Detail, State};
use miette::{IntoDiagnostic, WrapErr, bail};
use std::path::Path;

/// The engine, with the folder and the variables that it plans with. It holds secrets.
#[derive(Clone)]
pub struct Engine<'a> {
    pub(super) runner: Runner<'a>,
    /// The `-var` and `-var-file` flags that it plans with.
    pub(super) variable_flags: Vec<String>,
    /// The same flags if OpenTofu may need them for its key, and otherwise none.
    key_flags: Vec<String>,
    /// The flags that still count beside a saved plan.
    pub(super) apply_flags: Vec<String>,
}

impl<'a> Engine<'a> {
    /// Takes a runner of the engine. `captured` is what Terragrunt has prepared for it, if anything.
    pub(super) fn new(
        runner: Runner<'a>,
        variable_flags: Vec<String>,
        captured: Option<&Captured>,
    ) -> Self {
        let module = captured.map(Captured::module).unwrap_or_default();
        let is_encrypting = module.encryption_blocks().next().is_some();
        let mut key_flags = Vec::new();
        if is_encrypting {
            key_flags.clone_from(&variable_flags);
        }

        let limits = captured.iter().flat_map(|it| it.flag_values("parallelism"));
        let mut apply_flags: Vec<_> = limits.map(|it| format!("-parallelism={it}")).collect();
        // A saved plan cannot hold its own key, or the value of an ephemeral variable. Engines that
        // predate those features refuse any variable beside it.
        if is_encrypting || has_ephemeral_variable(&module) {
            apply_flags.extend(variable_flags.iter().cloned());
        }
        Self {
            runner,
            variable_flags,
            key_flags,
            apply_flags,
        }
    }

    /// Returns the engine just as Terragrunt has started it.
    pub(super) fn as_captured(tools: &Tools<'a>, program: &Path, captured: &Captured) -> Self {
        let runner = Runner {
            tools: tools.clone(),
            program: program.into(),
            folder: captured.folder.clone(),
            environment: captured.environment.iter().collect(),
            relay: None,
        };
        Self::new(runner, captured.variable_flags(), Some(captured))
    }

    /// Has the engine download its state and decrypt it. Fails if it lacks the key.
    pub fn decrypt_state(&self) -> Result<State> {
        let pulled = self
            .run_with_key(&["state", "pull"], &[])
            .wrap_err("cannot decrypt its state")?;
        // A warning may come before the state.
        let start = pulled.find("{\"version\"").unwrap_or(0);
        let state = State::read(&pulled.as_bytes()[start..], Detail::Full).into_diagnostic()?;
        if !state.content.is_legible() {
            bail!("the engine did not decrypt its state");
        }
        Ok(state)
    }

    /// Returns the state that it works on, or `None` if we cannot tell.
    pub(super) fn state_address(&self) -> Option<Address> {
        let environment = &self.runner.environment;
        let state = initialised_state(&self.runner.folder, environment)?;
        let workspace = environment.get(WORKSPACE_VARIABLE)?;
        Some(state.in_workspace(workspace).address)
    }

    /// Runs a command that reads the state or a plan, either of which may be encrypted.
    pub(super) fn run_with_key(&self, command: &[&str], operands: &[&str]) -> Result<String> {
        let mut arguments = command.to_vec();
        arguments.extend(self.key_flags.iter().map(String::as_str));
        arguments.extend(operands);
        self.runner.run_quietly(&arguments)
    }
}

fn has_ephemeral_variable(module: &ModuleTree) -> bool {
    let mut variables = module.blocks("variable");
    variables.any(|(_, block)| block.body.attribute("ephemeral").is_some())
}
