//! What a destroy needs to know of a unit's configuration, beyond its address.

mod exclusion;
mod hooks;
mod only_for_destroy;

pub use exclusion::Exclusion;

use self::hooks::Hooks;
use self::only_for_destroy::OnlyForDestroy;
use super::dependencies::output_sources;
use super::evaluation::{Choices, Configuration, Run, field};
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
    /// What its `exclude` block says about `destroy`.
    pub destroy_exclusion: Exclusion,
    /// Whether either of those reads variables, and so may be set in another environment.
    pub protection_varies: bool,
    /// What its `exclude` block says about `plan`.
    pub plan_exclusion: Exclusion,
    /// Whether its `remote_state` has OpenTofu encrypt the state.
    pub encrypts_state: bool,
    /// The value of `terraform_binary`, if it is set and known.
    pub engine: Option<String>,
    /// Whether it is known to set no `terraform_version_constraint`.
    pub accepts_any_engine_version: bool,
    /// The module as the engine would see it, with the files that Terragrunt generates.
    pub module: ModuleTree,
    /// The unit's [`LOCK_FILE`], or else that of its local module.
    pub lock_file: Option<Arc<[u8]>>,
    /// The folder of its `source`, if that is a local one.
    pub module_folder: Option<PathBuf>,
    /// What its hooks would do.
    pub hooks: Hooks,
    /// What Terragrunt would give to `destroy`, and not to a plan.
    pub only_for_destroy: OnlyForDestroy,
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
    /// Whether `terragrunt destroy` may refuse to start the engine.
    pub fn stops_terragrunt_destroy(&self) -> bool {
        let is_excluded = matches!(
            self.destroy_exclusion,
            Exclusion::Total | Exclusion::Unknown
        );
        self.prevent_destroy || is_excluded
    }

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
        // These are evaluated first, so that every variable observed so far is one that they read.
        let prevent_destroy = prevents_destroy(unit);
        let destroy_exclusion = Exclusion::of(unit, "destroy");
        let protection_varies = !unit.run.take_observed().variables.is_empty();
        let mut config = Self {
            prevent_destroy,
            protection_varies,
            destroy_exclusion,
            plan_exclusion: Exclusion::of(unit, "plan"),
            hooks: Hooks::of(unit),
            engine: terraform_binary(unit),
            accepts_any_engine_version: attribute(unit, "terraform_version_constraint").is_none(),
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
        config.only_for_destroy = OnlyForDestroy::of(unit).unwrap_or_default();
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
        self.module_folder = source.local_folder().map(PathBuf::from);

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
        } else if run.list(module_folder).is_empty() {
            self.module.missing = Some("its module is not in the tree".into());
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
            self.encrypts_state = true;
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
