//! The mocks and the arguments that a unit has for `destroy`, as Terragrunt itself works them out.

use super::process::Runner;
use super::relay::Additions;
use super::temporary::private_folder;
use super::tools::redirects_engine;
use crate::base::Result;
use miette::{IntoDiagnostic, WrapErr, miette};
use path_clean::PathClean;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The parts that we need of a unit's rendered configuration. Terragrunt writes null for whatever
/// is not set. It holds secrets, so it has no `Debug`.
#[derive(Deserialize)]
pub struct Rendered {
    terraform: Option<TerraformBlock>,
    dependency: Option<BTreeMap<String, DependencyBlock>>,
}

#[derive(Deserialize)]
struct TerraformBlock {
    extra_arguments: Option<BTreeMap<String, ExtraArguments>>,
}

#[derive(Deserialize)]
struct ExtraArguments {
    commands: Option<Vec<String>>,
    arguments: Option<Vec<String>>,
    required_var_files: Option<Vec<String>>,
    optional_var_files: Option<Vec<String>>,
    env_vars: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
struct DependencyBlock {
    config_path: Option<String>,
    mock_outputs: Option<Map<String, Json>>,
    mock_outputs_allowed_terraform_commands: Option<Vec<String>>,
    mock_outputs_merge_strategy_with_state: Option<String>,
    mock_outputs_merge_with_state: Option<bool>,
}

/// The `mock_outputs` of one dependency.
pub struct Mocks {
    values: Map<String, Json>,
    /// Whether they also stand in for single outputs that the state lacks.
    fill_gaps: bool,
}

impl Mocks {
    /// Adds mocks to a state's outputs as Terragrunt would, and returns the names of those added.
    pub fn add_to(self, outputs: &mut Map<String, Json>) -> Vec<String> {
        if !outputs.is_empty() && !self.fill_gaps {
            return Vec::new();
        }
        let mut added = Vec::new();
        for (name, value) in self.values {
            if !outputs.contains_key(&name) {
                let output = json!({ "type": type_of(&value), "value": value });
                outputs.insert(name.clone(), output);
                added.push(name);
            }
        }
        added
    }
}

impl Rendered {
    /// Has Terragrunt render the unit. That reads its dependencies' outputs, and runs no hook of
    /// its own.
    pub(super) fn ask(terragrunt: &Runner<'_>, has_legacy_cli: bool) -> Result<Self> {
        let folder = private_folder()?;
        let file = folder.path().join("rendered.json");
        let path = file.to_string_lossy();
        if has_legacy_cli {
            terragrunt.run_quietly(&["render-json", "--terragrunt-json-out", &path])?;
        } else {
            terragrunt.run_quietly(&["render", "--json", "--write", "--out", &path])?;
        }
        let bytes = fs::read(&file)
            .into_diagnostic()
            .wrap_err("Terragrunt has rendered nothing")?;
        // The parser's own message is not passed on, because it can quote a secret.
        serde_json::from_slice(&bytes)
            .map_err(|_| miette!("what Terragrunt has rendered is not understood"))
    }

    /// Returns the mocks that are allowed for `destroy`, of the dependency in a folder.
    pub fn mocks_for_destroy(&self, unit_folder: &Path, dependency: &Path) -> Option<Mocks> {
        let blocks = self.dependency.iter().flat_map(BTreeMap::values);
        blocks
            .filter(|block| block.leads_to(unit_folder, dependency))
            .find_map(DependencyBlock::mocks_for_destroy)
    }

    /// Returns what the `extra_arguments` blocks with some labels pass to `destroy`, in that order.
    pub fn arguments_for_destroy(&self, unit_folder: &Path, labels: &[String]) -> Additions {
        let terraform = self.terraform.as_ref();
        let all_blocks = terraform.and_then(|terraform| terraform.extra_arguments.as_ref());
        let blocks = labels.iter().filter_map(|label| all_blocks?.get(label));

        let mut additions = Additions::default();
        for block in blocks.filter(|block| has_destroy(block.commands.as_deref())) {
            let arguments = &mut additions.arguments;
            arguments.extend(block.arguments.iter().flatten().cloned());

            let optional = block.optional_var_files.iter().flatten();
            let present = optional.filter(|file| unit_folder.join(file).exists());
            for file in block.required_var_files.iter().flatten().chain(present) {
                arguments.push(format!("-var-file={file}"));
            }
            for (name, value) in block.env_vars.iter().flatten() {
                if !redirects_engine(name) {
                    additions.variables.insert(name.clone(), value.clone());
                }
            }
        }
        additions
    }
}

impl DependencyBlock {
    /// A path may name a unit's file as well as its folder.
    fn leads_to(&self, unit_folder: &Path, dependency: &Path) -> bool {
        let Some(path) = &self.config_path else {
            return false;
        };
        let path = unit_folder.join(path).clean();
        path == dependency || (path.is_file() && path.parent() == Some(dependency))
    }

    fn mocks_for_destroy(&self) -> Option<Mocks> {
        let allowed = self.mock_outputs_allowed_terraform_commands.as_deref();
        let is_always_allowed = allowed.is_none_or(<[String]>::is_empty);
        if !is_always_allowed && !has_destroy(allowed) {
            return None;
        }
        let fill_gaps = match self.mock_outputs_merge_strategy_with_state.as_deref() {
            Some(strategy) => strategy != "no_merge",
            None => self.mock_outputs_merge_with_state == Some(true),
        };
        Some(Mocks {
            values: self.mock_outputs.clone()?,
            fill_gaps,
        })
    }
}

fn has_destroy(commands: Option<&[String]>) -> bool {
    let mut commands = commands.into_iter().flatten();
    commands.any(|command| command == "destroy")
}

/// Spells a value's type as a state does.
fn type_of(value: &Json) -> Json {
    match value {
        Json::Null | Json::String(_) => json!("string"),
        Json::Bool(_) => json!("bool"),
        Json::Number(_) => json!("number"),
        Json::Array(items) => json!(["tuple", items.iter().map(type_of).collect::<Json>()]),
        Json::Object(fields) => {
            let types = fields.iter().map(|(name, field)| (name, type_of(field)));
            json!(["object", types.collect::<Json>()])
        }
    }
}
