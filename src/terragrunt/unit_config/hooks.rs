//! What a unit's hooks would do during a destroy.

use crate::terragrunt::evaluation::{Configuration, ScopedBlock};
use crate::terragrunt::module::ModuleSource;
use crate::terragrunt::trace::Level;
use path_clean::PathClean;
use std::path::PathBuf;

/// What is known of a unit's `before_hook` and `after_hook` blocks.
#[derive(Default)]
pub struct Hooks {
    /// Whether it is known to have none of those, and no `error_hook` either.
    pub are_absent: bool,
    /// The labels of those that run for `destroy`.
    pub for_destroy: Vec<String>,
    /// Whether one of them, or a script that it names, runs the engine's `workspace select` or
    /// `workspace new`.
    pub select_workspace: bool,
}

impl Hooks {
    /// Reads the hooks of a unit and of its includes.
    pub(super) fn of(unit: Configuration<'_>) -> Self {
        let kinds = ["before_hook", "after_hook", "error_hook"];
        let mut hooks = Self {
            are_absent: kinds.into_iter().all(|kind| has_no_block(unit, kind)),
            ..Self::default()
        };
        for kind in ["before_hook", "after_hook"] {
            // This fails only on a broken include, which `needs_terragrunt` reports.
            let _ = unit.for_each_block(Level::Terraform, kind, |hook| {
                if runs_for_destroy(hook) {
                    hooks.for_destroy.push(hook.label().into());
                }
                hooks.select_workspace |= selects_workspace(unit, hook);
            });
        }
        hooks
    }
}

fn has_no_block(unit: Configuration<'_>, kind: &str) -> bool {
    let mut count = 0;
    let read = unit.for_each_block(Level::Terraform, kind, |_| count += 1);
    read.is_ok() && count == 0
}

fn runs_for_destroy(hook: ScopedBlock<'_>) -> bool {
    let Some(Ok(commands)) = hook.argument("commands") else {
        return false;
    };
    let commands = commands.texts().unwrap_or_default();
    commands.iter().any(|command| &**command == "destroy")
}

/// The command may be spelled word by word, as one line for a shell, or in a script. Words that
/// cannot be worked out, such as the workspace's name, do not matter.
fn selects_workspace(unit: Configuration<'_>, hook: ScopedBlock<'_>) -> bool {
    let Some(Ok(execute)) = hook.argument("execute") else {
        return false;
    };
    let words = execute.items().unwrap_or_default();
    let known: Vec<_> = words.iter().flat_map(|word| word.to_text()).collect();
    let line = known.join(" ");
    if has_workspace_command(&line) {
        return true;
    }

    // A whole word may be a path with spaces, and a line for a shell may hold a path.
    let whole_words = known.iter().map(|word| &**word);
    let names: Vec<&str> = whole_words.chain(line.split_whitespace()).collect();
    let is_such_a_script = |path: PathBuf| {
        let bytes = unit.run.bytes(&path.clean());
        bytes.is_ok_and(|bytes| has_workspace_command(&String::from_utf8_lossy(&bytes)))
    };
    let folders = folders_of_scripts(unit, hook);
    let mut paths = folders
        .iter()
        .flat_map(|folder| names.iter().map(|name| folder.join(name)));
    paths.any(is_such_a_script)
}

/// Returns where a relative path in a hook's command may lead. A hook runs in its `working_dir`,
/// or else in a copy of the module with the unit's folder copied over it.
fn folders_of_scripts(unit: Configuration<'_>, hook: ScopedBlock<'_>) -> Vec<PathBuf> {
    if let Ok(Some(folder)) = hook.optional_text("working_dir") {
        return vec![unit.folder().join(&*folder)];
    }
    let mut folders = vec![unit.folder().into()];
    if let Ok(ModuleSource::Local(folder)) = ModuleSource::of(unit) {
        folders.push(folder);
    }
    folders
}

fn has_workspace_command(text: &str) -> bool {
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut pairs = words.windows(2);
    pairs.any(|pair| matches!(pair, ["workspace", "select" | "new"]))
}
