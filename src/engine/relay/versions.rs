//! Spares the engine the questions about its version, which Terragrunt asks twice at each start.
//!
//! The first is the **probe**. Before Terragrunt reads any setting, it runs the `tofu` on PATH to
//! see if there is one. So the stand-in is put on PATH under that name too, until its first start.

use super::protocol::{read_record, write_record};
use crate::base::Environment;
use crate::engine::temporary::link;
use serde::{Deserialize, Serialize};
use std::env::{join_paths, split_paths};
use std::fs;
use std::path::{Path, PathBuf};

/// The name under which Terragrunt looks for OpenTofu.
pub const PROBED_NAME: &str = "tofu";
/// The part of the relay's folder that is put on PATH.
const PROBE_FOLDER: &str = "bin";
/// The stand-in keeps here each [`Answer`] that it has had.
const ANSWERS_FILE: &str = "versions";

/// What an engine has said of its version.
#[derive(Serialize, Deserialize)]
struct Answer {
    engine: PathBuf,
    /// A version manager may choose another engine in another folder, such as a dependency's.
    asked_in: PathBuf,
    text: Vec<u8>,
}

/// Returns what an engine prints for `-version`, unless it fails. Each is asked once in a folder.
pub fn version_of(engine: &Path, relay: &Path, environment: &Environment) -> Option<Vec<u8>> {
    let here = std::path::absolute(".").ok()?;
    let file = relay.join(ANSWERS_FILE);
    let mut answers: Vec<Answer> = read_record(&file).unwrap_or_default();
    let fits = |answer: &&Answer| answer.engine == engine && answer.asked_in == here;
    if let Some(answer) = answers.iter().find(fits) {
        return Some(answer.text.clone());
    }

    let output = environment.command(engine).arg("-version").output();
    let text = output.ok().filter(|it| it.status.success())?.stdout;
    answers.push(Answer {
        engine: engine.into(),
        asked_in: here,
        text: text.clone(),
    });
    write_record(&file, &answers).ok()?;
    Some(text)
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
