//! Works out the workspace that a unit chooses with `TF_WORKSPACE` in `extra_arguments`.

use super::evaluation::{Choices, Configuration, ScopedBlock, Surroundings, VariableMode, field};
use super::site::Site;
use super::stack;
use super::trace::{Key, Level};
use super::tree_view::TreeView;
use super::unit::{ChosenWorkspace, Unit};
use crate::hcl::syntax::Node;
use crate::hcl::{Gap, Value};
use rustc_hash::FxHashMap;

const VARIABLE: &str = "TF_WORKSPACE";

/// Returns the workspace that a unit applies in, with the variables of its run.
///
/// Terragrunt sets the variables of each block in turn, so the last block that chooses one wins.
pub fn chosen_workspace(unit: Configuration<'_>) -> ChosenWorkspace {
    let mut chosen = ChosenWorkspace::NotChosen;
    let visited = unit.for_each_block(
        Level::Terraform,
        "extra_arguments",
        |block| match chosen_by(block) {
            Ok(None) => {}
            Ok(Some(name)) if name.is_empty() => chosen = ChosenWorkspace::NotChosen,
            Ok(Some(name)) => chosen = ChosenWorkspace::Named(name),
            Err(_) => chosen = ChosenWorkspace::Unknown,
        },
    );
    match visited {
        Ok(()) => chosen,
        Err(_) => ChosenWorkspace::Unknown,
    }
}

/// Returns the value that a block gives the variable for `apply`, if it gives one.
fn chosen_by(block: ScopedBlock<'_>) -> Result<Option<String>, Gap> {
    if spells_out_other_variables(block) {
        return Ok(None);
    }
    let applies = covers_apply(block);
    if matches!(applies, Ok(false)) {
        return Ok(None);
    }
    let Some(variables) = block.argument("env_vars").transpose()? else {
        return Ok(None);
    };
    let Some(name) = field(&variables, VARIABLE) else {
        return Ok(None);
    };
    // Unknown commands matter only once the block is seen to choose a workspace.
    applies?;
    Ok(Some(name.to_text()?.to_string()))
}

/// Whether `env_vars` is absent, or has only literal names of other variables. That is the usual
/// case, and its values then cost no evaluation and stay out of the trace.
fn spells_out_other_variables(block: ScopedBlock<'_>) -> bool {
    let Some(variables) = block.syntax.body.attribute("env_vars") else {
        return true;
    };
    let Node::Object(items) = &variables.node else {
        return false;
    };
    items
        .iter()
        .all(|item| matches!(&item.key.node, Node::String(name) if name != VARIABLE))
}

fn covers_apply(block: ScopedBlock<'_>) -> Result<bool, Gap> {
    let Some(commands) = block.argument("commands") else {
        return Ok(false);
    };
    let commands = Value::deferred(commands).texts()?;
    Ok(commands.iter().any(|command| &**command == "apply"))
}

/// Makes the workspace unknown for each of a site's units whose choice depends on a variable.
///
/// The site is evaluated again with every variable and feature unknown, even those that an
/// `environment` block lists. What that reads is added to `trace`.
pub fn forget_choices_that_vary(
    view: &TreeView<'_>,
    site: &Site,
    units: &mut [Unit],
    trace: &mut Vec<Key>,
) {
    let nothing_listed = view.environments.with_nothing_listed();
    let surroundings = Surroundings {
        environments: &nothing_listed,
        ..view.surroundings(&view.environments.current, VariableMode::AnyValue)
    };

    let mut by_block_chain = FxHashMap::default();
    let expanded = stack::expand(surroundings, site, &mut |member, site_record| {
        if let Ok(run) = member.start(Choices::LeaveUnknown) {
            let chosen = chosen_workspace(Configuration::of(&run));
            by_block_chain.insert(member.block_chain.to_string(), chosen);
            site_record.absorb(&mut run.take_observed());
        }
    });
    trace.extend(expanded.observed.trace);

    for unit in units {
        if by_block_chain.get(&unit.block) != Some(&unit.workspace) {
            unit.workspace = ChosenWorkspace::Unknown;
        }
    }
}
