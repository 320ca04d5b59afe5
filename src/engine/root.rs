//! The generated root of `--from state`: a root module with a backend, providers and no resources.
//!
//! A plain `plan` of it destroys every instance that is not moved aside and `removed`. It must not
//! be `plan -destroy`, which would destroy what is `removed` too, and would widen each `-target`
//! to every instance of the resources that depend on it.

use super::direct::Engine;
use super::lift::Lifted;
use super::process::{Output, Runner};
use super::relay::Captured;
use super::removals::{Removals, checked_address};
use super::saved_plan::{PlanError, SavedPlan};
use super::temporary::{link, private_folder};
use super::tools::{Tools, redirects_engine};
use super::version_pins::copy_version_pins;
use crate::backend::BackendBlock;
use crate::base::{Environment, Result};
use crate::terragrunt::{LOCK_FILE, is_engine_file};
use crate::tfstate::Instance;
use miette::{IntoDiagnostic, WrapErr};
use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;
use tempfile::TempDir;

/// What to generate a root from, and what its plan is to do.
pub struct Request<'a> {
    /// The engine's full path.
    pub engine: &'a Path,
    /// Where the unit is or was in the live tree, or else the working directory.
    pub unit_folder: &'a Path,
    /// The state's workspace.
    pub workspace: &'a str,
    /// The backend block that leads to the state.
    pub backend: BackendBlock,
    /// The provider blocks, with all that they refer to.
    pub lifted: &'a Lifted,
    /// Environment variables for the engine, such as the unit's inputs as `TF_VAR_*`.
    pub variables: BTreeMap<String, String>,
    /// The unit's `.terraform.lock.hcl`, which pins providers that can read its state.
    pub lock_file: Option<&'a [u8]>,
    /// What Terragrunt prepared, if it was asked to. It wins over `variables` and `lock_file`.
    pub captured: Option<&'a Captured>,
    /// The instances to drop from the state without destroying them.
    pub forget: Vec<&'a Instance>,
    /// The only instances to destroy, or `None` to destroy all that are not forgotten.
    pub destroy_only: Option<Vec<&'a Instance>>,
}

/// An initialised root in a private folder. Keep it until its plans have been applied.
pub struct GeneratedRoot<'a> {
    engine: Engine<'a>,
    /// The flags that make a plan do what was requested.
    request_flags: Vec<String>,
    _folder: TempDir,
}

impl<'a> GeneratedRoot<'a> {
    /// Writes the root and runs `init` in it.
    ///
    /// Fails if `init` does, if an address is malformed, or if the engine is too old to forget.
    pub fn new(tools: &Tools<'a>, request: &Request<'_>) -> Result<Self> {
        let folder = private_folder()?;
        let prepared_folder = request.captured.map(|captured| captured.folder.as_path());
        copy_version_pins(
            prepared_folder.unwrap_or(request.unit_folder),
            folder.path(),
        )?;
        let runner = Runner {
            tools: tools.clone(),
            program: request.engine.into(),
            folder: folder.path().into(),
            environment: engine_environment(tools, request),
            relay: None,
        };
        let removals = Removals::new(&runner, &request.forget)?;
        let request_flags = request_flags(request, &removals)?;

        write_files(folder.path(), request, &removals)
            .into_diagnostic()
            .wrap_err("cannot write the generated root")?;
        let variable_flags = request.captured.map(var_file_flags).unwrap_or_default();
        let engine = Engine::new(runner, variable_flags, request.captured);
        engine.run_with_key(&["init", "-input=false", "-lock=false", "-no-color"], &[])?;
        Ok(Self {
            engine,
            request_flags,
            _folder: folder,
        })
    }

    /// Returns the engine, which can read the root's state.
    pub fn engine(&self) -> &Engine<'a> {
        &self.engine
    }

    /// Plans what was requested, and shows the plan. Fails if it cannot be made or read.
    pub fn plan(&self) -> Result<SavedPlan<'a>, PlanError> {
        let flags: Vec<&str> = self.request_flags.iter().map(String::as_str).collect();
        self.plan_with(&flags)
    }

    /// Plans to drop the data sources that the lifted providers read, which a plain plan keeps.
    ///
    /// This is `plan -destroy`, so call it only once the state has no resource left.
    pub fn plan_dropping_data(&self) -> Result<SavedPlan<'a>, PlanError> {
        self.plan_with(&["-destroy", "-refresh=false"])
    }

    fn plan_with(&self, flags: &[&str]) -> Result<SavedPlan<'a>, PlanError> {
        let mut flags = flags.to_vec();
        flags.extend(self.engine.variable_flags.iter().map(String::as_str));
        let run = |arguments: &[&str]| self.engine.runner.run(arguments, Output::Shown);
        SavedPlan::make(&flags, run, || Ok(self.engine.clone()))
    }
}

/// Returns the engine's variables. Where two sources set one, the later source here wins.
fn engine_environment(tools: &Tools<'_>, request: &Request<'_>) -> Environment {
    let mut environment = tools.engine_environment(request.workspace);
    for (name, value) in &request.variables {
        environment.set(name, value);
    }
    if let Some(captured) = request.captured {
        for (name, value) in &captured.environment {
            if !redirects_engine(name) {
                environment.set(name, value);
            }
        }
        // A `-var` becomes a variable too, because anyone on the machine can read arguments.
        for assignment in captured.flag_values("var") {
            if let Some((name, value)) = assignment.split_once('=') {
                environment.set(&format!("TF_VAR_{name}"), value);
            }
        }
    }
    environment.remove_if(|name| request.backend.replaced_variables.contains(&name));
    environment
}

/// Returns the unit's `-var-file` flags, with paths that hold outside Terragrunt's folder.
fn var_file_flags(captured: &Captured) -> Vec<String> {
    let files = captured.flag_values("var-file").into_iter();
    files
        .map(|file| format!("-var-file={}", captured.folder.join(file).display()))
        .collect()
}

/// Returns the flags that narrow a plan to the request. Fails if an address is malformed.
fn request_flags(request: &Request<'_>, removals: &Removals) -> Result<Vec<String>> {
    let mut flags = Vec::new();
    if let Some(instances) = &request.destroy_only {
        for address in &removals.targets {
            flags.push(format!("-target={address}"));
        }
        for instance in instances {
            flags.push(format!("-target={}", checked_address(&instance.address)?));
        }
    }
    // Refreshing shows which resources are gone already, which matters only for destroying them.
    let only_forgets = request.destroy_only.as_ref().is_some_and(Vec::is_empty);
    flags.push(format!("-refresh={}", !only_forgets));
    flags.push("-compact-warnings".into());
    Ok(flags)
}

fn write_files(root: &Path, request: &Request<'_>, removals: &Removals) -> io::Result<()> {
    let backend = request.backend.to_hcl();
    let state_file = format!("terraform {{\n{backend}}}\n{}", removals.blocks);
    fs::write(root.join("state.tf"), state_file)?;

    for module in request.lifted.modules() {
        let folder = root.join(module.folder);
        fs::create_dir_all(&folder)?;
        fs::write(folder.join("providers.tf"), module.text)?;
    }

    let prepared_lock_file = request
        .captured
        .and_then(|captured| fs::read(captured.folder.join(LOCK_FILE)).ok());
    if let Some(lock_file) = prepared_lock_file.as_deref().or(request.lock_file) {
        fs::write(root.join(LOCK_FILE), lock_file)?;
    }
    if let Some(captured) = request.captured {
        link_supporting_files(&captured.folder, root)?;
    }
    Ok(())
}

/// Links the files beside a prepared module's code into the root.
///
/// A provider block may read them, and the engine loads `*.auto.tfvars` by itself.
fn link_supporting_files(module_folder: &Path, root: &Path) -> io::Result<()> {
    let Ok(entries) = fs::read_dir(module_folder) else {
        return Ok(());
    };
    for entry in entries {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        // The prefix covers `.terraform`, the lock file and Terragrunt's own bookkeeping.
        let is_working_data = name.starts_with(".terra") || name.contains(".tfstate");
        let destination = root.join(&name);
        if !is_engine_file(&name) && !is_working_data && !destination.exists() {
            link(&entry.path(), &destination)?;
        }
    }
    Ok(())
}
