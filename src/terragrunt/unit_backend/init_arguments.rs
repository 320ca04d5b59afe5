//! `-backend-config` in `extra_arguments`, which wins over `remote_state` and over backend blocks.

use super::declared::{DeclaredBackend, literal_arguments};
use crate::hcl::{ANY_TEXT, Gap, Outcome, Value, has_holes};
use crate::terragrunt::evaluation::{Configuration, ScopedBlock, field, object_of};
use crate::terragrunt::module::ModuleSource;
use crate::terragrunt::parsing::parse_file;
use crate::terragrunt::trace::Level;
use path_clean::PathClean;
use std::rc::Rc;

/// Lays each `-backend-config` that a unit passes to `init` over its backend.
///
/// It fails if a block may pass one that cannot be worked out, since that could set any argument.
pub fn apply_backend_config(
    unit: Configuration<'_>,
    backend: &mut DeclaredBackend,
) -> Result<(), Gap> {
    let mut result = Ok(());
    unit.for_each_block(Level::Terraform, "extra_arguments", |block| {
        if let Err(gap) = apply_block(unit, block, backend) {
            result = Err(gap.opaque().shaped(ANY_TEXT).at(|| block.place()));
        }
    })?;
    result
}

fn apply_block(
    unit: Configuration<'_>,
    block: ScopedBlock<'_>,
    backend: &mut DeclaredBackend,
) -> Result<(), Gap> {
    // If the commands are unknown, that matters only once the block is seen to set the backend.
    let unknown_commands = match applies_to_init(block) {
        Ok(false) => return Ok(()),
        Ok(true) => None,
        Err(gap) => Some(gap),
    };
    let command_line = command_line(block)?;
    let mut words = command_line.iter().map(Word::of);
    while let Some(setting) = next_backend_config(&mut words)? {
        if let Some(gap) = unknown_commands {
            return Err(gap);
        }
        backend.override_with(arguments_set_by(unit, setting)?);
    }
    Ok(())
}

fn applies_to_init(block: ScopedBlock<'_>) -> Result<bool, Gap> {
    let Some(commands) = block.argument("commands") else {
        return Ok(false);
    };
    let commands = Value::deferred(commands).texts()?;
    Ok(commands.iter().any(|command| &**command == "init"))
}

/// Returns the words that a block adds to `init`. Those of `TF_CLI_ARGS_init` come first.
fn command_line(block: ScopedBlock<'_>) -> Result<Vec<Value>, Gap> {
    let mut words = Vec::new();
    if let Some(variable) = init_variable(block) {
        let split = shlex::split(&variable.to_text()?).unwrap_or_default();
        words.extend(split.into_iter().map(Value::from));
    }
    if let Some(arguments) = block.argument("arguments") {
        words.extend_from_slice(Value::deferred(arguments).items()?);
    }
    Ok(words)
}

/// Returns `TF_CLI_ARGS_init` from `env_vars`. A map that is wholly unknown is taken not to set it.
fn init_variable(block: ScopedBlock<'_>) -> Option<Value> {
    match block.argument("env_vars")? {
        Ok(variables) if variables.fields().is_ok() => field(&variables, "TF_CLI_ARGS_init"),
        _ => None,
    }
}

/// One word of a command line, of which parts may be unknown.
#[derive(Default)]
struct Word {
    text: Rc<str>,
    /// Why the text has holes, if it has any.
    hole_cause: Option<Gap>,
}

impl Word {
    fn of(value: &Value) -> Self {
        match value.to_text() {
            Ok(text) => Self {
                text,
                hole_cause: None,
            },
            Err(gap) => Self {
                text: gap.shape().into(),
                hole_cause: Some(gap),
            },
        }
    }
}

/// Skips to the next `-backend-config`, and returns its value, which follows a `=` or is the next
/// word. It fails at a word whose start is unknown, since that could be the flag.
fn next_backend_config(words: &mut impl Iterator<Item = Word>) -> Result<Option<Word>, Gap> {
    while let Some(Word { text, hole_cause }) = words.next() {
        match text.trim_start_matches('-').strip_prefix("backend-config") {
            Some("") => return Ok(Some(words.next().unwrap_or_default())),
            Some(rest) => {
                let text = rest.trim_start_matches('=').into();
                return Ok(Some(Word { text, hole_cause }));
            }
            None => {
                if let Some(cause) = hole_cause
                    && text.starts_with(ANY_TEXT)
                {
                    return Err(cause);
                }
            }
        }
    }
    Ok(None)
}

/// Returns the arguments that one `-backend-config` sets. Its value is `NAME=VALUE` or a path.
fn arguments_set_by(unit: Configuration<'_>, setting: Word) -> Outcome {
    if let Some((name, text)) = setting.text.split_once('=')
        && !has_holes(name)
    {
        let value = match setting.hole_cause {
            Some(cause) => Value::Gap(cause.opaque().shaped(text)),
            None => Value::from(text),
        };
        return object_of(name, value);
    }
    match setting.hole_cause {
        Some(cause) => Err(cause),
        None => arguments_in_file(unit, &setting.text),
    }
}

/// The engine reads the file in its working folder, where the unit's files lie over the module's.
fn arguments_in_file(unit: Configuration<'_>, path: &str) -> Outcome {
    let in_unit = unit.folder().join(path).clean();
    let is_in_unit = unit.run.entry(&in_unit).is_some();
    let file = match ModuleSource::of(unit)? {
        ModuleSource::Local(module_folder) if !is_in_unit => module_folder.join(path).clean(),
        _ => in_unit,
    };
    let document = parse_file(&file, &unit.run.bytes(&file)?)?;
    literal_arguments(&document, &document.body, None)
}
