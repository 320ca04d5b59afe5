//! Puts a destroy's steps in order: each unit goes before those that it depends on.

use crate::plan::destruction::Destruction;
use crate::plan::guards::has_read;
use crate::plan::steps::{Step, StepId};
use crate::plan::target::Target;
use crate::scan::Scan;
use crate::terragrunt::{Unit, UnitGraph};
use rustc_hash::{FxHashMap, FxHashSet};

/// Sorts the steps of some destructions, and makes each wait for its dependents' steps.
pub fn dependents_first(scan: &Scan, destructions: &[Destruction<'_>], steps: &mut [Step]) {
    let targets: Vec<&Target<'_>> = destructions.iter().map(|each| &each.target).collect();
    let own_units = targets.iter().filter_map(|it| unit_of(scan, it, &targets));
    let own_units: Vec<Unit> = own_units.collect();
    // A former unit's own dependencies count, also where a live unit has its path now.
    let own_paths: FxHashSet<&str> = own_units.iter().map(|unit| unit.path.as_str()).collect();
    let formers = scan.history.formers.iter().map(|former| &former.unit);
    let others = scan.tree.units.iter().chain(formers);
    let others = others.filter(|unit| !own_paths.contains(unit.path.as_str()));
    let units: Vec<&Unit> = own_units.iter().chain(others).collect();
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

/// Returns a target's unit, which also depends on whatever its dependencies have been renamed to,
/// and on those of `all` the targets whose states it has read.
fn unit_of(scan: &Scan, target: &Target<'_>, all: &[&Target<'_>]) -> Option<Unit> {
    let mut unit = target.unit()?.clone();
    let paths = unit.dependencies.iter();
    let followed = paths.filter_map(|path| target.follow_dependency(scan, path));
    let new_paths: Vec<String> = followed.map(|(_, now)| now.path.clone()).collect();
    unit.dependencies.extend(new_paths);
    let read = all
        .iter()
        .filter(|it| has_read(&target.contents, it.state()));
    let read_paths = read.filter_map(|it| Some(it.unit()?.path.clone()));
    unit.dependencies.extend(read_paths);
    unit.dependencies.sort();
    unit.dependencies.dedup();
    Some(unit)
}

fn path_of(step: &Step) -> Option<&str> {
    Some(&step.unit.as_ref()?.path)
}
