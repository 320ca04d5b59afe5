//! What Terragrunt hands to the engine, as the stand-in saw it.

use super::records::read_record;
use crate::files::Disk;
use crate::terragrunt::ModuleTree;
use path_clean::PathClean;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// Where `init` notes the folder of each module. A root that calls no module has no such file.
const MODULE_MANIFEST: &str = ".terraform/modules/modules.json";

/// How Terragrunt started `init` or `plan`. It holds secrets, so it has no `Debug`.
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
    pub fn flag_values(&self, flag: &str) -> Vec<&str> {
        let found = self.flags_among(&[flag]).into_iter();
        found.map(|(_, value)| value).collect()
    }

    /// Returns the `-var` and `-var-file` flags in their order, which decides which value wins.
    pub fn variable_flags(&self) -> Vec<String> {
        let found = self.flags_among(&["var", "var-file"]).into_iter();
        found
            .map(|(name, value)| format!("-{name}={value}"))
            .collect()
    }

    /// The engines accept `-flag value` and `-flag=value`, and two dashes as well as one.
    fn flags_among(&self, names: &[&str]) -> Vec<(&str, &str)> {
        let mut found = Vec::new();
        let mut words = self.arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if !word.starts_with('-') {
                continue;
            }
            let undashed = word.trim_start_matches('-');
            let flag = match undashed.split_once('=') {
                Some((name, value)) if names.contains(&name) => Some((name, value)),
                None if names.contains(&undashed) => words.next().map(|value| (undashed, value)),
                _ => None,
            };
            found.extend(flag);
        }
        found
    }
}
