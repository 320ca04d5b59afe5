//! How far one `apply` has got, which each of its later agendas must know.

use super::task::{Task, TaskId};
use crate::backend::Address;
use crate::plan::steps::Step;
use std::collections::{BTreeMap, BTreeSet};

/// How a task has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ended {
    Done,
    /// A dry run has gone through it, so its states are as they were.
    Rehearsed,
    /// It was hindered, or it failed. It is not tried again in the same run.
    Stopped,
}

/// The tasks that have ended, and the states that were written for them.
#[derive(Default)]
pub struct Progress {
    ended: BTreeMap<TaskId, Ended>,
    written: BTreeSet<Address>,
}

impl Progress {
    /// Notes how a task has ended.
    pub fn end(&mut self, task: &Task, how: Ended) {
        self.ended.insert(task.id.clone(), how);
        if how == Ended::Done {
            let involved = task.steps.iter().flat_map(Step::involved);
            self.written
                .extend(involved.map(|each| each.state.address.clone()));
        }
    }

    /// Returns how a task has ended, if it has.
    pub fn of(&self, task: &TaskId) -> Option<Ended> {
        self.ended.get(task).copied()
    }

    /// Whether this run has written a state, which is then no longer as it was first planned.
    pub(super) fn has_written(&self, state: &Address) -> bool {
        self.written.contains(state)
    }
}
