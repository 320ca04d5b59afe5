//! Plans a unit against a state that it does not have, in a private copy of its prepared module.
//!
//! The copy gets a local backend from an override file. That file never lies in the unit's folder
//! or its cache, where one that a crash left behind would send later applies to the wrong state.

use super::direct::Engine;
use super::plan::EnginePlan;
use super::process::Output;
use super::relay::{Captured, without_backend_flags};
use super::saved_plan::{PlanError, SavedPlan};
use super::temporary::{link, private_folder};
use super::tools::{Tools, WORKSPACE_VARIABLE};
use crate::backend::DEFAULT_WORKSPACE;
use crate::base::Result;
use crate::hcl::quote;
use miette::{IntoDiagnostic, WrapErr};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};
use walkdir::{DirEntry, WalkDir};

/// Override files count in the order of their names, and this one must be the last.
const OVERRIDE_FILE: &str = "~tgorphan_override.tf";
const STATE_FILE: &str = "terraform.tfstate";
/// What earlier runs have left in a module's folder, and what would be large for nothing.
const NOT_COPIED: [&str; 5] = [
    ".git",
    ".terraform",
    ".terragrunt-cache",
    STATE_FILE,
    "terraform.tfstate.d",
];
/// These would lead the engine back to the unit's real backend.
const BACKEND_VARIABLES: [&str; 2] = ["TF_DATA_DIR", "TF_CLI_ARGS_init"];

/// A unit as Terragrunt would hand it to the engine. It holds secrets.
pub struct Rehearsal<'a> {
    pub(super) tools: Tools<'a>,
    pub(super) engine: PathBuf,
    pub(super) workspace: String,
    pub(super) init: Captured,
    pub(super) plan: Captured,
}

impl<'a> Rehearsal<'a> {
    /// Returns what the unit would plan if it had this state. `flags` are passed to `plan`. Neither
    /// the state nor the plan is on the disk any more when it returns.
    pub fn plan(
        &self,
        state: &[u8],
        flags: &[&str],
        output: Output,
    ) -> Result<EnginePlan, PlanError> {
        let private = private_folder()?;
        let folder = self
            .write_files(private.path(), state)
            .into_diagnostic()
            .wrap_err("cannot make a private copy of its module")?;

        let init = without_backend_flags(self.init.arguments.clone());
        let init: Vec<&str> = init.iter().map(String::as_str).collect();
        self.engine_in(&folder, &self.init)
            .runner
            .run_quietly(&init)?;

        let engine = self.engine_in(&folder, &self.plan);
        let mut flags = flags.to_vec();
        flags.extend(engine.variable_flags.iter().map(String::as_str));
        let run = |arguments: &[&str]| engine.runner.run(arguments, output);
        Ok(SavedPlan::make(&flags, run, || Ok(engine.clone()))?.plan)
    }

    /// Returns the engine as Terragrunt started it, but in the copy.
    fn engine_in(&self, folder: &Path, captured: &Captured) -> Engine<'a> {
        let mut engine = Engine::as_captured(&self.tools, &self.engine, captured);
        engine.runner.folder = folder.into();
        let environment = &mut engine.runner.environment;
        environment.remove_if(|name| BACKEND_VARIABLES.contains(&name));
        environment.set(WORKSPACE_VARIABLE, &self.workspace);
        engine
    }

    /// Writes the state and the copy of the module, and returns the copy's folder.
    fn write_files(&self, private: &Path, state: &[u8]) -> io::Result<PathBuf> {
        let workspaces = private.join("workspaces");
        let default_state = private.join(STATE_FILE);
        if self.workspace == DEFAULT_WORKSPACE {
            fs::write(&default_state, state)?;
        } else {
            let own = workspaces.join(&self.workspace);
            fs::create_dir_all(&own)?;
            fs::write(own.join(STATE_FILE), state)?;
        }

        let folder = link_surroundings(&self.plan.folder, &private.join("root"))?;
        copy_module(&self.plan.folder, &folder)?;
        let backend = format!(
            "terraform {{\n  backend \"local\" {{\n    path = {}\n    workspace_dir = {}\n  }}\n}}\n",
            quote(&default_state.to_string_lossy()),
            quote(&workspaces.to_string_lossy())
        );
        fs::write(folder.join(OVERRIDE_FILE), backend)?;
        Ok(folder)
    }
}

/// Repeats the path of a module below `root`, and returns the empty folder at its end. All else on
/// the way is linked, so that a path such as `../modules/vpc` leads where it did.
fn link_surroundings(module: &Path, root: &Path) -> io::Result<PathBuf> {
    let mut original = PathBuf::new();
    let mut copy = root.to_path_buf();
    fs::create_dir(&copy)?;
    for component in module.components() {
        if let Component::Normal(name) = component {
            // A folder far above the tree may be closed to us, and is then of no use to the module.
            for neighbour in fs::read_dir(&original).into_iter().flatten().flatten() {
                if neighbour.file_name() != name {
                    let _ = link(&neighbour.path(), &copy.join(neighbour.file_name()));
                }
            }
            copy.push(name);
            fs::create_dir(&copy)?;
        }
        original.push(component);
    }
    Ok(copy)
}

/// Copies a module's own folder, so that what `init` and the plan write there stays private.
fn copy_module(module: &Path, copy: &Path) -> io::Result<()> {
    let is_wanted = |entry: &DirEntry| !NOT_COPIED.iter().any(|name| entry.file_name() == *name);
    let entries = WalkDir::new(module).min_depth(1).into_iter();
    for entry in entries.filter_entry(is_wanted) {
        let entry = entry?;
        let at = copy.join(entry.relative_path());
        if entry.file_type().is_dir() {
            fs::create_dir(at)?;
        } else if entry.path().is_file() {
            fs::copy(entry.path(), at)?;
        } else {
            link(entry.path(), &at)?;
        }
    }
    Ok(())
}
