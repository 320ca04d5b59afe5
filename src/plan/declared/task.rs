//! The work of one block, which is done or held back as a whole.

use super::remedies::in_terms_of_a_block;
use crate::backend::{Address, StateRef};
use crate::base::Notice;
use crate::config::Origin;
use crate::plan::objection::{Allowances, Guard, Objection};
use crate::plan::steps::{Command, Step};
use crate::scan::{Declaration, Doubt, Fate, Finding, Scan, Transfer};
use crate::terragrunt::Unit;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use strum::IntoStaticStr;

/// What a block asks for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Work {
    /// Whole states go to live units.
    Move,
    /// Some instances go to a live unit.
    MoveOnly,
    Forget,
    Destroy,
}

impl Work {
    /// Returns the command that does such work by hand. It names the locks and the backup.
    pub fn command(self) -> Command {
        match self {
            Self::Move | Self::MoveOnly => Command::Move,
            Self::Forget => Command::Forget,
            Self::Destroy => Command::Destroy,
        }
    }

    fn of(fate: &Fate) -> Self {
        match fate {
            // All that is left to do for a split is to remove the state that it has emptied.
            Fate::Move { .. } | Fate::Split => Self::Move,
            Fate::Forget => Self::Forget,
            Fate::Destroy { .. } => Self::Destroy,
        }
    }
}

/// Names a task from one scan to the next. A block is one task, unless a chain of blocks gives its
/// states different fates, or some of them belong to another [`Part`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId {
    pub origin: Origin,
    pub work: Work,
    /// The guards that the block lifts.
    pub allow: Vec<Guard>,
    part: Part,
}

/// The states of a block that must not hold up its others.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Main,
    /// This state moves once `only` blocks have taken their share of it.
    Remainder(Address),
    /// A run with other values for the variables may have to settle these.
    OtherEnvironment,
    /// These are one expired preview, which has this workspace and these values.
    Preview(String, Option<String>),
    Unapproved,
}

/// Why a task is not carried out.
#[derive(Clone)]
pub enum Hindrance {
    /// These objections stand. They are sorted by guard.
    Refused(Vec<Objection>),
    /// It could not be planned.
    Failed(Notice),
    /// A related block is not carried out, as these sentences say.
    HeldUp(String),
    /// The approval does not cover it.
    Unapproved,
    /// It has been stopped earlier in this run, and reported.
    StoppedEarlier,
}

/// One block's states, and once it is planned, its steps or what hinders them.
#[derive(Clone)]
pub struct Task {
    pub id: TaskId,
    pub states: Vec<StateRef>,
    /// What people call each of `states`.
    pub names: Vec<String>,
    /// The paths of the live units that get something.
    pub destinations: BTreeSet<String>,
    /// The block's `only`.
    pub only: Vec<String>,
    /// A task that is hindered may have steps too, which show what it would do.
    pub steps: Vec<Step>,
    /// The objections that the block's `allow` lifts.
    pub lifted: Vec<Objection>,
    pub notes: Vec<String>,
    pub hindrance: Option<Hindrance>,
    /// Every block that has a say in it, since blocks may chain.
    pub origins: BTreeSet<Origin>,
    /// What `unmerged` has against it.
    pub(super) unmerged: Vec<Objection>,
}

/// What decides the [`Part`] of a state, beyond the scan.
pub(super) struct Sorting<'a> {
    /// Says whether some work on a state is approved, given the `only` of its block.
    pub is_approved: &'a dyn Fn(&StateRef, Work, &[String]) -> bool,
    /// Says whether an earlier round has written a state.
    pub is_written: &'a dyn Fn(&Address) -> bool,
}

/// Returns the tasks of the working directory, in the order of their blocks. None is planned yet.
pub(super) fn tasks_of(scan: &Scan, sorting: &Sorting<'_>) -> Vec<Task> {
    let mut tasks = Tasks {
        scan,
        sorting,
        by_id: BTreeMap::new(),
    };
    for transfer in &scan.transfers {
        for state in &transfer.states {
            tasks.add_source(transfer, state);
        }
    }
    for (orphan, declaration) in scan.declared() {
        tasks.add_orphan(orphan, declaration);
    }
    tasks.by_id.into_values().collect()
}

struct Tasks<'a> {
    scan: &'a Scan,
    sorting: &'a Sorting<'a>,
    by_id: BTreeMap<TaskId, Task>,
}

impl Tasks<'_> {
    fn add_source(&mut self, transfer: &Transfer, state: &StateRef) {
        let block = &transfer.block;
        let only: Vec<String> = block.only.iter().map(|each| each.text.clone()).collect();
        let id = TaskId {
            origin: block.origin.clone(),
            work: Work::MoveOnly,
            allow: block.allow.clone(),
            part: self.part_of(state, Work::MoveOnly, &only),
        };
        let task = self.add(id, state, transfer.unmerged.as_ref());
        task.destinations.insert(transfer.to.clone());
        task.origins.extend(transfer.origins.iter().cloned());
        task.only = only;
    }

    fn add_orphan(&mut self, orphan: &Finding, declaration: &Declaration) {
        let work = Work::of(&declaration.fate);
        let is_left_to_only_blocks =
            matches!(declaration.fate, Fate::Split) && !orphan.evidence.stored.is_vacant();
        if is_left_to_only_blocks {
            return;
        }
        let id = TaskId {
            origin: declaration.origin().clone(),
            work,
            allow: declaration.allow.clone(),
            part: self.part_of(orphan.state(), work, &[]),
        };
        let task = self.add(id, orphan.state(), declaration.unmerged.as_ref());
        task.origins.extend(declaration.origins.iter().cloned());
        if let Fate::Move { to, .. } = &declaration.fate {
            task.destinations.insert(to.clone());
        }
    }

    fn part_of(&self, state: &StateRef, work: Work, only: &[String]) -> Part {
        let scan = self.scan;
        let former = scan.finding(state).and_then(|it| scan.former_of(it));
        let is_of_other_environment =
            former.is_some_and(|it| it.unit.states().all(|own| own.group != state.group));
        let is_split = scan.transfers.iter().any(|it| it.states.contains(state))
            || (self.sorting.is_written)(&state.address);
        if !(self.sorting.is_approved)(state, work, only) {
            Part::Unapproved
        } else if let Some(expiry) = scan.finding(state).and_then(|it| it.status().expiry()) {
            let values = expiry.values.as_ref().map(|values| values.name.clone());
            Part::Preview(state.workspace.clone(), values)
        } else if work == Work::Move && is_split {
            Part::Remainder(state.address.clone())
        } else if is_of_other_environment {
            Part::OtherEnvironment
        } else {
            Part::Main
        }
    }

    fn add(&mut self, id: TaskId, state: &StateRef, unmerged_block: Option<&Doubt>) -> &mut Task {
        let orphan = self.scan.finding(state);
        let owns_it = |unit: &&Unit| unit.states().any(|it| it.group == state.group);
        let name = match orphan {
            Some(orphan) => orphan.status().name_of(state),
            None => state.name_under(
                self.scan
                    .tree
                    .units
                    .iter()
                    .find(owns_it)
                    .map(|it| &*it.path),
            ),
        };
        let task = self
            .by_id
            .entry(id.clone())
            .or_insert_with(|| Task::new(id));
        task.states.push(state.clone());
        task.names.push(name);
        task.unmerged.extend(orphan.and_then(unmerged_removal));
        // The guards on ownership say the same of an expired preview.
        let has_expired = orphan.is_some_and(|it| it.status().expiry().is_some());
        let is_guarded = has_expired && orphan.is_some_and(|it| !it.evidence.stored.is_vacant());
        if let Some(doubt) = unmerged_block.filter(|_| !is_guarded) {
            let objection = Guard::Unmerged.objects(&doubt.reason, &doubt.remedy);
            task.unmerged.push(objection);
        }
        task
    }
}

/// Nobody names the orphans that `apply` takes, so it does not matter what `require_merged` says.
fn unmerged_removal(orphan: &Finding) -> Option<Objection> {
    let merge = &orphan.evidence.merge;
    let reason = merge.why_unmerged(&orphan.evidence.name())?;
    let objection = Guard::Unmerged.objects(reason, merge.remedy());
    Some(objection.about(&orphan.state().address))
}

impl Task {
    fn new(id: TaskId) -> Self {
        Self {
            hindrance: (id.part == Part::Unapproved).then_some(Hindrance::Unapproved),
            id,
            states: Vec::new(),
            names: Vec::new(),
            destinations: BTreeSet::new(),
            only: Vec::new(),
            steps: Vec::new(),
            lifted: Vec::new(),
            notes: Vec::new(),
            origins: BTreeSet::new(),
            unmerged: Vec::new(),
        }
    }

    /// Whether it changes the state at this address, or takes something out of it.
    pub fn has_state(&self, address: &Address) -> bool {
        self.states.iter().any(|state| state.address == *address)
    }

    /// Whether nothing is known to stand in its way.
    pub fn is_clear(&self) -> bool {
        self.hindrance.is_none()
    }

    /// Takes a state out of a task that is not planned yet.
    pub(super) fn drop_state(&mut self, state: &StateRef) {
        if let Some(position) = self.states.iter().position(|own| own == state) {
            self.states.remove(position);
            self.names.remove(position);
        }
    }

    /// Stops the task. The first hindrance is the one that is reported.
    pub fn hinder(&mut self, hindrance: Hindrance) {
        self.hindrance.get_or_insert(hindrance);
    }

    /// Whether it can run only after another task.
    ///
    /// `only` blocks take their share of a state before the rest of it goes. A whole state reaches
    /// a unit before single instances do, since it needs an empty place.
    pub fn follows(&self, other: &Self) -> bool {
        match (self.id.work, other.id.work) {
            (Work::MoveOnly, Work::Move) => !self.destinations.is_disjoint(&other.destinations),
            (Work::Move | Work::Forget | Work::Destroy, Work::MoveOnly) => {
                self.states.iter().any(|it| other.has_state(&it.address))
            }
            _ => false,
        }
    }

    /// Refuses the task if any of these objections stands in spite of the block's `allow`.
    pub(super) fn weigh(&mut self, objections: Vec<Objection>) {
        let weighed = Allowances::new(&self.id.allow).weigh(objections);
        self.lifted = weighed.lifted;
        if !weighed.standing.is_empty() {
            let reworded = weighed.standing.into_iter().map(in_terms_of_a_block);
            self.hinder(Hindrance::Refused(reworded.collect()));
        }
    }
}

/// Returns, for each of the tasks that one plan is for, the objections that concern it. One that is
/// against no task's state concerns them all.
pub(super) fn share_out(tasks: &[&mut Task], objections: &[Objection]) -> Vec<Vec<Objection>> {
    let mut shares = vec![Vec::new(); tasks.len()];
    for objection in objections {
        let is_target = |task: &Task| objection.state.iter().any(|it| task.has_state(it));
        let concerns_all = !tasks.iter().any(|task| is_target(task));
        for (task, share) in tasks.iter().zip(&mut shares) {
            if concerns_all || is_target(task) {
                share.push(objection.clone());
            }
        }
    }
    shares
}

/// Refuses those of a round's tasks that some objections stand against.
pub fn refuse_those_concerned(tasks: &mut [Task], objections: &[Objection]) {
    let tasks: Vec<&mut Task> = tasks.iter_mut().collect();
    let shares = share_out(&tasks, objections);
    for (task, share) in tasks.into_iter().zip(shares) {
        task.weigh(share);
    }
}
