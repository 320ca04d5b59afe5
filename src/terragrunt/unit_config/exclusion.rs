//! A unit's `exclude` block, which keeps Terragrunt from running some commands in it.

use crate::terragrunt::evaluation::{Configuration, ScopedBlock};
use crate::terragrunt::trace::Level;

/// The values of `actions` that stand for `plan` and `destroy` among others.
const ALL_ACTIONS: [&str; 2] = ["all", "all_except_output"];

/// What an `exclude` block says about one command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exclusion {
    /// No block applies to the command.
    #[default]
    None,
    /// The block keeps the unit out of `run --all`, but Terragrunt still runs it by itself.
    FromRunAll,
    /// The block has `no_run`, so Terragrunt never starts the engine.
    Total,
    /// The block cannot be worked out, and may apply.
    Unknown,
}

impl Exclusion {
    /// Reads the block of the strongest file that has one.
    pub(super) fn of(unit: Configuration<'_>, command: &str) -> Self {
        let mut exclusion = Self::None;
        // This fails only on a broken include, which `prevent_destroy` takes for a protection.
        let _ = unit.for_each_block(Level::Top, "exclude", |block| {
            exclusion = Self::by_block(block, command);
        });
        exclusion
    }

    fn by_block(block: ScopedBlock<'_>, command: &str) -> Self {
        let is_on = block.flag("if").map(|flag| flag == Some(true));
        let names_command = match block.argument("actions") {
            Some(actions) => actions.and_then(|list| list.texts()).map(|actions| {
                let mut actions = actions.iter().map(|action| &**action);
                actions.any(|action| action == command || ALL_ACTIONS.contains(&action))
            }),
            None => Ok(false),
        };
        match (is_on, names_command, block.flag("no_run")) {
            (Ok(false), _, _) | (_, Ok(false), _) => Self::None,
            (Ok(true), Ok(true), Ok(Some(true))) => Self::Total,
            (Ok(true), Ok(true), Ok(_)) => Self::FromRunAll,
            _ => Self::Unknown,
        }
    }
}
