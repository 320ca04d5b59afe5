//! Learns what Terragrunt would hand to the engine, by standing in for the engine.
//!
//! That is the only way to see remote modules, dependency outputs and `extra_arguments` as the engine sees them.

use super::{Terragrunt, private_folder};
use crate::base::{Context, Environment, Failure, Result};
use crate::tree::{Disk, ModuleTree};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// Started under this name, the program is the stand-in.
pub const RELAY_NAME: &str = "tgorphan-engine";
const ENGINE_VARIABLE: &str = "TGORPHAN_RELAY_ENGINE";
const RECORD_VARIABLE: &str = "TGORPHAN_RELAY_RECORD";

/// How Terragrunt started `plan`. It holds secrets, so it has no `Debug`.
#[derive(Serialize, Deserialize)]
pub struct Captured {
    pub folder: PathBuf,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
}

/// Records `plan`, and passes every other command to the real engine. Gives the exit code.
pub fn relay(arguments: &[OsString], environment: &Environment) -> Result<u8> {
    let variable = |name: &str| environment.get(name).ok_or_else(|| Failure::new(format!("{name} is not set")));
    if arguments.first().is_none_or(|command| command != "plan") {
        let status = environment
            .command(variable(ENGINE_VARIABLE)?)
            .args(arguments)
            .status()
            .context("cannot run the engine")?;
        return Ok(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1));
    }
    let captured = Captured {
        folder: std::path::absolute(".").context("cannot find the working folder")?,
        arguments: arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect(),
        environment: environment.pairs().map(|(name, value)| (name.into(), value.into())).collect(),
    };
    fs::write(variable(RECORD_VARIABLE)?, serde_json::to_vec(&captured).context("cannot record the run")?)
        .context("cannot record the run")?;
    Ok(0)
}

impl Terragrunt<'_> {
    pub fn capture(&self, folder: &Path, workspace: &str, engine: &Path) -> Result<Captured> {
        let private = private_folder()?;
        let (stand_in, record) = (
            private.path().join(RELAY_NAME).with_extension(std::env::consts::EXE_EXTENSION),
            private.path().join("record"),
        );
        link(&self.tools.own_path, &stand_in).context("cannot stand in for the engine")?;
        let mut runner = self.runner(folder, workspace, Some(&stand_in));
        runner.environment.set(ENGINE_VARIABLE, engine);
        runner.environment.set(RECORD_VARIABLE, &record);
        Self::init(&runner)?;
        runner.quietly(&["plan"])?;
        serde_json::from_slice(&fs::read(record).context("Terragrunt did not start the engine")?)
            .context("cannot read the record")
    }
}

#[cfg(unix)]
pub fn link(target: &Path, at: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(not(unix))]
pub fn link(target: &Path, at: &Path) -> std::io::Result<()> {
    if target.is_dir() { Ok(()) } else { fs::copy(target, at).map(drop) }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<Downloaded>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Downloaded {
    key: String,
    dir: PathBuf,
}

impl Captured {
    /// The module as `init` left it, with the modules that it downloaded.
    pub fn module(&self) -> ModuleTree {
        let manifest = fs::read(self.folder.join(".terraform/modules/modules.json")).unwrap_or_default();
        let manifest: Manifest = serde_json::from_slice(&manifest).unwrap_or_default();
        let downloaded =
            manifest.modules.into_iter().map(|module| (module.key, path_clean::clean(self.folder.join(module.dir))));
        ModuleTree::read(&Disk::default(), &self.folder, &downloaded.collect())
    }

    /// The values of one flag, given as `-flag value` or `-flag=value`.
    pub fn flag_values(&self, flag: &str) -> Vec<&str> {
        let value =
            |(index, argument): (usize, &'_ String)| match argument.trim_start_matches('-').strip_prefix(flag)? {
                "" => Some((index + 1, 0)),
                rest => Some((index, argument.len() - rest.strip_prefix('=')?.len())),
            };
        let places =
            self.arguments.iter().enumerate().filter(|(_, argument)| argument.starts_with('-')).filter_map(value);
        places.filter_map(|(index, start)| self.arguments.get(index)?.get(start..)).collect()
    }
}
