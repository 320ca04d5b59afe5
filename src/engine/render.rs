//! `--render-unresolved`: asks Terragrunt for the addresses that need a command, a secret or a cloud call.

use super::{Terragrunt, Tools};
use crate::backend::Location;
use crate::base::{Error, ErrorExt, Result};
use crate::terragrunt::Tree;
use rayon::prelude::*;

pub fn render_unresolved(tree: &mut Tree, tools: &Tools<'_>) -> Result<()> {
    let unresolved: Vec<usize> = (0..tree.units.len())
        .filter(|&index| tree.units[index].problem().is_some())
        .collect();
    if unresolved.is_empty() {
        return Ok(());
    }
    let (terragrunt, resolver) = (Terragrunt::find(tools)?, tree.resolver());
    if terragrunt.is_old {
        return Err(Error::msg("this Terragrunt is too old to have `render`")
            .with_hint("Use 0.79 or later."));
    }
    let ask = |&index: &usize| {
        let unit = &tree.units[index];
        let folder = tree.root.join(&unit.path);
        if unit.is_whole_stack || !folder.is_dir() {
            return Err(Error::msg("it is not generated"));
        }
        resolver.with_rendered(unit, &terragrunt.render(&folder)?)
    };
    let answers: Vec<_> = unresolved.par_iter().map(ask).collect();
    for (index, answer) in unresolved.into_iter().zip(answers) {
        match (answer, &mut tree.units[index].location) {
            (Ok(unit), _) => tree.units[index] = unit,
            (Err(failure), Location::Unresolved(problem, _)) => {
                tracing::info!(cause = ?failure.message(), "rendering did not help");
                let message = failure.message();
                let cause = message.lines().next().unwrap_or_default();
                problem.reason = format!("{}, and rendering did not help: {cause}", problem.reason);
            }
            _ => {}
        }
    }
    Ok(())
}
