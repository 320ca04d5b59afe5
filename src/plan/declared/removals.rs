//! Plans the `removed` blocks.
//!
//! What one block forgets keeps running, so the destroys are judged while it is still tracked. No
//! later run would know of it, so a forget that stands against a destroy is held up with that one.

use super::keeps::{check_keeps, keep_for};
use super::round::{Planner, Round};
use super::task::{Hindrance, Task, TaskId, Work};
use crate::backend::{Address, StateRef};
use crate::base::Result;
use crate::config::Origin;
use crate::plan::destroy::{self, DeclaredDestroy};
use crate::plan::destruction::Destruction;
use crate::plan::forget;
use crate::plan::guards::{self, Prospect};
use crate::plan::objection::Allowances;
use crate::plan::request::{Approval, DestroyRequest, Targets};
use crate::plan::steps::{Operation, Plan};
use crate::scan::Finding;
use crate::select::{Names, Naming, Selected};
use crate::store::Object;
use crate::terragrunt::UnitGraph;
use crate::tfstate::{Detail, State};
use std::collections::{BTreeMap, BTreeSet};

/// Returns the round of the forgets and that of the destroys. The moves must be planned already.
///
/// The forgets go first, unless a unit that is destroyed needs the outputs of one of their states.
pub(super) fn plan(planner: Planner<'_>, tasks: &mut [Task]) -> Vec<Round> {
    let moves = Moves::of(planner, tasks);
    let is_among = |work: Work| move |task: &&mut Task| task.id.work == work;
    let removals = tasks
        .iter_mut()
        .filter(|it| matches!(it.id.work, Work::Forget | Work::Destroy));
    let (mut forgets, mut destroys): (Vec<&mut Task>, Vec<_>) =
        removals.partition(is_among(Work::Forget));

    let destroy_round = plan_destroys(planner, &moves, &mut destroys, &mut forgets);
    let mut is_needed_by_a_destroy = false;
    if !forgets.is_empty() {
        for destroy in &destroys {
            let needs = Needs::of(planner, destroy);
            for forget in forgets.iter_mut().filter(|it| needs.any_of(planner, it)) {
                if destroy.is_clear() {
                    is_needed_by_a_destroy |= forget.is_clear();
                } else {
                    forget.hinder(needed_by(&destroy.id.origin));
                }
            }
        }
    }

    let mut destroyed_before = Vec::new();
    if is_needed_by_a_destroy {
        let states = destroys
            .iter()
            .filter(|it| it.is_clear())
            .flat_map(|it| &it.states);
        destroyed_before.extend(states.map(|state| state.address.clone()));
    }
    forgets.retain(|task| task.is_clear());
    let forget_round = planner.round(forgets, |tasks| {
        plan_forgets(planner, &moves, tasks, &destroyed_before)
    });
    let rounds = if is_needed_by_a_destroy {
        [destroy_round, forget_round]
    } else {
        [forget_round, destroy_round]
    };
    rounds.into_iter().flatten().collect()
}

fn needed_by(destroy: &Origin) -> Hindrance {
    Hindrance::HeldUp(format!(
        "The block at {destroy} is not carried out, and its destroy will need this state's outputs."
    ))
}

/// What the moves will have done by the time of the removals.
#[derive(Default)]
struct Moves {
    prospect: Prospect,
    /// The instances that `only` blocks take out of each state.
    leaving: BTreeMap<Address, Vec<String>>,
}

impl Moves {
    fn of(planner: Planner<'_>, tasks: &[Task]) -> Self {
        let mut moves = Self::default();
        let mut sources = BTreeSet::<&StateRef>::new();
        for step in tasks
            .iter()
            .filter(|it| it.is_clear())
            .flat_map(|it| &it.steps)
        {
            let from = &step.state.address;
            if let Some(to) = step.destination() {
                moves.prospect.add(from, &to.state.address);
            }
            if let Operation::Transfer(transfer) = &step.operation {
                let leaving = moves.leaving.entry(from.clone()).or_default();
                leaving.extend_from_slice(&transfer.instances);
                sources.insert(&step.state);
            }
        }
        for source in sources {
            let address = &source.address;
            let takes_the_rest = |task: &Task| {
                let is_whole = matches!(task.id.work, Work::Move | Work::Destroy);
                is_whole && task.is_clear() && task.has_state(address)
            };
            let orphan = planner.scan.finding(source);
            let is_emptied = orphan.is_some_and(|orphan| moves.left_in(orphan).is_empty());
            if !is_emptied && !tasks.iter().any(takes_the_rest) {
                moves.prospect.add(address, address);
            }
        }
        moves
    }

    fn leaving(&self, state: &StateRef) -> &[String] {
        self.leaving.get(&state.address).map_or(&[], Vec::as_slice)
    }

    /// Returns the instances that an orphan is known to track once the moves are done.
    fn left_in<'a>(&self, orphan: &'a Finding) -> Vec<&'a str> {
        let state = orphan.evidence.stored.state();
        let mut instances = state.map(|it| it.addresses()).unwrap_or_default();
        let leaving = self.leaving(orphan.state());
        instances.retain(|instance| !leaving.iter().any(|it| it == instance));
        instances
    }
}

/// Also holds up the forgets that stand against a destroy, or that might for all we know.
fn plan_destroys(
    planner: Planner<'_>,
    moves: &Moves,
    destroys: &mut [&mut Task],
    forgets: &mut [&mut Task],
) -> Option<Round> {
    // A destroy that is hindered is planned too, to learn which forgets must wait for it.
    let mut members = Vec::new();
    for task in destroys.iter_mut() {
        if matches!(task.hindrance, Some(Hindrance::StoppedEarlier)) {
            continue;
        }
        if task.is_clear()
            && let Err(error) = check_keeps(planner, task, |orphan| moves.left_in(orphan))
        {
            task.hinder(Hindrance::Failed(error.into()));
        }
        members.push(&mut **task);
    }
    if members.is_empty() {
        return None;
    }
    let mut unjudged: BTreeSet<TaskId> = members.iter().map(|task| task.id.clone()).collect();
    let names = Names::new(planner.scan);
    let round = planner.round(members, |tasks| {
        let declared = declared_destroys(planner, moves, tasks);
        let (plan, destructions) =
            destroy::plan_declared(&names, planner.stores, &declared, &moves.prospect)?;
        unjudged.retain(|id| tasks.iter().all(|task| task.id != *id));
        for forget in forgets.iter_mut().filter(|forget| forget.is_clear()) {
            if let Some(destroy) = destroy_that_harms(planner, forget, tasks, &plan, &destructions)
            {
                forget.hinder(Hindrance::HeldUp(format!(
                    "The block at {destroy} would destroy something that these resources need or \
                     are. Once they were forgotten, no guard would know that."
                )));
            }
        }
        Ok(plan)
    });
    if let Some(TaskId { origin, .. }) = unjudged.first() {
        for forget in forgets {
            forget.hinder(Hindrance::HeldUp(format!(
                "The block at {origin} could not be planned, so it is not known that its destroy \
                 would spare these resources."
            )));
        }
    }
    round
}

fn declared_destroys<'a>(
    planner: Planner<'a>,
    moves: &Moves,
    tasks: &[&Task],
) -> BTreeMap<Address, DeclaredDestroy<'a>> {
    let mut declared = BTreeMap::new();
    for task in tasks {
        for orphan in planner.orphans_with_content(&[task]) {
            let request = DestroyRequest {
                targets: Targets::Orphans,
                keep: keep_for(orphan, &moves.left_in(orphan)),
                only: Vec::new(),
                from: None,
                approval: Approval::Automatic,
                allowances: Allowances::new(&task.id.allow),
            };
            let destroy = DeclaredDestroy {
                orphan: Selected::of_finding(orphan, Naming::InBulk),
                request,
                leaving: moves.leaving(orphan.state()).to_vec(),
            };
            declared.insert(orphan.state().address.clone(), destroy);
        }
    }
    declared
}

/// Returns the block of a destroy that is refused because of the states that `forget` removes.
fn destroy_that_harms<'t>(
    planner: Planner<'_>,
    forget: &Task,
    destroys: &[&'t Task],
    plan: &Plan,
    destructions: &[Destruction<'_>],
) -> Option<&'t Origin> {
    if plan.objections.is_empty() {
        return None;
    }
    let orphans = planner.orphans_with_content(&[forget]).into_iter();
    let objects: Vec<Object> = orphans
        .filter_map(|it| it.evidence.stored.object().cloned())
        .collect();
    let Planner { scan, stores, .. } = planner;
    let destructions = Vec::from_iter(destructions);
    let harms =
        guards::objections_from(scan, stores, plan.survey.as_ref()?, &destructions, &objects);
    let harmful = destroys.iter().find(|destroy| {
        let mut standing = harms
            .iter()
            .filter(|it| !destroy.id.allow.contains(&it.guard));
        standing.any(|harm| harm.state.iter().any(|state| destroy.has_state(state)))
    });
    Some(&harmful?.id.origin)
}

fn plan_forgets(
    planner: Planner<'_>,
    moves: &Moves,
    tasks: &[&Task],
    destroyed_before: &[Address],
) -> Result<Plan> {
    let orphans = planner.orphans_with_content(tasks);
    let selected = orphans
        .iter()
        .map(|it| Selected::of_finding(it, Naming::InBulk));
    let mut plan = forget::plan_selected(
        planner.scan,
        planner.stores,
        selected.collect(),
        destroyed_before,
    )?;
    for step in &mut plan.steps {
        if let Operation::Remove { forgets } = &mut step.operation {
            forgets.retain(|instance| !moves.leaving(&step.state).contains(instance));
        }
    }
    Ok(plan)
}

/// The states whose outputs it takes to plan the destroy of one task.
struct Needs<'a> {
    /// The paths of the units that its units depend on, however indirectly.
    units: BTreeSet<&'a str>,
    /// Its own states, which say what they read through `terraform_remote_state`.
    readers: Vec<State>,
}

impl<'a> Needs<'a> {
    fn of(planner: Planner<'a>, destroy: &Task) -> Self {
        let scan = planner.scan;
        let formers = scan.history.formers.iter().map(|former| &former.unit);
        let graph = UnitGraph::new(formers.chain(&scan.tree.units));
        let mut needs = Self {
            units: BTreeSet::new(),
            readers: Vec::new(),
        };
        for orphan in planner.orphans_with_content(&[destroy]) {
            if let Some(path) = orphan.status().unit() {
                let reachable = graph.reachable(path).into_iter();
                needs.units.extend(reachable.filter(|other| *other != path));
            }
            let fetched = planner
                .stores
                .read_current(&orphan.state().address, Detail::Full);
            needs
                .readers
                .extend(fetched.ok().flatten().map(|it| it.state));
        }
        needs
    }

    fn any_of(&self, planner: Planner<'_>, forget: &Task) -> bool {
        planner
            .orphans_with_content(&[forget])
            .iter()
            .any(|orphan| {
                let is_dependency = orphan
                    .status()
                    .unit()
                    .is_some_and(|it| self.units.contains(it));
                let has_read_it = |reader| guards::has_read(reader, orphan.state());
                is_dependency || self.readers.iter().any(has_read_it)
            })
    }
}
