//! What a destroy needs to know of a unit's configuration, beyond its address.

use super::config::{Choices, Run, Scope, field};
use super::module::{ModuleSource, WorkingFile, is_engine_file};
use super::{ModuleTree, Resolver, STACK_FILE, Site, Unit, parse_file};
use crate::base::paths::{folder_of, relative_name};
use crate::hcl::{self, Gap, Value};
use path_clean::PathClean;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

#[derive(Default)]
pub struct UnitConfig {
    /// Terragrunt's own setting. One that cannot be worked out counts as set.
    pub prevent_destroy: bool,
    /// With other variables, `prevent_destroy` may be set.
    pub protection_varies: bool,
    /// `terraform_binary`.
    pub engine: Option<String>,
    pub module: ModuleTree,
    pub lock_file: Option<Arc<[u8]>>,
    /// The labels of the hooks that run for `destroy` and not for `apply`.
    pub destroy_hooks: Vec<String>,
    /// Each as Terragrunt would pass it to the engine, or why only Terragrunt can tell.
    pub inputs: BTreeMap<String, Result<String, String>>,
    /// Why variables or credentials may reach the engine in a way that only Terragrunt can tell.
    pub needs_terragrunt: Option<String>,
    /// The units whose outputs it reads.
    pub outputs_from: Vec<String>,
    /// A file that its inputs read, and that is not there.
    pub missing_file: Option<PathBuf>,
}

impl Resolver<'_> {
    pub fn unit_config(&self, unit: &Unit) -> Option<UnitConfig> {
        let site = Site {
            folder: folder_of(&unit.declared_in).into(),
            is_stack: unit.declared_in.ends_with(STACK_FILE),
        };
        let mut found = None;
        self.expand(
            &site,
            &self.environments.current,
            false,
            &mut |member, _| {
                if let Ok((file, document)) = &member.file
                    && relative_name(self.root, member.folder) == unit.path
                {
                    let (run, scope) =
                        Run::start(member.around, file, document, Choices::default());
                    found = Some(self.read_unit_config(&run, &scope));
                }
            },
        );
        found
    }

    fn read_unit_config(&self, run: &Run<'_>, unit: &Scope) -> UnitConfig {
        let attribute = |name: &str| {
            Some(Value::deferred(run.attribute(unit, "", name))).filter(|value| !value.is_null())
        };
        let mut unit_config = UnitConfig {
            prevent_destroy: attribute("prevent_destroy")
                .is_some_and(|value| value.to_bool().unwrap_or(true)),
            protection_varies: !run.observed.take().variables.is_empty(),
            destroy_hooks: destroy_hooks(run, unit),
            engine: attribute("terraform_binary")
                .and_then(|value| Some(value.to_text().ok()?.to_string())),
            needs_terragrunt: attribute("iam_role").map(|_| "it assumes a role".into()),
            ..UnitConfig::default()
        };
        if let Err(gap) = read_module(run, unit, &mut unit_config) {
            unit_config.module.missing = Some(gap.problem().reason.clone());
        }
        if let Err(gap) = read_environment(run, unit, &mut unit_config) {
            unit_config.needs_terragrunt = Some(gap.problem().reason.clone());
        }
        let _ = run.each_block(unit, "", "dependency", |scope, block| {
            let is = |name: &str, value: bool| {
                run.flag(scope, &block.body, name)
                    .is_ok_and(|flag| flag == Some(value))
            };
            if let (false, Ok(path)) = (
                is("skip_outputs", true) || is("enabled", false),
                run.text_argument(scope, block, "config_path"),
            ) {
                unit_config
                    .outputs_from
                    .push(relative_name(self.root, &unit.folder.join(&*path).clean()));
            }
        });
        let values =
            [run.inputs(unit), run.all_locals(unit)].map(|value| value.unwrap_or_else(Value::Gap));
        unit_config.missing_file =
            values
                .iter()
                .flat_map(Value::gaps)
                .find_map(|gap| match &gap.problem().cause {
                    hcl::Cause::MissingFile(path) => Some(path.clone()),
                    _ => None,
                });
        unit_config
    }
}

fn destroy_hooks(run: &Run<'_>, unit: &Scope) -> Vec<String> {
    let mut labels = Vec::new();
    for kind in ["before_hook", "after_hook"] {
        let _ = run.each_block(unit, "terraform", kind, |scope, hook| {
            let commands = run
                .argument(scope, &hook.body, "commands")
                .and_then(|list| list.ok()?.texts().ok())
                .unwrap_or_default();
            if commands.contains(&"destroy".into()) && !commands.contains(&"apply".into()) {
                labels.push(hook.label().into());
            }
        });
    }
    labels
}

fn read_module(run: &Run<'_>, unit: &Scope, unit_config: &mut UnitConfig) -> Result<(), Gap> {
    let source = run.module_source(unit)?;
    let folder = if let ModuleSource::Local(folder) = &source {
        folder
    } else {
        &unit.folder
    };
    unit_config.lock_file = [&unit.folder, folder]
        .iter()
        .find_map(|folder| run.bytes(&folder.join(LOCK_FILE)).ok());
    if !run
        .working_files(unit, &source, |name| name.contains(".tfvars"))?
        .is_empty()
    {
        unit_config.needs_terragrunt = Some("it has a tfvars file".into());
    }
    let documents = run
        .working_files(unit, &source, is_engine_file)?
        .into_iter()
        .map(|(name, file)| match file {
            WorkingFile::Written(path) => parse_file(&path, &run.bytes(&path)?),
            WorkingFile::Generated(generated) => {
                let contents = run
                    .generated_argument(&generated, "contents")
                    .unwrap_or(Ok("".into()))?
                    .to_text()?;
                parse_file(&folder.join(name), contents.as_bytes())
            }
        });
    unit_config.module = ModuleTree::around(run.around.files, folder, documents.collect());
    if matches!(source, ModuleSource::Remote) {
        unit_config.module.missing = Some("its module is remote".into());
    }
    Ok(())
}

fn read_environment(run: &Run<'_>, unit: &Scope, unit_config: &mut UnitConfig) -> Result<(), Gap> {
    let text = |value: &Value| match (value, value.gaps().first()) {
        (_, Some(gap)) => Err(gap.problem().reason.clone()),
        (Value::String(text), _) => Ok(text.to_string()),
        _ => hcl::encode_json(value).map_err(|gap| gap.problem().reason.clone()),
    };
    let inputs = run.inputs(unit)?;
    for (name, value) in if inputs.is_null() {
        None
    } else {
        Some(inputs.fields()?)
    }
    .into_iter()
    .flatten()
    {
        // As in Terragrunt, the caller's own variable wins.
        if !value.is_null()
            && run
                .around
                .variables
                .environment
                .get(&format!("TF_VAR_{name}"))
                .is_none()
        {
            unit_config.inputs.insert(name.to_string(), text(value));
        }
    }
    run.each_block(unit, "terraform", "extra_arguments", |_, block| {
        if block
            .body
            .attributes
            .iter()
            .any(|attribute| attribute.name != "commands")
        {
            unit_config.needs_terragrunt = Some("it has extra_arguments".into());
        }
    })?;
    if field(&run.remote_state(unit)?, "encryption").is_some() {
        unit_config.needs_terragrunt = Some("its state is encrypted".into());
    }
    Ok(())
}
