//! All that the blocks still ask for, in the order in which it is to be done.

use super::approved::Approved;
use super::progress::{Ended, Progress};
use super::round::{Occasion, Planner, Round};
use super::task::{Hindrance, Sorting, Task, tasks_of};
use super::{moves, removals};
use crate::base::Notice;
use crate::scan::{Breadth, Scan};
use crate::store::Stores;
use crate::terragrunt::Tree;

/// The plan of an `apply`. Each round is judged as if those before it were done, and as if the
/// hindered tasks were not.
pub struct Agenda {
    /// Moves come first, then forgets, then destroys.
    pub tasks: Vec<Task>,
    /// In the order of acting. Only the first is fit to run: it changes what the others must see.
    pub rounds: Vec<Round>,
    /// What could not be read, and may hide a state that a block takes.
    pub omissions: Vec<Notice>,
}

/// Returns which buckets a scan must list, so that a tree's blocks can be planned from it.
pub fn breadth_for(tree: &Tree) -> Breadth {
    let blocks = &tree.settings.blocks;
    if blocks.removed.iter().any(|block| block.destroy) || !blocks.expire.is_empty() {
        Breadth::WholeTree
    } else {
        Breadth::Focused
    }
}

impl Agenda {
    /// Plans the blocks as they would be applied once they are merged. It runs no program.
    pub fn for_review(scan: &Scan, stores: &Stores) -> Self {
        let planner = Planner {
            scan,
            stores,
            occasion: Occasion::Review,
            approved: None,
            progress: &Progress::default(),
        };
        Self::plan(planner)
    }

    /// Plans what is left of an `apply`. With `approved`, any other step than those is left out.
    pub fn for_apply(
        scan: &Scan,
        stores: &Stores,
        approved: Option<&Approved>,
        progress: &Progress,
    ) -> Self {
        let planner = Planner {
            scan,
            stores,
            occasion: Occasion::Apply,
            approved,
            progress,
        };
        Self::plan(planner)
    }

    fn plan(planner: Planner<'_>) -> Self {
        let Planner {
            approved, progress, ..
        } = planner;
        let sorting = Sorting {
            is_approved: &|state, work, only| {
                approved.is_none_or(|it| it.covers(state, work, only))
            },
            is_written: &|state| progress.has_written(state),
        };
        let mut tasks = tasks_of(planner.scan, &sorting);
        tasks.retain(|task| progress.of(&task.id) != Some(Ended::Done));
        for task in &mut tasks {
            if progress.of(&task.id) == Some(Ended::Stopped) {
                task.hindrance = Some(Hindrance::StoppedEarlier);
            }
        }
        tasks.sort_by_key(|task| task.id.work);

        let mut rounds = moves::plan(planner, &mut tasks);
        rounds.extend(removals::plan(planner, &mut tasks));
        let mut omissions = unread(planner.scan);
        omissions.extend(planner.scan.beyond_history.iter().map(as_error));
        Self {
            tasks,
            rounds,
            omissions,
        }
    }
}

fn as_error(warning: &Notice) -> Notice {
    Notice::error(warning.sentence())
}

/// A block takes an orphan whether or not the scan could read it, unless it has `only`.
fn unread(scan: &Scan) -> Vec<Notice> {
    let blocks = &scan.tree.settings.blocks;
    if blocks.moved.iter().any(|block| block.is_partial()) {
        return scan.missed();
    }
    let mut failures: Vec<Notice> = scan.listing.failures.values().cloned().collect();
    failures.retain(|failure| scan.errors.contains(failure));
    failures
}
