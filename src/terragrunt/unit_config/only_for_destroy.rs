//! Notices what Terragrunt would give to `destroy` and withhold from the commands that plan it.
//!
//! Only Terragrunt can work out the values in general, so this file just says when to ask it.

use crate::hcl::Gap;
use crate::terragrunt::evaluation::{Configuration, ScopedBlock};
use crate::terragrunt::trace::Level;

/// The settings of a unit that a plan would miss.
#[derive(Default)]
pub struct OnlyForDestroy {
    /// The labels of the `extra_arguments` blocks that must be added to a plan, in order.
    ///
    /// They start at the first that a plan would miss. All later ones follow, because a later
    /// block's values win.
    pub extra_arguments: Vec<String>,
    /// Whether some dependency's `mock_outputs` may be allowed for `destroy`, though not for both
    /// `init` and `plan`.
    pub has_mocks: bool,
}

impl OnlyForDestroy {
    /// Reads the blocks of a unit and of its includes. It fails on a broken include.
    pub(super) fn of(unit: Configuration<'_>) -> Result<Self, Gap> {
        let mut found = Self::default();
        unit.for_each_block(Level::Terraform, "extra_arguments", |block| {
            let is_missed =
                may_list_destroy_without(block, "commands", &["plan"]) && !only_approves(block);
            if is_missed || !found.extra_arguments.is_empty() {
                found.extra_arguments.push(block.label().into());
            }
        })?;
        unit.for_each_block(Level::Top, "dependency", |block| {
            let allowed = "mock_outputs_allowed_terraform_commands";
            found.has_mocks |= may_list_destroy_without(block, allowed, &["init", "plan"]);
        })?;
        Ok(found)
    }
}

/// Whether a list of commands has `destroy` and lacks one of `others`, or cannot be worked out.
fn may_list_destroy_without(block: ScopedBlock<'_>, list: &str, others: &[&str]) -> bool {
    let Some(commands) = block.argument(list) else {
        return false;
    };
    let Ok(commands) = commands.and_then(|list| list.texts()) else {
        return true;
    };
    let has = |wanted: &&str| commands.iter().any(|command| &**command == *wanted);
    has(&"destroy") && !others.iter().all(has)
}

/// Whether a block passes nothing but `-auto-approve`, as many do. That means nothing to a plan.
fn only_approves(block: ScopedBlock<'_>) -> bool {
    let mut attributes = block.syntax.body.attributes.iter();
    let has_only_arguments = attributes.all(|each| matches!(&*each.name, "commands" | "arguments"));
    let Some(Ok(arguments)) = block.argument("arguments") else {
        return false;
    };
    let words = arguments.texts();
    has_only_arguments && words.is_ok_and(|all| all.iter().all(|word| &**word == "-auto-approve"))
}
