//! Plans some tasks as one change, and leaves out those that are refused.

use super::approved::Approved;
use super::progress::Progress;
use super::task::{Hindrance, Task, TaskId, Work, share_out};
use crate::base::{Notice, Result};
use crate::plan::guards;
use crate::plan::objection::{Allowances, Guard, Objection};
use crate::plan::steps::{Operation, Plan};
use crate::plan::target::Target;
use crate::scan::{Finding, Scan};
use crate::select::{Naming, Selected};
use crate::store::Stores;
use crate::tfstate::Detail;

/// Tasks that are locked, backed up and carried out together. Nothing is known to hinder any.
pub struct Round {
    pub plan: Plan,
    pub tasks: Vec<TaskId>,
    /// What each task's block lifts for its own states.
    pub allowances: Allowances,
}

/// When the blocks are planned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    /// They need not be merged yet, so `unmerged` is set aside.
    Review,
    Apply,
}

/// What every round is planned with.
#[derive(Clone, Copy)]
pub(super) struct Planner<'a> {
    pub scan: &'a Scan,
    pub stores: &'a Stores,
    pub occasion: Occasion,
    pub approved: Option<&'a Approved>,
    pub progress: &'a Progress,
}

impl<'a> Planner<'a> {
    /// Plans some tasks together, and gives each its steps or its hindrance.
    ///
    /// The states of a task that is hindered stay alive, so the others are planned again without
    /// it. It returns `None` if no task is left.
    pub fn round(
        &self,
        mut tasks: Vec<&mut Task>,
        mut plan_for: impl FnMut(&[&Task]) -> Result<Plan>,
    ) -> Option<Round> {
        while !tasks.is_empty() {
            let shared: Vec<&Task> = tasks.iter().map(|task| &**task).collect();
            match plan_for(&shared).and_then(|plan| self.with_leftovers(plan, &shared)) {
                Ok(mut plan) => {
                    self.hand_out(&mut plan, &mut tasks);
                    if tasks.iter().all(|task| task.is_clear()) {
                        return Some(round_of(plan, &tasks));
                    }
                }
                Err(error) => blame(&mut tasks, &error.into(), &mut plan_for),
            }
            tasks.retain(|task| task.is_clear());
        }
        None
    }

    /// Returns the findings on some tasks' states.
    pub fn orphans(&self, tasks: &[&Task]) -> Vec<&'a Finding> {
        let states = tasks.iter().flat_map(|task| &task.states);
        states.filter_map(|it| self.scan.finding(it)).collect()
    }

    /// Returns those of some tasks' orphans that may hold something. The others need no planning.
    pub fn orphans_with_content(&self, tasks: &[&Task]) -> Vec<&'a Finding> {
        let mut orphans = self.orphans(tasks);
        orphans.retain(|orphan| !orphan.evidence.stored.is_vacant());
        orphans
    }

    /// Adds the removal of the empty states, whatever their blocks say, and objects to each lock.
    fn with_leftovers(&self, mut plan: Plan, tasks: &[&Task]) -> Result<Plan> {
        let mut empty = Vec::new();
        for orphan in self.orphans(tasks) {
            let evidence = &orphan.evidence;
            if let Some(lock) = &evidence.lock {
                let address = &evidence.state.address;
                plan.objections.push(guards::locked(address, Some(lock)));
            }
            if evidence.stored.is_vacant() && evidence.stored.object().is_some() {
                empty.push(Selected::of_finding(orphan, Naming::InBulk));
            }
        }
        for target in Target::read_all(self.scan, self.stores, empty, Detail::Identifiers)? {
            let forgets = Vec::new();
            plan.steps.push(target.step(Operation::Remove { forgets }));
        }
        plan.objections.extend(guards::retained(&plan.steps));
        Ok(plan)
    }

    fn hand_out(&self, plan: &mut Plan, tasks: &mut [&mut Task]) {
        tasks[0].notes = std::mem::take(&mut plan.notes);
        let shares = share_out(tasks, &plan.objections);
        for (task, mut objections) in tasks.iter_mut().zip(shares) {
            let own_steps = plan
                .steps
                .iter()
                .filter(|it| task.has_state(&it.state.address));
            task.steps = own_steps.cloned().collect();
            // An `only` block stays among the tasks for as long as its source has a state.
            let is_done =
                task.id.work == Work::MoveOnly && task.steps.is_empty() && objections.is_empty();
            if is_done {
                continue;
            }
            self.judge_merges(task, &mut objections);
            if let Some(approved) = self.approved {
                objections.extend(approved.objections_to(task, self.progress));
            }
            task.weigh(objections);
        }
    }

    fn judge_merges(&self, task: &Task, objections: &mut Vec<Objection>) {
        if self.occasion == Occasion::Review {
            objections.retain(|objection| objection.guard != Guard::Unmerged);
            return;
        }
        for unmerged in &task.unmerged {
            let says_the_same =
                |it: &Objection| it.guard == Guard::Unmerged && it.state == unmerged.state;
            if unmerged.state.is_none() || !objections.iter().any(says_the_same) {
                objections.push(unmerged.clone());
            }
        }
    }
}

fn round_of(plan: Plan, tasks: &[&mut Task]) -> Round {
    let mut lists = Vec::new();
    for task in tasks {
        for state in &task.states {
            lists.push((&state.address, task.id.allow.as_slice()));
        }
    }
    Round {
        plan,
        tasks: tasks.iter().map(|task| task.id.clone()).collect(),
        allowances: Allowances::by_state(lists),
    }
}

/// Fails the tasks that cannot be planned by themselves either, or else all of them.
fn blame(
    tasks: &mut [&mut Task],
    error: &Notice,
    plan_for: &mut impl FnMut(&[&Task]) -> Result<Plan>,
) {
    let mut has_found_the_cause = false;
    if tasks.len() > 1 {
        for task in tasks.iter_mut() {
            if let Err(own_error) = plan_for(&[task]) {
                task.hinder(Hindrance::Failed(own_error.into()));
                has_found_the_cause = true;
            }
        }
    }
    if !has_found_the_cause {
        for task in tasks {
            task.hinder(Hindrance::Failed(error.clone()));
        }
    }
}

/// Holds up each task that follows one which is hindered.
pub(super) fn hold_up_followers(tasks: &mut [Task]) {
    loop {
        let held = tasks.iter().enumerate().find_map(|(position, task)| {
            let mut hindered = tasks.iter().filter(|other| !other.is_clear());
            let cause = hindered.find(|other| task.is_clear() && task.follows(other))?;
            Some((position, cause.id.origin.clone()))
        });
        let Some((position, cause)) = held else {
            return;
        };
        let why = format!("It must follow the block at {cause}, which is not carried out.");
        tasks[position].hinder(Hindrance::HeldUp(why));
    }
}
