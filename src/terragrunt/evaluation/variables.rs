//! The names that an expression can start from: `local`, `include`, `feature`, `values`,
//! `dependency`, `unit` and `stack`.

use super::block::ScopedBlock;
use super::configuration::{Configuration, Layer};
use super::includes::includes_of;
use super::lazy::LazyKind;
use super::objects::object_of;
use super::run::Run;
use super::scope::{Includes, Local, Scope};
use super::stack_files::VALUES_FILE;
use crate::base::paths::folder_of;
use crate::hcl::{ANY_SEGMENT, Cause, Gap, Outcome, Value};
use crate::terragrunt::trace::{self, Level};
use std::path::Path;

/// Returns the value of a name in a scope, or `None` if Terragrunt has no such name.
pub fn variable(run: &Run<'_>, scope: &Scope, name: &str) -> Option<Outcome> {
    Some(match name {
        "local" => locals_object(scope),
        "feature" => Ok(LazyKind::Features.of(scope)),
        "include" => includes_object(run, scope),
        // An included file reads the values file in its own folder, and not the unit's.
        "values" => read_values(run, &folder_of(&scope.file).join(VALUES_FILE)),
        "dependency" => Err(needs_outputs()),
        "unit" | "stack" => match run.stack_variable(name) {
            Some(blocks) => blocks.known(),
            None => Err(Gap::unknown(format!("`{name}` is not supported here"))),
        },
        _ => return None,
    })
}

/// Returns what stands for a variable or a feature that could be set to anything.
pub fn any_value(name: &str) -> Gap {
    Gap::unknown(format!("{name} could be set otherwise")).shaped(ANY_SEGMENT)
}

/// Returns what stands for `dependency`, whose outputs only the engine can read.
pub fn needs_outputs() -> Gap {
    Gap::unknown("it needs a dependency's outputs").because(Cause::Impure)
}

fn locals_object(scope: &Scope) -> Outcome {
    // Terragrunt reads the includes first, since locals may refer to them.
    if matches!(*scope.includes.borrow(), Includes::BeingRead) {
        return Err(Gap::error("an include block cannot use locals"));
    }
    Ok(LazyKind::Locals.of(scope))
}

/// Returns a local, and computes it only once. It is `None` if the file has no such local.
///
/// Terragrunt computes every local before it uses any. So if one fails, a `try` that only refers to
/// it cannot catch the failure.
pub fn local(run: &Run<'_>, scope: &Scope, name: &str) -> Option<Outcome> {
    match scope.locals.borrow().get(name) {
        Some(Local::Computed(outcome)) => return Some(outcome.clone()),
        Some(Local::BeingComputed) => {
            return Some(Err(Gap::broken(format!("local.{name} depends on itself"))));
        }
        None => {}
    }
    let expr = run.expression(scope, Level::Locals, name)?;
    let record = |progress: Local| {
        scope.locals.borrow_mut().insert(name.into(), progress);
    };
    record(Local::BeingComputed);
    let outcome = run.evaluate_lazily(scope, expr).map_err(Gap::escaped);
    record(Local::Computed(outcome.clone()));
    Some(outcome)
}

/// Returns the names of a file's locals.
pub fn local_names(run: &Run<'_>, scope: &Scope) -> Vec<String> {
    run.bodies_holding(scope, Level::Locals, trace::LISTING)
        .flat_map(|body| &body.attributes)
        .map(|attribute| attribute.name.clone())
        .collect()
}

fn includes_object(run: &Run<'_>, scope: &Scope) -> Outcome {
    Ok(match &*includes_of(run, scope)? {
        // A lone include with no label is exposed as `include` itself.
        [bare] if bare.label.is_empty() && bare.exposed => LazyKind::Configuration.of(&bare.scope),
        _ => LazyKind::Includes.of(scope),
    })
}

/// Returns `include.LABEL`, or `None` unless the file has such an include and exposes it.
pub fn exposed_include(run: &Run<'_>, scope: &Scope, label: &str) -> Option<Value> {
    let includes = includes_of(run, scope).ok()?;
    let include = includes
        .iter()
        .find(|include| include.exposed && include.label == label)?;
    Some(LazyKind::Configuration.of(&include.scope))
}

/// Returns the labels of a file's includes. It fails if one of them cannot be read.
pub fn include_labels(run: &Run<'_>, scope: &Scope) -> Result<Vec<String>, Gap> {
    let includes = includes_of(run, scope)?;
    let labels = includes.iter().map(|include| include.label.clone());
    Ok(labels.collect())
}

/// Returns `feature.NAME`, an object with a `value`. It is `None` if no block declares the feature
/// and no flag sets it.
pub fn feature(run: &Run<'_>, scope: &Scope, name: &str) -> Result<Option<Value>, Gap> {
    let default = feature_default(run, scope, name)?;
    let flag = run.surroundings.variables.features.get(name);
    let variable = format!("feature.{name}");
    let value = match (flag, default) {
        (None, None) => return Ok(None),
        _ if run.surroundings.feature_may_be_anything(name) => Err(any_value(&variable)),
        (Some(flag), default) => typed_like_default(flag, default),
        (None, Some(default)) => default,
    };
    run.note_variable(variable);
    object_of("value", Value::deferred(value)).map(Some)
}

/// Returns the default of the strongest block that declares a feature, or `None` if none does.
fn feature_default(run: &Run<'_>, scope: &Scope, name: &str) -> Result<Option<Outcome>, Gap> {
    for layer in feature_layers(run, scope)? {
        let mut blocks = ScopedBlock::all_in(run, &layer.scope, Level::Top, "feature");
        if let Some(block) = blocks.find(|block| block.label() == name) {
            return Ok(Some(block.argument("default").unwrap_or(Ok(Value::Null))));
        }
    }
    Ok(None)
}

/// A flag is given as text, and Terragrunt converts it to the type of the feature's default.
fn typed_like_default(flag: &str, default: Option<Outcome>) -> Outcome {
    let text = Value::from(flag);
    match default {
        Some(Ok(Value::Bool(_))) => text.to_bool().map(Value::from),
        Some(Ok(Value::Number(_))) => text.to_number().map(Value::Number),
        _ => Ok(text),
    }
}

/// Returns the names of the features that a scope can see. It fails if an include cannot be read.
pub fn feature_names(run: &Run<'_>, scope: &Scope) -> Result<Vec<String>, Gap> {
    let mut names = Vec::new();
    for layer in feature_layers(run, scope)? {
        let blocks = ScopedBlock::all_in(run, &layer.scope, Level::Top, "feature");
        names.extend(blocks.map(|block| block.label().to_string()));
    }
    Ok(names)
}

/// Returns the files whose `feature` blocks a scope sees. An included file sees those of the whole
/// unit, because on `init` the unit's defaults win over its own.
fn feature_layers(run: &Run<'_>, scope: &Scope) -> Result<Vec<Layer>, Gap> {
    let unit = run.scope(scope.includer.unwrap_or(scope.id));
    Configuration { run, scope: &unit }.layers()
}

/// Returns the attributes of a values file. What a stack would write there wins over what is there.
pub fn read_values(run: &Run<'_>, file: &Path) -> Outcome {
    if let Some(values) = run.surroundings.values_written_to(file) {
        return values.known();
    }
    let scope = run.open(file)?;
    run.note_path(file, trace::BYTES);
    run.evaluate_body(&scope, &scope.document.body)
}
