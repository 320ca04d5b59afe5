//! `read_terragrunt_config`, and the object that it and an exposed include give.

use super::configuration::Configuration;
use super::generate::generated_files;
use super::lazy::LazyKind;
use super::run::Run;
use super::stack_files::VALUES_FILE;
use super::variables::{needs_outputs, read_values};
use crate::files::Entry;
use crate::hcl::{self, Fields, Gap, Kind, Outcome, Value};
use crate::terragrunt::site::{JSON_UNIT_FILE, STACK_FILE, UNIT_FILE};
use crate::terragrunt::trace::{self, Level};
use std::path::PathBuf;

/// The attributes that a configuration has when it is used whole, as in `merge` or `keys`.
pub const SECTION_NAMES: [&str; 6] = [
    "dependency",
    "generate",
    "inputs",
    "locals",
    "remote_state",
    "terraform",
];

/// The further attributes that some version of Terragrunt gives a configuration, even where its
/// file does not set them.
const OTHER_SECTION_NAMES: [&str; 19] = [
    "catalog",
    "dependencies",
    "download_dir",
    "engine",
    "errors",
    "exclude",
    "feature",
    "iam_assume_role_duration",
    "iam_assume_role_session_name",
    "iam_role",
    "iam_web_identity_token",
    "prevent_destroy",
    "retry_max_attempts",
    "retry_sleep_interval_sec",
    "retryable_errors",
    "skip",
    "terraform_binary",
    "terraform_version_constraint",
    "terragrunt_version_constraint",
];

/// Where a function is called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallSite {
    Plain,
    /// Within `try` or `can`, where a failure of the call changes the value of the expression.
    WithinTry,
}

/// Returns the configuration at a path as a lazy object.
///
/// As in Terragrunt, `default` stands in only for a file that is missing, and not for a broken one.
pub fn read_terragrunt_config(
    run: &Run<'_>,
    path: PathBuf,
    default: Option<&Value>,
    call_site: CallSite,
) -> Outcome {
    let file = configuration_file(run, path);
    if run.entry(&file).is_none() {
        return match default {
            Some(default) => default.known(),
            None => Err(hcl::file::missing(&file)),
        };
    }
    if file.ends_with(VALUES_FILE) {
        return read_values(run, &file);
    }
    let scope = run.open(&file)?;
    if call_site == CallSite::WithinTry {
        check_evaluates(Configuration { run, scope: &scope })?;
    }
    Ok(LazyKind::Configuration.of(&scope))
}

/// Returns the file that a path stands for. A folder stands for its unit's file.
fn configuration_file(run: &Run<'_>, mut path: PathBuf) -> PathBuf {
    if run.entry(&path) == Some(Entry::Folder) {
        let has_json = run.entry(&path.join(JSON_UNIT_FILE)).is_some();
        path.push(if has_json { JSON_UNIT_FILE } else { UNIT_FILE });
    }
    path
}

/// Fails, in a way that `try` catches, if any local or input of a configuration is an error.
///
/// Terragrunt evaluates the whole file that it reads. That matters here only within a `try`, which
/// takes its fallback even if the part that fails is never used.
fn check_evaluates(config: Configuration<'_>) -> Result<(), Gap> {
    for name in ["locals", "inputs"] {
        let whole = section(config, name).and_then(|value| config.run.detach(&value));
        let gaps = whole.unwrap_or_else(Value::Gap).gaps();
        if let Some(error) = gaps.into_iter().find(|gap| gap.kind() != Kind::Unknown) {
            return Err(error.opaque().catchable());
        }
    }
    Ok(())
}

/// Whether the object that stands for a configuration may have an attribute of this name.
///
/// A name that we do not know counts if a file sets it, since a later Terragrunt may know it. A
/// stack's file gives an object of another form, of which nothing is ruled out.
pub fn may_have_section(config: Configuration<'_>, name: &str) -> bool {
    let is_known = SECTION_NAMES.contains(&name) || OTHER_SECTION_NAMES.contains(&name);
    if is_known || config.scope.file.ends_with(STACK_FILE) {
        return true;
    }
    let Ok(layers) = config.layers() else {
        return true;
    };
    layers.iter().any(|layer| {
        let mut bodies = config.run.bodies_holding(&layer.scope, Level::Top, name);
        bodies.any(|body| body.attribute(name).is_some() || body.blocks_of(name).next().is_some())
    })
}

/// Returns one attribute of the object that stands for a configuration.
///
/// Terragrunt would have failed when it read the file, so a `try` around a later use of the object
/// cannot catch the failure.
pub fn section(config: Configuration<'_>, name: &str) -> Outcome {
    let budget = config.run.budget();
    budget
        .nested(|| evaluate_section(config, name))
        .map_err(Gap::escaped)
}

fn evaluate_section(config: Configuration<'_>, name: &str) -> Outcome {
    match name {
        "locals" => Ok(locals(config)),
        "feature" => Ok(LazyKind::Features.of(config.scope)),
        "inputs" => config.inputs(),
        "remote_state" => config.remote_state(),
        "generate" => generate(config),
        "dependency" => Err(needs_outputs()),
        "terraform" => {
            let source = Value::deferred(config.attribute(Level::Terraform, "source"));
            let known = Fields::from([("source".into(), source)]);
            Err(partly_supported(name, known))
        }
        _ => match config.attribute(Level::Top, name)? {
            // It may be a block, or an attribute to which Terragrunt gives a default.
            Value::Null => Err(partly_supported(name, Fields::new())),
            value => Ok(value),
        },
    }
}

/// Terragrunt gives null, and not an empty object, for a file with no `locals` block.
fn locals(config: Configuration<'_>) -> Value {
    let Configuration { run, scope } = config;
    let mut blocks = run.bodies_holding(scope, Level::Locals, trace::LISTING);
    match blocks.next() {
        Some(_) => LazyKind::Locals.of(scope),
        None => Value::Null,
    }
}

fn generate(config: Configuration<'_>) -> Outcome {
    let mut by_label = Fields::new();
    for (label, generated) in generated_files(config)? {
        by_label.insert(label, generated.into_value(config.run));
    }
    Value::object(by_label)
}

fn partly_supported(section: &str, known: Fields) -> Gap {
    Gap::unknown(format!("only part of `{section}` is supported")).with_fields(known)
}
