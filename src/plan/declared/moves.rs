//! Plans the `moved` blocks.

use super::round::{Planner, Round, hold_up_followers};
use super::task::{Hindrance, Task, TaskId, Work};
use crate::backend::{Address, StateRef};
use crate::base::Result;
use crate::base::text::{printable, some_of};
use crate::plan::build::build;
use crate::plan::narrowing::Narrowing;
use crate::plan::objection::{Allowances, Guard, Objection};
use crate::plan::request::{AskedBy, MoveOnlyRequest, MoveRequest, Request, Targets};
use crate::plan::steps::{Command, Operation, Plan, Step, Verification};
use crate::scan::{Fate, Scan};
use crate::select::Selection;
use miette::miette;
use std::collections::{BTreeMap, BTreeSet};

/// Returns the rounds of the moves, and drops the tasks of `only` blocks that are done.
///
/// Whole states move together, as early as they can. Each `only` block is a round of its own, since
/// several may write one state.
pub(super) fn plan(planner: Planner<'_>, tasks: &mut Vec<Task>) -> Vec<Round> {
    let mut planned_ahead = plan_only_blocks(planner, tasks);
    let is_a_move = |task: &&Task| task.id.work.command() == Command::Move;
    let mut waiting: BTreeSet<TaskId> = tasks.iter().filter(is_a_move).map(id_of).collect();
    let mut traffic = Traffic::default();
    let mut rounds = Vec::new();
    loop {
        hold_up_followers(tasks);
        let clear: BTreeSet<&TaskId> = tasks
            .iter()
            .filter(|it| it.is_clear())
            .map(|it| &it.id)
            .collect();
        waiting.retain(|id| clear.contains(id));
        if waiting.is_empty() {
            return rounds;
        }
        let next = next_round(tasks, &waiting);
        if next.is_empty() {
            refuse_circle(tasks, &waiting);
            continue;
        }
        waiting.retain(|id| !next.contains(id));

        let mut members: Vec<&mut Task> = tasks
            .iter_mut()
            .filter(|it| next.contains(&it.id))
            .collect();
        let round = match planned_ahead.remove(&next[0]) {
            Some(round) => {
                let clashes = traffic.clashes_with(&round.plan.steps);
                if !clashes.is_empty() {
                    members[0].weigh(clashes);
                }
                members[0].is_clear().then_some(round)
            }
            None => planner.round(members, |tasks| {
                let mut plan = plan_whole_moves(planner, tasks)?;
                plan.objections.extend(traffic.clashes_with(&plan.steps));
                Ok(plan)
            }),
        };
        if let Some(round) = round {
            traffic.add(planner.scan, &round.plan.steps);
            drop_emptied_orphans(planner.scan, &traffic, &round.plan.steps, tasks);
            rounds.push(round);
        }
    }
}

/// An orphan goes with the last resource that an `only` block takes, and leaves no rest for another
/// block to move or remove.
fn drop_emptied_orphans(scan: &Scan, traffic: &Traffic, steps: &[Step], tasks: &mut Vec<Task>) {
    for step in steps {
        let is_transfer = matches!(step.operation, Operation::Transfer(_));
        if is_transfer && traffic.empties_orphan(scan, &step.state) {
            for task in tasks.iter_mut().filter(|it| it.id.work != Work::MoveOnly) {
                task.drop_state(&step.state);
            }
        }
    }
    tasks.retain(|task| !task.states.is_empty());
}

fn id_of(task: &Task) -> TaskId {
    task.id.clone()
}

/// Returns the waiting tasks that can go next. There are none if each follows another.
fn next_round(tasks: &[Task], waiting: &BTreeSet<TaskId>) -> Vec<TaskId> {
    let waiting: Vec<&Task> = tasks.iter().filter(|it| waiting.contains(&it.id)).collect();
    let is_ready = |task: &&Task| !waiting.iter().any(|other| task.follows(other));
    let ready = waiting.iter().copied().filter(is_ready);
    let (whole, partial): (Vec<&Task>, _) = ready.partition(|task| task.id.work == Work::Move);
    if whole.is_empty() {
        return partial.into_iter().take(1).map(id_of).collect();
    }
    whole.into_iter().map(id_of).collect()
}

fn refuse_circle(tasks: &mut [Task], waiting: &BTreeSet<TaskId>) {
    let blocks: BTreeSet<String> = waiting.iter().map(|id| id.origin.to_string()).collect();
    let objection = Guard::Occupied.objects(
        format!(
            "Each of the blocks at {} would have to follow another of them.",
            some_of(blocks, 5)
        ),
        "Move the whole states in one change, and the single resources in the next.",
    );
    for task in tasks.iter_mut().filter(|task| waiting.contains(&task.id)) {
        task.weigh(vec![objection.clone()]);
    }
}

/// Only its plan can tell whether an `only` block has anything left to move.
fn plan_only_blocks(planner: Planner<'_>, tasks: &mut Vec<Task>) -> BTreeMap<TaskId, Round> {
    let mut rounds = BTreeMap::new();
    tasks.retain_mut(|task| {
        if task.id.work != Work::MoveOnly {
            return true;
        }
        match task.hindrance {
            None => {}
            Some(Hindrance::Unapproved) => {
                return !plan_only_block(planner, task).is_ok_and(|plan| plan.steps.is_empty());
            }
            Some(_) => return true,
        }
        let round = planner.round(vec![task], |tasks| plan_only_block(planner, tasks[0]));
        match round {
            Some(round) if round.plan.steps.is_empty() => return false,
            Some(round) => drop(rounds.insert(task.id.clone(), round)),
            None => {}
        }
        true
    });
    rounds
}

fn plan_only_block(planner: Planner<'_>, task: &Task) -> Result<Plan> {
    let Planner { scan, stores, .. } = planner;
    let mut transfers = scan.transfers.iter();
    let transfer = transfers
        .find(|each| each.block.origin == task.id.origin && each.states.contains(&task.states[0]))
        .ok_or_else(|| miette!("the block at {} has no `only`", task.id.origin))?;
    let request = MoveOnlyRequest {
        selection: selection_of(task.states.iter().map(|state| &state.address)),
        only: transfer.block.only.clone(),
        to: anchored_name(scan, &transfer.to),
        verification: verification(transfer.block.verify),
        asked_by: match transfer.unmerged {
            Some(_) => AskedBy::NewBlock,
            None => AskedBy::MergedBlock,
        },
    };
    build(
        scan,
        stores,
        &Request::MoveOnly(request),
        &Narrowing::default(),
    )
}

/// Returns a name that fits only the unit at this path, wherever the working directory is.
fn anchored_name(scan: &Scan, path: &str) -> String {
    let folders = scan.tree.focus.split('/').filter(|each| *each != ".");
    format!("./{}{path}", "../".repeat(folders.count()))
}

fn plan_whole_moves(planner: Planner<'_>, tasks: &[&Task]) -> Result<Plan> {
    let Planner { scan, stores, .. } = planner;
    let orphans = planner.orphans_with_content(tasks);
    let request = MoveRequest {
        targets: Targets::Selected(selection_of(orphans.iter().map(|it| &it.state().address))),
        to: None,
        allowances: Allowances::default(),
        verification: Verification::Skipped,
    };
    let mut plan = build(scan, stores, &Request::Move(request), &Narrowing::default())?;
    for step in &mut plan.steps {
        let declaration = scan.finding(&step.state).and_then(|it| it.declaration());
        if let Some(Fate::Move { verify, .. }) = declaration.map(|it| &it.fate)
            && let Operation::Move(destination) = &mut step.operation
        {
            destination.verification = verification(*verify);
        }
    }
    Ok(plan)
}

fn selection_of<'a>(states: impl Iterator<Item = &'a Address>) -> Selection {
    Selection {
        units: states.map(Address::url).collect(),
        workspaces: Vec::new(),
    }
}

fn verification(is_asked_for: bool) -> Verification {
    if is_asked_for {
        Verification::Required
    } else {
        Verification::Skipped
    }
}

/// What the earlier rounds move. Each round is planned against today's states, which lack that.
#[derive(Default)]
struct Traffic {
    /// The instances that leave each state.
    departures: BTreeMap<Address, BTreeSet<String>>,
    /// The instances that reach each state.
    arrivals: BTreeMap<Address, BTreeSet<String>>,
}

impl Traffic {
    fn add(&mut self, scan: &Scan, steps: &[Step]) {
        for step in steps {
            let Some(to) = step.destination() else {
                continue;
            };
            let gone = self
                .departures
                .entry(step.state.address.clone())
                .or_default();
            let mut instances = moved_by(scan, step);
            instances.retain(|instance| gone.insert(instance.clone()));
            let arrivals = self.arrivals.entry(to.state.address.clone()).or_default();
            arrivals.extend(instances);
        }
    }

    fn empties_orphan(&self, scan: &Scan, state: &StateRef) -> bool {
        let tracked = scan
            .finding(state)
            .and_then(|it| it.evidence.stored.legible_state());
        let (Some(tracked), Some(gone)) = (tracked, self.departures.get(&state.address)) else {
            return false;
        };
        tracked.addresses().iter().all(|it| gone.contains(*it))
    }

    fn clashes_with(&self, steps: &[Step]) -> Vec<Objection> {
        let objection_to = |step: &Step| {
            let reason = self.clash_with(step)?;
            let remedy = "Change the blocks so that each resource goes to one free address.";
            let objection = Guard::Occupied.objects(reason, remedy);
            Some(objection.about(&step.state.address))
        };
        steps.iter().filter_map(objection_to).collect()
    }

    fn clash_with(&self, step: &Step) -> Option<String> {
        let (from, to) = (&step.state, &step.destination()?.state);
        let arrivals = self.arrivals.get(&to.address);
        let Operation::Transfer(transfer) = &step.operation else {
            return arrivals.map(|_| format!("Another block fills {to} before {from} gets there."));
        };
        let first_among = |others: Option<&BTreeSet<String>>| {
            let others = others?;
            let instance = transfer.instances.iter().find(|it| others.contains(*it))?;
            Some(printable(instance))
        };
        if let Some(instance) = first_among(self.departures.get(&from.address)) {
            return Some(format!("Another block takes {instance} out of {from} too."));
        }
        let instance = first_among(arrivals)?;
        Some(format!("Another block brings another {instance} to {to}."))
    }
}

fn moved_by(scan: &Scan, step: &Step) -> Vec<String> {
    if let Operation::Transfer(transfer) = &step.operation {
        return transfer.instances.clone();
    }
    let state = scan
        .finding(&step.state)
        .and_then(|it| it.evidence.stored.state());
    let addresses = state.into_iter().flat_map(|state| state.addresses());
    addresses.map(String::from).collect()
}
