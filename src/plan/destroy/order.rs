//! Puts a destroy's steps in order: each unit goes before those that it depends on.

use crate::plan::steps::{Step, StepId};
use crate::scan::Scan;
use crate::terragrunt::{Unit, UnitGraph};
use rustc_hash::{FxHashMap, FxHashSet};

/// Sorts the steps, and makes each wait for its dependents' steps. `own_units` are the live and
/// former units that the steps are for.
pub fn dependents_first(scan: &Scan, own_units: &[&Unit], steps: &mut [Step]) {
    // A former unit's own dependencies count, also where a live unit has its path now.
    let own_paths: FxHashSet<&str> = own_units.iter().map(|unit| unit.path.as_str()).collect();
    let formers = scan.history.formers.iter().map(|former| &former.unit);
    let others = scan.tree.units.iter().chain(formers);
    let others = others.filter(|unit| !own_paths.contains(unit.path.as_str()));
    let units: Vec<&Unit> = own_units.iter().copied().chain(others).collect();
    let graph = UnitGraph::new(units.into_iter());

    let ranks: FxHashMap<&str, usize> = graph.dependents_first().into_iter().zip(0..).collect();
    // A state with no unit has unknown dependencies, so it goes before anything that it might need.
    steps.sort_by_key(|step| path_of(step).and_then(|path| ranks.get(path).copied()));

    for earlier in 0..steps.len() {
        let Some(path) = path_of(&steps[earlier]) else {
            continue;
        };
        let mut needed: FxHashSet<&str> = graph.reachable(path).into_iter().collect();
        needed.remove(path);
        for later in &mut steps[earlier + 1..] {
            if path_of(later).is_some_and(|path| needed.contains(path)) {
                later.after.push(StepId(earlier));
            }
        }
    }
}

fn path_of(step: &Step) -> Option<&str> {
    Some(&step.unit.as_ref()?.path)
}
