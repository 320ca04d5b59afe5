//! What Terragrunt hands to the engine for a plan, as the stand-in saw it.

use super::protocol::read_record;
use crate::files::Disk;
use crate::terragrunt::ModuleTree;
use path_clean::PathClean;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Where `init` notes the folder of each module. A root that calls no module has no such file.
const MODULE_MANIFEST: &str = ".terraform/modules/modules.json";

/// How Terragrunt started `plan`. It holds secrets, so it has no `Debug`.
#[derive(Serialize, Deserialize)]
pub struct Captured {
    /// The folder with the prepared module, which is usually in `.terragrunt-cache`.
    pub folder: PathBuf,
    /// The engine's arguments, with those of `extra_arguments`.
    pub arguments: Vec<String>,
    /// The engine's variables, with the unit's inputs as `TF_VAR_*`.
    pub environment: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<InstalledModule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct InstalledModule {
    /// The names of the calls that lead to it, joined with dots.
    key: String,
    dir: PathBuf,
}

impl Captured {
    /// Reads the module as `init` left it, with the remote modules that it downloaded.
    pub fn module(&self) -> ModuleTree {
        let manifest: Manifest =
            read_record(&self.folder.join(MODULE_MANIFEST)).unwrap_or_default();
        let downloaded = manifest
            .modules
            .into_iter()
            .map(|module| (module.key, self.folder.join(module.dir).clean()))
            .collect();
        ModuleTree::read(&Disk::default(), &self.folder, &downloaded)
    }

    /// Returns each value that was given for a flag, which is named without its dash.
    ///
    /// The engines accept `-flag value` and `-flag=value`, and two dashes as well as one.
    pub fn flag_values(&self, flag: &str) -> Vec<&str> {
        let mut values = Vec::new();
        let mut words = self.arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                continue;
            }
            let undashed = word.trim_start_matches('-');
            let value = match undashed.split_once('=') {
                Some((name, value)) if name == flag => Some(value),
                None if undashed == flag => words.next(),
                _ => None,
            };
            if let Some(value) = value {
                values.push(value);
            }
        }
        values
    }
}
