//! What `check --base` makes of the blocks. It reads buckets and git, and runs nothing of the tree.

use super::agenda::Agenda;
use super::named::on_states_that_are_no_orphans;
use super::task::{Hindrance, Task, TaskId, Work};
use super::{remarks, unreviewed};
use crate::backend::StateRef;
use crate::base::Result;
use crate::scan::{BlockVersions, Check, FailOn, Scan, StatusKind};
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
        let versions = BlockVersions::new(&scan.tree);
        for task in &mut tasks {
            let early = remarks::on_early_block(scan, task, check, &versions, base)?;
            task.notes.extend(early);
            task.notes.extend(remarks::on_other_successor(scan, task));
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

    /// Reviews what the blocks will do to the states that other branches still have in the scan
    /// `now`. No pull request shows that when the time comes. `later` is a scan that takes those
    /// branches to have caught up.
    pub fn of_waiting_blocks(
        now: &Scan,
        later: &Scan,
        stores: &Stores,
        base: &str,
    ) -> Result<Self> {
        let mut check = Check::of(later, FailOn::Orphans, Some(base))?;
        let mut review = Self::of(later, stores, base, &mut check)?;
        let waits = |state: &StateRef| {
            let finding = now.finding(state);
            finding.is_some_and(|it| it.status().kind() == StatusKind::OnBranch)
        };
        for task in &mut review.tasks {
            for state in task.states.clone().iter().filter(|state| !waits(state)) {
                task.drop_state(state);
            }
            task.steps.retain(|step| waits(&step.state));
        }
        review.tasks.retain(|task| !task.states.is_empty());
        Ok(review)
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
