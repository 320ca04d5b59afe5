//! Terragrunt's built-in functions. None of them runs a command or leaves the machine: one that
//! would have to gives an unknown.

use super::path_functions::{find_in_parent_folders, include_folder, lookup_name, repository_root};
use super::read_config::{CallSite, read_terragrunt_config};
use super::run::Run;
use super::scope::Scope;
use super::surroundings::VariableMode;
use super::variables::any_value;
use crate::base::paths::{relative_name, slashed};
use crate::config::AwsVariable;
use crate::hcl::{self, ANY_SEGMENT, Cause, Fields, Gap, Outcome, Value};
use crate::terragrunt::parsing::is_json;
use crate::terragrunt::trace;
use path_clean::PathClean;
use std::path::{Path, PathBuf};

/// The variables that stand for `--source`. The second is the older spelling.
const SOURCE_VARIABLES: [&str; 2] = ["TG_SOURCE", "TERRAGRUNT_SOURCE"];
/// The name under which `get_platform()` is listed among the variables that a unit reads.
const PLATFORM: &str = "the platform";

/// The built-in functions, as they answer in one file.
pub struct BuiltIns<'a> {
    pub run: &'a Run<'a>,
    pub scope: &'a Scope,
}

impl BuiltIns<'_> {
    /// Calls a function. It returns `None` if none has this name and takes this many arguments.
    pub fn call(&self, name: &str, args: &[Value], call_site: CallSite) -> Option<Outcome> {
        self.call_path_function(name, args)
            .or_else(|| self.call_reading_function(name, args, call_site))
            .or_else(|| command_list(name, args))
            .or_else(|| impure_function(name).map(Err))
    }

    fn call_path_function(&self, name: &str, args: &[Value]) -> Option<Outcome> {
        let Self { run, scope } = *self;
        let own = &scope.folder;
        let parent = || include_folder(run, scope, args);
        let root = || repository_root(run, scope);
        let path = match (name, args) {
            ("find_in_parent_folders", [] | [_] | [_, _]) => {
                let found = find_in_parent_folders(run, scope, args.first(), args.get(1));
                return Some(found);
            }
            ("path_relative_to_include", _) => self.path_relative_to_include(args),
            ("path_relative_from_include", _) => parent().map(|parent| relative_name(own, &parent)),
            ("get_parent_terragrunt_dir", _) => parent().map(|parent| slashed(&parent)),
            ("get_terragrunt_dir", []) => Ok(slashed(own)),
            ("get_original_terragrunt_dir", []) => Ok(slashed(&run.own_scope().folder)),
            ("get_repo_root", []) => root().map(slashed),
            ("get_path_from_repo_root", []) => root().map(|root| relative_name(root, own)),
            ("get_path_to_repo_root", []) => root().map(|root| relative_name(own, root)),
            _ => return None,
        };
        Some(path.map(Value::from))
    }

    /// The result is recorded, because what comes before it in an address is the unit's namespace.
    fn path_relative_to_include(&self, args: &[Value]) -> Result<String, Gap> {
        let parent = include_folder(self.run, self.scope, args)?;
        let path = relative_name(&parent, &self.scope.folder);
        self.run.note_relative_path(path.clone());
        Ok(path)
    }

    /// Calls one of the functions that read a file or the environment.
    fn call_reading_function(
        &self,
        name: &str,
        args: &[Value],
        call_site: CallSite,
    ) -> Option<Outcome> {
        Some(match (name, args) {
            ("get_env", [variable] | [variable, _]) => self.get_env(variable, args.get(1)),
            ("get_platform", []) => self.get_platform(),
            ("get_terragrunt_source_cli_flag", []) => Ok(self.source_flag().into()),
            ("read_terragrunt_config", [path] | [path, _]) => self
                .absolute(path)
                .and_then(|path| read_terragrunt_config(self.run, path, args.get(1), call_site)),
            ("read_tfvars_file", [path]) => self.read_tfvars_file(path),
            ("mark_as_read", [path]) => path.known(),
            (_, []) => self.get_aws(AwsVariable::with_key(name.strip_prefix("get_")?)?),
            _ => return None,
        })
    }

    /// Whose account it is depends on how one has signed in, so the answer counts as a variable.
    fn get_aws(&self, variable: AwsVariable) -> Outcome {
        let name = variable.name();
        let surroundings = &self.run.surroundings;
        self.run.note_variable(name.clone());
        if surroundings.variable_may_be_anything(&name) {
            return Err(any_value(&name));
        }
        if let Some(value) = surroundings.variables.environment.get(&name) {
            return Ok(value.into());
        }
        let mut gap = Gap::unknown(format!("{name} needs a call to AWS"));
        if variable != AwsVariable::CallerIdentityArn {
            gap = gap.shaped(ANY_SEGMENT);
        }
        Err(gap.because(Cause::UnsetVariable(name)))
    }

    /// As in Terragrunt, a variable that is set and empty gives `""`, and not the default.
    fn get_env(&self, name: &Value, default: Option<&Value>) -> Outcome {
        let name = lookup_name(name)?;
        let surroundings = &self.run.surroundings;
        self.run.note_variable(name.to_string());
        if surroundings.variable_may_be_anything(&name) {
            return Err(any_value(&name));
        }
        if let Some(value) = surroundings.variables.environment.get(&name) {
            return Ok(value.into());
        }
        let Some(default) = default else {
            let gap = Gap::error(format!("{name} is not set"));
            return Err(gap.because(Cause::UnsetVariable(name.to_string())));
        };
        default.to_text().map(Value::String)
    }

    /// The platform counts as a variable, since the unit may be deployed from another.
    fn get_platform(&self) -> Outcome {
        if self.run.surroundings.variable_mode == VariableMode::AnyValue {
            return Err(any_value(PLATFORM));
        }
        self.run.note_variable(PLATFORM.into());
        // Terragrunt gives Go's name for the system.
        Ok(match std::env::consts::OS {
            "macos" => "darwin".into(),
            other => other.into(),
        })
    }

    fn source_flag(&self) -> &str {
        let environment = &self.run.surroundings.variables.environment;
        environment.first(&SOURCE_VARIABLES).unwrap_or_default()
    }

    /// As in Terragrunt, the result is JSON text, and not an object.
    fn read_tfvars_file(&self, path: &Value) -> Outcome {
        let file = self.absolute(path)?;
        let variables = self.variables_in(&file)?;
        hcl::encode_json(&variables).map(Value::from)
    }

    fn variables_in(&self, file: &Path) -> Outcome {
        self.run.note_path(file, trace::BYTES);
        if is_json(file) {
            let bytes = self.run.bytes(file)?;
            return hcl::decode_json(&String::from_utf8_lossy(&bytes));
        }
        let document = self.run.untraced_document(file)?;
        let mut variables = Fields::new();
        for attribute in &document.body.attributes {
            let value = hcl::evaluate_constant(&document.source, &attribute.value)?;
            variables.insert(attribute.name.as_str().into(), value);
        }
        Value::object(variables)
    }

    /// In an included file, these functions start a relative path at the unit's folder. That is
    /// unlike `file`, which starts it at the included file's.
    fn absolute(&self, path: &Value) -> Result<PathBuf, Gap> {
        let path = lookup_name(path)?;
        Ok(self.scope.folder.join(&*path).clean())
    }
}

/// Calls one of the functions that list the engine's commands, for use in `extra_arguments`.
fn command_list(name: &str, args: &[Value]) -> Option<Outcome> {
    let need = name.strip_prefix("get_terraform_commands_that_need_")?;
    let commands = match (need, args) {
        ("vars", []) => "apply console destroy import plan push refresh",
        ("locking", []) => "apply destroy import plan refresh taint untaint",
        ("input", []) => "apply import init plan refresh",
        ("parallelism", []) => "apply plan destroy",
        _ => return None,
    };
    Some(Value::string_list(commands.split(' ')))
}

/// Returns the unknown that stands for a function which only Terragrunt can answer.
fn impure_function(name: &str) -> Option<Gap> {
    let why = match name {
        "get_terraform_command" | "get_terraform_cli_args" | "get_working_dir" => {
            "depends on the run"
        }
        "run_cmd" => "would run a command",
        "sops_decrypt_file" => "needs a secret",
        _ => return None,
    };
    Some(Gap::unknown(format!("{name}() {why}")).because(Cause::Impure))
}
