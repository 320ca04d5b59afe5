//! Spares the engine the questions about its version, which Terragrunt asks twice at each start.
//!
//! The first is the **probe**. Before Terragrunt reads any setting, it runs the `tofu` on PATH to
//! see if there is one. So the stand-in is put on PATH under that name too, until its first start.

use super::records::{read_record, write_record};
use crate::base::Environment;
use crate::engine::temporary::link;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::env::{join_paths, split_paths};
use std::fs;
use std::path::{Path, PathBuf};

/// The name under which Terragrunt looks for OpenTofu.
pub const PROBED_NAME: &str = "tofu";
/// The part of the relay's folder that is put on PATH.
const PROBE_FOLDER: &str = "bin";

/// Where the stand-in keeps what each engine has said of its version.
#[derive(Serialize, Deserialize)]
pub struct KnownVersions {
    /// Several units may share it.
    pub file: PathBuf,
    /// They hold only here. A version manager may choose another engine for a dependency's folder.
    pub unit_folder: PathBuf,
}

impl KnownVersions {
    /// Returns what an engine prints for `-version` in the unit's folder, and asks it only once. It
    /// returns `None` in any other folder, and if the engine fails.
    pub fn of(&self, engine: &Path, environment: &Environment) -> Option<Vec<u8>> {
        if std::path::absolute(".").ok()? != self.unit_folder {
            return None;
        }
        let mut known: BTreeMap<PathBuf, Vec<u8>> = read_record(&self.file).unwrap_or_default();
        if let Some(answer) = known.remove(engine) {
            return Some(answer);
        }
        let output = environment.command(engine).arg("-version").output();
        let answer = output.ok().filter(|it| it.status.success())?.stdout;
        known.insert(engine.into(), answer.clone());
        write_record(&self.file, &known).ok()?;
        Some(answer)
    }
}

/// Has the next probe of a Terragrunt with these variables reach `stand_in`. If that cannot be
/// arranged, the probe just reaches the real engine.
pub fn intercept_probe(relay: &Path, stand_in: &Path, environment: &mut Environment) {
    let folder = relay.join(PROBE_FOLDER);
    let search_path = environment.get("PATH").into_iter().flat_map(split_paths);
    let search_path = join_paths(std::iter::once(folder.clone()).chain(search_path));
    if let Ok(search_path) = search_path
        && fs::create_dir_all(&folder).is_ok()
        && link(stand_in, &folder.join(PROBED_NAME)).is_ok()
    {
        environment.set("PATH", search_path);
    }
}

/// Undoes [`intercept_probe`], so that hooks and the engine find the real `tofu`.
pub fn stop_intercepting(relay: &Path, environment: &mut Environment) {
    let folder = relay.join(PROBE_FOLDER);
    // It is there only at the first start.
    let _ = fs::remove_file(folder.join(PROBED_NAME));
    if let Some(search_path) = environment.get("PATH")
        && let Ok(original) = join_paths(split_paths(search_path).filter(|it| *it != folder))
    {
        environment.set("PATH", original);
    }
}
