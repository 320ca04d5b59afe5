//! What a destroy needs to know of a unit's configuration, beyond its address.

use super::dependencies::output_sources;
use super::evaluation::{Choices, Configuration, Run, ScopedBlock, field};
use super::module::{ModuleSource, ModuleTree, WorkingFile, is_engine_file, working_files};
use super::parsing::parse_file;
use super::site::{STACK_FILE, Site, SiteKind};
use super::trace::Level;
use super::tree_view::TreeView;
use super::unit::Unit;
use crate::base::paths::{folder_of, relative_name};
use crate::hcl::syntax::Document;
use crate::hcl::{self, Cause, Gap, Value};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The file in which the engine pins the versions of a module's providers.
pub const LOCK_FILE: &str = ".terraform.lock.hcl";

/// A unit's configuration, as far as it bears on destroying what the unit manages.
#[derive(Default)]
pub struct UnitConfig {
    /// Terragrunt's own `prevent_destroy`. One that cannot be worked out counts as set.
    pub prevent_destroy: bool,
    /// Whether `prevent_destroy` reads variables, and so may be set in another environment.
    pub protection_varies: bool,
    /// The value of `terraform_binary`, if it is set and known.
    pub engine: Option<String>,
    /// The module as the engine would see it, with the files that Terragrunt generates.
    pub module: ModuleTree,
    /// The unit's [`LOCK_FILE`], or else that of its local module.
    pub lock_file: Option<Arc<[u8]>>,
    /// The labels of the hooks that run for `destroy` and not for `apply`.
    pub destroy_hooks: Vec<String>,
    /// Whether some hook runs the engine's `workspace select` or `workspace new`.
    pub hook_selects_workspace: bool,
    /// Each input as Terragrunt would put it in `TF_VAR_NAME`, or why only Terragrunt can tell.
    pub inputs: BTreeMap<String, Result<String, String>>,
    /// Why variables or credentials may reach the engine in a way that only Terragrunt can tell.
    /// Of several reasons, this is the last that was found.
    pub needs_terragrunt: Option<String>,
    /// The paths of the units whose outputs it reads.
    pub outputs_from: Vec<String>,
    /// A file that its inputs or locals read, and that is not there.
    pub missing_file: Option<PathBuf>,
}

impl UnitConfig {
    /// Finds a unit among the members of its site, and reads its configuration.
    pub(super) fn find(view: &TreeView<'_>, unit: &Unit) -> Option<Self> {
        let site = Site {
            folder: folder_of(&unit.declared_in).into(),
            kind: if unit.declared_in.ends_with(STACK_FILE) {
                SiteKind::Stack
            } else {
                SiteKind::Unit
            },
        };
        let mut found = None;
        view.expand(&site, &mut |member, _site_record| {
            if relative_name(view.root, member.folder) == unit.path
                && let Ok(run) = member.start(Choices::LeaveUnknown)
            {
                found = Some(Self::read(view.root, Configuration::of(&run)));
            }
        });
        found
    }

    fn read(root: &Path, unit: Configuration<'_>) -> Self {
        // This is evaluated first, so that every variable observed so far is one that it read.
        let prevent_destroy = prevents_destroy(unit);
        let protection_varies = !unit.run.take_observed().variables.is_empty();
        let mut config = Self {
            prevent_destroy,
            protection_varies,
            destroy_hooks: destroy_hooks(unit),
            hook_selects_workspace: hook_selects_workspace(unit),
            engine: terraform_binary(unit),
            ..Self::default()
        };
        if attribute(unit, "iam_role").is_some() {
            config.require_terragrunt("it assumes a role");
        }
        if let Err(gap) = config.read_module(unit) {
            config.module.missing = Some(reason(&gap));
        }
        if let Err(gap) = config.read_engine_variables(unit) {
            config.require_terragrunt(&gap.problem().reason);
        }
        config.outputs_from = output_sources(root, unit);
        config.missing_file = missing_file(unit);
        config
    }

    fn require_terragrunt(&mut self, why: &str) {
        self.needs_terragrunt = Some(why.into());
    }

    fn read_module(&mut self, unit: Configuration<'_>) -> Result<(), Gap> {
        let run = unit.run;
        let source = ModuleSource::of(unit)?;
        let module_folder = source.local_folder().unwrap_or(unit.folder());

        let lock_file_in = |folder: &Path| run.bytes(&folder.join(LOCK_FILE)).ok();
        self.lock_file = lock_file_in(unit.folder()).or_else(|| lock_file_in(module_folder));

        let tfvars_files = working_files(unit, &source, |name| name.contains(".tfvars"))?;
        if !tfvars_files.is_empty() {
            self.require_terragrunt("it has a tfvars file");
        }

        let mut documents = Vec::new();
        for (name, file) in working_files(unit, &source, is_engine_file)? {
            documents.push(parse_working_file(run, &module_folder.join(name), &file));
        }
        self.module = ModuleTree::from_documents(run.surroundings.files, module_folder, documents);
        if matches!(source, ModuleSource::Remote) {
            self.module.missing = Some("its module is remote".into());
        }
        Ok(())
    }

    /// Reads the inputs, and looks for whatever else Terragrunt would pass to the engine.
    fn read_engine_variables(&mut self, unit: Configuration<'_>) -> Result<(), Gap> {
        self.read_inputs(unit)?;
        unit.for_each_block(Level::Terraform, "extra_arguments", |block| {
            let mut attributes = block.syntax.body.attributes.iter();
            let passes_anything = attributes.any(|attribute| attribute.name != "commands");
            if passes_anything {
                self.require_terragrunt("it has extra_arguments");
            }
        })?;
        if field(&unit.remote_state()?, "encryption").is_some() {
            self.require_terragrunt("its state is encrypted");
        }
        Ok(())
    }

    fn read_inputs(&mut self, unit: Configuration<'_>) -> Result<(), Gap> {
        let inputs = unit.inputs()?;
        if inputs.is_null() {
            return Ok(());
        }
        let environment = &unit.run.surroundings.variables.environment;
        for (name, value) in inputs.fields()? {
            // Terragrunt passes no null input, and lets the caller's own variable win.
            let is_set_by_caller = environment.get(&format!("TF_VAR_{name}")).is_some();
            if !value.is_null() && !is_set_by_caller {
                self.inputs.insert(name.to_string(), input_text(value));
            }
        }
        Ok(())
    }
}

/// Returns a top-level attribute unless it is not set. One that cannot be worked out is a gap.
fn attribute(unit: Configuration<'_>, name: &str) -> Option<Value> {
    match unit.attribute(Level::Top, name) {
        Ok(Value::Null) => None,
        outcome => Some(Value::deferred(outcome)),
    }
}

fn prevents_destroy(unit: Configuration<'_>) -> bool {
    let Some(setting) = attribute(unit, "prevent_destroy") else {
        return false;
    };
    let is_known_to_be_off = matches!(setting.to_bool(), Ok(false));
    !is_known_to_be_off
}

fn terraform_binary(unit: Configuration<'_>) -> Option<String> {
    let binary = attribute(unit, "terraform_binary")?.to_text().ok()?;
    Some(binary.to_string())
}

fn destroy_hooks(unit: Configuration<'_>) -> Vec<String> {
    let mut labels = Vec::new();
    for kind in ["before_hook", "after_hook"] {
        // This fails only on a broken include, which `needs_terragrunt` reports.
        let _ = unit.for_each_block(Level::Terraform, kind, |hook| {
            if is_destroy_hook(hook) {
                labels.push(hook.label().into());
            }
        });
    }
    labels
}

fn hook_selects_workspace(unit: Configuration<'_>) -> bool {
    let mut selects = false;
    for kind in ["before_hook", "after_hook"] {
        // This fails only on a broken include, which `needs_terragrunt` reports.
        let _ = unit.for_each_block(Level::Terraform, kind, |hook| {
            selects |= selects_workspace(hook);
        });
    }
    selects
}

/// The command may be spelled word by word, or as one line for a shell. Words that cannot be
/// worked out, such as the workspace's name, do not matter.
fn selects_workspace(hook: ScopedBlock<'_>) -> bool {
    let Some(Ok(execute)) = hook.argument("execute") else {
        return false;
    };
    let words = execute.items().unwrap_or_default();
    let known = words.iter().filter_map(|word| word.to_text().ok());
    let line = known.collect::<Vec<_>>().join(" ");
    line.contains("workspace select") || line.contains("workspace new")
}

fn is_destroy_hook(hook: ScopedBlock<'_>) -> bool {
    let Some(Ok(commands)) = hook.argument("commands") else {
        return false;
    };
    let commands = commands.texts().unwrap_or_default();
    let runs_for = |wanted: &str| commands.iter().any(|command| &**command == wanted);
    runs_for("destroy") && !runs_for("apply")
}

/// Parses a file of the working folder. A generated one is given `generated_path` for messages.
fn parse_working_file(
    run: &Run<'_>,
    generated_path: &Path,
    file: &WorkingFile,
) -> Result<Arc<Document>, Gap> {
    match file {
        WorkingFile::Written(path) => parse_file(path, &run.bytes(path)?),
        WorkingFile::Generated(generated) => {
            let contents = generated.text(run, "contents")?;
            parse_file(generated_path, contents.as_bytes())
        }
    }
}

/// Spells an input as Terragrunt does, which is a string as it is and anything else as JSON. It
/// fails with the reason if any part of the value is not known.
fn input_text(value: &Value) -> Result<String, String> {
    if let Some(gap) = value.gaps().first() {
        return Err(reason(gap));
    }
    match value {
        Value::String(text) => Ok(text.to_string()),
        _ => hcl::encode_json(value).map_err(|gap| reason(&gap)),
    }
}

fn missing_file(unit: Configuration<'_>) -> Option<PathBuf> {
    for outcome in [unit.inputs(), unit.all_locals()] {
        for gap in outcome.unwrap_or_else(Value::Gap).gaps() {
            if let Cause::MissingFile(path) = &gap.problem().cause {
                return Some(path.clone());
            }
        }
    }
    None
}

fn reason(gap: &Gap) -> String {
    gap.problem().reason.clone()
}
