//! Finds the `environment` block under which an orphan was deployed.

use crate::backend::StateRef;
use crate::base::paths::folder_of;
use crate::config::NamedEnvironment;
use crate::plan::target::Target;
use crate::scan::Scan;
use crate::terragrunt::Unit;

/// Returns the values that lead an orphan's unit to it, if a block or its address gives any.
pub fn listed_environment(scan: &Scan, target: &Target<'_>) -> Option<NamedEnvironment> {
    if let Some(unit) = target.expired_from {
        let listed = || environment_leading_to(scan, unit, target.state());
        return target.preview_values().cloned().or_else(listed);
    }
    let former = target.former?;
    let blocks = former.environment_blocks(&scan.tree);
    values_leading_to(blocks, &former.unit, target.state())
}

/// Returns the values of the block that leads a live unit to a state, if any block does.
pub fn environment_leading_to(
    scan: &Scan,
    unit: &Unit,
    state: &StateRef,
) -> Option<NamedEnvironment> {
    let folder = folder_of(&unit.declared_in);
    values_leading_to(scan.tree.settings.environments_in(folder), unit, state)
}

/// If several blocks lead there, we cannot tell which was used, so only the values that they share
/// are returned.
fn values_leading_to(
    mut blocks: Vec<NamedEnvironment>,
    unit: &Unit,
    state: &StateRef,
) -> Option<NamedEnvironment> {
    blocks.retain(|block| {
        let there = unit.environments.get(&block.name);
        let leads_to_state = there.is_some_and(|there| there.group == state.group);
        leads_to_state && bears_on_address(block, unit)
    });
    shared_values(&blocks)
}

/// A block that sets nothing which the address reads leads to the same state as no block does.
fn bears_on_address(block: &NamedEnvironment, unit: &Unit) -> bool {
    let is_set = |variable: &String| match variable.strip_prefix("feature.") {
        Some(feature) => block.features.contains_key(feature),
        None => block.env.contains_key(variable),
    };
    unit.variables.iter().any(is_set)
}

fn shared_values(blocks: &[NamedEnvironment]) -> Option<NamedEnvironment> {
    // A subfolder's block `eu` is also laid over the root's `prod`, as `prod+eu`. That one is no
    // rival of its parts, but the whole of which they are parts.
    let is_part_of_another = |block: &&NamedEnvironment| {
        let mut others = blocks.iter().filter(|other| other.name != block.name);
        others.any(|other| other.name.split('+').any(|part| part == block.name))
    };
    let mut rivals = blocks.iter().filter(|block| !is_part_of_another(block));

    let mut shared = rivals.next()?.clone();
    for rival in rivals {
        shared.name = format!("{} or {}", shared.name, rival.name);
        shared
            .env
            .retain(|name, value| rival.env.get(name) == Some(value));
        shared
            .features
            .retain(|name, value| rival.features.get(name) == Some(value));
    }
    Some(shared)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads `NAME VARIABLE=VALUE ...`.
    fn block(text: &str) -> NamedEnvironment {
        let mut words = text.split(' ');
        let name = words.next().unwrap().into();
        let pairs = words.map(|word| word.split_once('=').unwrap());
        NamedEnvironment {
            name,
            env: pairs
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            ..NamedEnvironment::default()
        }
    }

    #[test]
    fn no_value_is_taken_from_one_of_several_rivals() {
        let cases: [(&[&str], &str); 3] = [
            (&["prod S=p P=acme"], "_ S=p P=acme"),
            (&["eu S=p R=eu", "us S=p R=us", "dr S=p P=dr"], "_ S=p"),
            (&["prod S=p", "eu R=eu", "prod+eu S=p R=eu"], "_ S=p R=eu"),
        ];
        for (blocks, expected) in cases {
            let blocks: Vec<_> = blocks.iter().map(|text| block(text)).collect();
            assert_eq!(shared_values(&blocks).unwrap().env, block(expected).env);
        }
    }
}
