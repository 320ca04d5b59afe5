//! `--render-unresolved`: asks Terragrunt for the addresses that we cannot work out ourselves,
//! because they need a command, a secret or a call to a cloud.

use super::terragrunt::Terragrunt;
use super::tools::Tools;
use crate::backend::Location;
use crate::base::{Error, ErrorExt, Result};
use crate::terragrunt::{Tree, Unit};
use miette::bail;
use rayon::prelude::*;

/// Replaces each unresolved unit with what `terragrunt render` makes of it.
///
/// A unit that cannot be rendered stays unresolved, and its problem then says why. This fails only
/// if there is such work to do and Terragrunt is missing or too old.
pub fn render_unresolved(tree: &mut Tree, tools: &Tools<'_>) -> Result<()> {
    let unresolved: Vec<usize> = (0..tree.units.len())
        .filter(|&index| tree.units[index].problem().is_some())
        .collect();
    if unresolved.is_empty() {
        return Ok(());
    }
    let terragrunt = Terragrunt::find(tools)?;
    terragrunt.check_can_render()?;

    let rendered = render_units(tree, &terragrunt, &unresolved);
    for (index, outcome) in unresolved.into_iter().zip(rendered) {
        match outcome {
            Ok(unit) => tree.units[index] = unit,
            Err(error) => add_to_problem(&mut tree.units[index], &error),
        }
    }
    Ok(())
}

/// Renders the units at some places in the tree's list, several at a time.
fn render_units(tree: &Tree, terragrunt: &Terragrunt<'_>, indexes: &[usize]) -> Vec<Result<Unit>> {
    let resolver = tree.resolver();
    let render = |unit: &Unit| {
        // A scan writes nothing, so a stack's unit can be rendered only if its folder is there.
        let folder = tree.root.join(&unit.path);
        if unit.is_whole_stack || !folder.is_dir() {
            bail!("it is not generated");
        }
        let json = terragrunt.render(&folder)?;
        resolver.with_rendered(unit, &json)
    };
    indexes
        .par_iter()
        .map(|&index| render(&tree.units[index]))
        .collect()
}

/// Adds the first line of an error to the reason why a unit is unresolved. The log gets all of it.
fn add_to_problem(unit: &mut Unit, error: &Error) {
    let Location::Unresolved(problem, _) = &mut unit.location else {
        return;
    };
    let message = error.message();
    tracing::info!(cause = ?message, "rendering did not help");
    let cause = message.lines().next().unwrap_or_default();
    problem.reason = format!("{}, and rendering did not help: {cause}", problem.reason);
}
