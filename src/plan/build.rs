//! From a request to its plan.

use super::narrowing::Narrowing;
use super::request::Request;
use super::steps::{Operation, Plan, Step, aim_at_targets};
use super::{destroy, forget, guards, move_states, prune, restore, transfer, unlock};
use crate::base::Result;
use crate::base::parallel::map_waiting;
use crate::base::text::printable;
use crate::scan::Scan;
use crate::select::Names;
use crate::store::Stores;
use std::collections::BTreeSet;

/// Plans a request, and runs every guard that needs neither a lock nor an engine.
///
/// It fails if the request makes no sense for this tree, or if a state that it names cannot be
/// read. What a guard has against it is no failure, but one of the plan's objections.
pub fn build(
    scan: &Scan,
    stores: &Stores,
    request: &Request,
    narrowing: &Narrowing,
) -> Result<Plan> {
    let mut names = Names::new(scan);
    names.left_out = narrowing.left_out.clone();
    let mut plan = match request {
        Request::Prune(targets) => prune::plan(&names, stores, targets)?,
        Request::Forget(selection) => forget::plan(&names, stores, selection)?,
        Request::ForgetOnly { selection, only } => {
            destroy::plan_forget_only(&names, stores, selection, only)?
        }
        Request::Move(request) => move_states::plan(&names, stores, request)?,
        Request::MoveOnly(request) => transfer::plan(&names, stores, request)?,
        Request::Restore(id) => restore::plan(scan, stores, id)?,
        Request::Destroy(request) => destroy::plan(&names, stores, request)?,
        Request::Unlock { selection, id } => unlock::plan(&names, stores, selection, id)?,
        Request::UnlockRun(run) => unlock::plan_for_run(scan, stores, run),
    };
    narrowing.explain_in(&mut plan);
    for step in &mut plan.steps {
        step.notes.extend(note_on_other_trackers(scan, step));
    }

    let involved = plan.steps.iter().flat_map(Step::involved);
    // The scan has read the orphans' locks. A row on any other state shows when it is locked.
    let held = map_waiting(involved, |each| {
        let address = &each.state.address;
        let lock = match scan.listing.lock_on(address) {
            Some(listed) => stores.read_lock(listed),
            None => scan.finding(each.state)?.evidence.lock.clone()?,
        };
        Some(guards::locked(address, Some(&lock)))
    });
    let held = aim_at_targets(held.into_iter().flatten().collect(), plan.steps.iter());
    plan.objections.extend(held);
    plan.objections.extend(guards::retained(&plan.steps));
    Ok(plan)
}

/// Says which live units go on tracking the resources of an orphan that is forgotten whole.
fn note_on_other_trackers(scan: &Scan, step: &Step) -> Option<String> {
    if !matches!(&step.operation, Operation::Remove { forgets } if !forgets.is_empty()) {
        return None;
    }
    let evidence = &scan.finding(&step.state)?.evidence;
    let own = evidence.stored.legible_state()?;
    let successor = evidence
        .status
        .successor()
        .zip(evidence.successor_state.as_ref());
    let heirs = evidence.heirs.iter();
    let heirs = heirs.filter_map(|heir| Some((heir.path.as_str(), heir.stored.as_ref()?)));

    let mut sentences = BTreeSet::new();
    for (path, stored) in successor.into_iter().chain(heirs) {
        let share = match stored.legible_state().map(|theirs| own.shared_with(theirs)) {
            None | Some(0) => continue,
            Some(shared) if shared == own.instances.len() => "all".into(),
            Some(shared) => shared.to_string(),
        };
        sentences.insert(format!(
            "{} still tracks {share} of these.",
            printable(path)
        ));
    }
    let sentences: Vec<String> = sentences.into_iter().collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
