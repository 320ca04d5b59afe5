//! What `check --base` makes of the blocks. It reads buckets and git, and runs nothing of the tree.

use super::agenda::Agenda;
use super::named::on_states_that_are_no_orphans;
use super::task::{Hindrance, Task, TaskId, Work};
use super::unreviewed;
use crate::base::Result;
use crate::scan::{Check, Scan};
use crate::store::Stores;
use std::collections::BTreeSet;

/// What `apply` will do once a change is merged.
pub struct Review {
    /// The branch or commit that the change is compared with.
    pub base: String,
    /// Also those that earlier merges have left undone, since the same `apply` will take them.
    pub tasks: Vec<Task>,
    /// Why some blocks will do nothing yet.
    pub notes: Vec<String>,
    /// The tasks whose block or whose orphans the change has brought.
    own: BTreeSet<TaskId>,
}

impl Review {
    /// Plans the blocks, and has `check` pass each declared orphan that nothing stands against. It
    /// fails if git cannot compare the commits.
    pub fn of(scan: &Scan, stores: &Stores, base: &str, check: &mut Check) -> Result<Self> {
        let mut tasks = Agenda::for_review(scan, stores).tasks;
        let mut own = BTreeSet::new();
        for task in &mut tasks {
            if task.id.work == Work::Destroy
                && let Some(notice) = unreviewed::configuration_of(scan, task, base)?
            {
                task.hindrance = Some(Hindrance::Failed(notice));
            }
            let mut orphans = task.states.iter().filter_map(|state| scan.finding(state));
            let has_new_block = task.origins.iter().any(|block| check.is_new(block));
            if has_new_block || orphans.any(|orphan| !check.is_older(orphan)) {
                own.insert(task.id.clone());
            }
        }
        for (orphan, _) in scan.declared() {
            let address = &orphan.state().address;
            let mut its_tasks = tasks.iter().filter(|it| it.has_state(address)).peekable();
            if its_tasks.peek().is_some() && its_tasks.all(Task::is_clear) {
                check.pass(orphan);
            }
        }
        Ok(Self {
            base: base.into(),
            tasks,
            notes: on_states_that_are_no_orphans(scan),
            own,
        })
    }

    /// Whether a task belongs to this change, and not to an earlier one.
    pub fn is_own(&self, task: &Task) -> bool {
        self.own.contains(&task.id)
    }

    /// Whether `apply` would leave undone something that this change asks for.
    pub fn has_failed(&self) -> bool {
        self.tasks
            .iter()
            .any(|task| self.is_own(task) && !task.is_clear())
    }
}
