//! Plans the removal of one lock by its ID, or of all the locks of one of our own runs.

use super::guards::{self, Takes};
use super::left_locks::{by_run, read_locks};
use super::steps::{Command, Operation, Plan, Step, StepUnit};
use crate::backend::StateRef;
use crate::base::text::printable;
use crate::base::{Notice, Result};
use crate::scan::Scan;
use crate::select::{Names, Prefer, Selected, Selection, select};
use crate::store::{Lock, LockId, Stores};
use miette::{WrapErr, bail};

/// It fails if none of the selected states is locked. A lock with another ID is an objection.
pub fn plan(
    names: &Names<'_>,
    stores: &Stores,
    selection: &Selection,
    id: &LockId,
) -> Result<Plan> {
    let selected = select_with_every_workspace(names, selection)?;
    let mut plan = Plan::new(Command::Unlock);
    for each in &selected {
        plan.objections
            .extend(guards::not_orphan(each, Takes::LiveUnitsToo));
    }
    if !plan.objections.is_empty() {
        return Ok(plan);
    }

    for each in &selected {
        let lock = names.scan.listing.read_lock(stores, &each.state.address);
        let Some(lock) =
            lock.wrap_err_with(|| format!("cannot read the lock on {}", each.state))?
        else {
            continue;
        };
        if lock.id == *id {
            return Ok(Plan {
                steps: vec![step_for(each, &lock)],
                ..Plan::new(Command::Unlock)
            });
        }
        let mut objection = guards::locked(&each.state.address, Some(&lock));
        objection.reason += &format!(" Its ID is {}, not {}.", lock.id, printable(&id.0));
        plan.objections.push(objection);
    }
    if plan.objections.is_empty() {
        bail!("there is no lock there");
    }
    Ok(plan)
}

/// The lock's ID says which workspace is meant. A live unit's default workspace counts even if
/// nothing was listed there, since a first apply that crashes leaves only its row in a lock table.
fn select_with_every_workspace<'a>(
    names: &Names<'a>,
    selection: &Selection,
) -> Result<Vec<Selected<'a>>> {
    let as_given = select(names, selection, Prefer::Neither);
    if !selection.workspaces.is_empty() {
        return as_given;
    }
    let everywhere = Selection {
        workspaces: vec!["*".into()],
        ..selection.clone()
    };
    let mut selected = select(names, &everywhere, Prefer::Neither).unwrap_or_default();
    for each in as_given? {
        if !selected.iter().any(|other| other.state == each.state) {
            selected.push(each);
        }
    }
    Ok(selected)
}

/// Takes the run's locks on any state, whoever owns that. A run that has none left is no failure,
/// so that a recovery can be repeated. A lock that cannot be read may be the run's, and so
/// fails the command.
pub fn plan_for_run(scan: &Scan, stores: &Stores, run: &str) -> Plan {
    let mut plan = Plan::new(Command::Unlock);
    plan.omissions = scan.listing.failures.values().cloned().collect();
    let locks = read_locks(scan, stores);
    for (address, lock) in &locks {
        if let Some(cause) = &lock.label.unread_because {
            let message = format!("cannot tell whose lock is on {address}, so it stays: {cause}");
            plan.omissions.push(Notice::error(message));
        }
    }
    let runs = by_run(locks);
    let Some(found) = runs.iter().find(|each| each.run == run) else {
        let note = format!("No lock in this tree's buckets belongs to the run {run}.");
        plan.notes.push(note);
        return plan;
    };
    for (address, lock) in &found.locks {
        let id = lock.id.clone();
        let step =
            StateRef::at(address).map(|state| Step::new(&state, None, Operation::BreakLock { id }));
        plan.steps.extend(step);
    }
    plan.notes.push(format!(
        "The holder is {}. {}",
        found.holder(),
        found.risk_of_unlocking()
    ));
    plan
}

fn step_for(selected: &Selected<'_>, lock: &Lock) -> Step {
    let id = lock.id.clone();
    let mut step = Step::new(&selected.state, None, Operation::BreakLock { id });
    step.unit = selected.unit_path().map(|path| StepUnit {
        path: path.into(),
        former: selected
            .finding()
            .and_then(|finding| finding.status().former()),
    });
    step.notes.push(format!(
        "It is held by {}. If that run is still going, both may write the state.",
        lock.describe()
    ));
    step
}
