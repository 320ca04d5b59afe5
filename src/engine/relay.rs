//! This program, standing in for the engine when Terragrunt starts it.
//!
//! From there it sees remote modules, dependency outputs and `extra_arguments` as the engine does. It can also apply a
//! plan in the very environment that made it, and be interrupted without Terragrunt repeating the signal.

use super::private_folder;
use crate::base::{Environment, Error, Result};
use crate::files::Disk;
use crate::terragrunt::ModuleTree;
use miette::{IntoDiagnostic, WrapErr};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

/// Started under this name, the program is the stand-in.
pub const RELAY_NAME: &str = "tgorphan-engine";
const FOLDER_VARIABLE: &str = "TGORPHAN_RELAY";
const ORDERS_FILE: &str = "orders";
const RECORD_FILE: &str = "record";
const PROCESS_FILE: &str = "process";

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Record how `plan` is started, and do not run it.
    Capture,
    /// Record it, and run it.
    Plan,
    /// Run the engine with these arguments in place of `apply` or `destroy`.
    Apply(Vec<String>),
}

/// How Terragrunt started `plan`. It holds secrets, so it has no `Debug`.
#[derive(Serialize, Deserialize)]
pub struct Captured {
    pub folder: PathBuf,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
}

/// Our side: a private folder with the stand-in, its orders and its records.
pub struct Relay {
    folder: TempDir,
    engine: PathBuf,
}

impl Relay {
    pub fn new(own_path: &Path, engine: &Path, order: Order) -> Result<Self> {
        let relay = Self {
            folder: private_folder()?,
            engine: engine.into(),
        };
        link(own_path, &relay.program())
            .into_diagnostic()
            .wrap_err("cannot stand in for the engine")?;
        relay.order(order)?;
        Ok(relay)
    }

    pub fn program(&self) -> PathBuf {
        self.folder
            .path()
            .join(RELAY_NAME)
            .with_extension(std::env::consts::EXE_EXTENSION)
    }

    pub fn add_to(&self, environment: &mut Environment) {
        environment.set(FOLDER_VARIABLE, self.folder.path());
    }

    pub fn order(&self, order: Order) -> Result<()> {
        write(
            &self.folder.path().join(ORDERS_FILE),
            &(&self.engine, order),
        )
    }

    pub fn captured(&self) -> Result<Captured> {
        let skipped = |_| {
            Error::msg(
                "Terragrunt did not start the engine; an `exclude` block or `skip` may leave the unit out",
            )
        };
        read(&self.folder.path().join(RECORD_FILE)).map_err(skipped)
    }

    /// The engine that is applying, which leads a process group of its own.
    pub fn applying_process(&self) -> Option<u32> {
        read(&self.folder.path().join(PROCESS_FILE)).ok()
    }
}

fn write(file: &Path, value: &impl Serialize) -> Result<()> {
    fs::write(
        file,
        serde_json::to_vec(value)
            .into_diagnostic()
            .wrap_err("cannot write a record")?,
    )
    .into_diagnostic()
    .wrap_err("cannot write a record")
}

fn read<T: serde::de::DeserializeOwned>(file: &Path) -> Result<T> {
    serde_json::from_slice(
        &fs::read(file)
            .into_diagnostic()
            .wrap_err("cannot read a record")?,
    )
    .into_diagnostic()
    .wrap_err("cannot read a record")
}

/// The stand-in's side. Gives the exit code.
pub fn relay(arguments: &[OsString], environment: &Environment) -> Result<u8> {
    let folder = Path::new(
        environment
            .get(FOLDER_VARIABLE)
            .ok_or_else(|| Error::msg(format!("{FOLDER_VARIABLE} is not set")))?,
    );
    let (engine, order): (PathBuf, Order) = read(&folder.join(ORDERS_FILE))?;
    let words: Vec<String> = arguments
        .iter()
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    match (words.first().map(String::as_str), order) {
        (Some("plan"), order @ (Order::Capture | Order::Plan)) => {
            let captured = Captured {
                folder: std::path::absolute(".")
                    .into_diagnostic()
                    .wrap_err("cannot find the working folder")?,
                arguments: words,
                environment: environment
                    .pairs()
                    .map(|(name, value)| (name.into(), value.into()))
                    .collect(),
            };
            write(&folder.join(RECORD_FILE), &captured)?;
            if matches!(order, Order::Capture) {
                return Ok(0);
            }
        }
        (Some("apply" | "destroy"), Order::Apply(mut ours)) => {
            let planned: Captured = read(&folder.join(RECORD_FILE))?;
            // Of the unit's own arguments, only this one means anything beside a saved plan.
            ours.splice(
                1..1,
                words
                    .into_iter()
                    .filter(|word| word.starts_with("-parallelism=")),
            );
            write(&folder.join(PROCESS_FILE), &std::process::id())?;
            let mut command = Environment::from_iter(planned.environment).command(engine);
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut command, 0);
            return become_engine(command.args(ours).current_dir(planned.folder));
        }
        _ => {}
    }
    become_engine(environment.command(engine).args(arguments))
}

#[cfg(unix)]
fn become_engine(command: &mut Command) -> Result<u8> {
    Err(std::os::unix::process::CommandExt::exec(command))
        .into_diagnostic()
        .wrap_err("cannot run the engine")
}

#[cfg(not(unix))]
fn become_engine(command: &mut Command) -> Result<u8> {
    Ok(command
        .status()
        .into_diagnostic()
        .wrap_err("cannot run the engine")?
        .code()
        .and_then(|code| code.try_into().ok())
        .unwrap_or(1))
}

#[cfg(unix)]
pub fn link(target: &Path, at: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(not(unix))]
pub fn link(target: &Path, at: &Path) -> std::io::Result<()> {
    if target.is_dir() {
        Ok(())
    } else {
        fs::copy(target, at).map(drop)
    }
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
        let manifest: Manifest =
            read(&self.folder.join(".terraform/modules/modules.json")).unwrap_or_default();
        let downloaded = manifest
            .modules
            .into_iter()
            .map(|module| (module.key, path_clean::clean(self.folder.join(module.dir))));
        ModuleTree::read(&Disk::default(), &self.folder, &downloaded.collect())
    }

    /// The values of one flag, given as `-flag value` or `-flag=value`.
    pub fn flag_values(&self, flag: &str) -> Vec<&str> {
        let (mut values, mut words) = (Vec::new(), self.arguments.iter());
        while let Some(word) = words.next() {
            match word
                .strip_prefix('-')
                .and_then(|word| word.trim_start_matches('-').strip_prefix(flag))
            {
                Some("") => values.extend(words.next().map(String::as_str)),
                rest => values.extend(rest.and_then(|rest| rest.strip_prefix('='))),
            }
        }
        values
    }
}
