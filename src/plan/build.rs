//! From a request to its plan.

use super::request::Request;
use super::steps::{Plan, Step};
use super::{destroy, forget, guards, move_states, prune, restore, unlock};
use crate::base::Result;
use crate::base::parallel::map_waiting;
use crate::scan::Scan;
use crate::select::Names;
use crate::store::Stores;

/// Plans a request, and runs every guard that needs neither a lock nor an engine.
///
/// It fails if the request makes no sense for this tree, or if a state that it names cannot be
/// read. What a guard has against it is no failure, but one of the plan's objections.
pub fn build(scan: &Scan, stores: &Stores, request: &Request) -> Result<Plan> {
    let names = Names::new(scan);
    let mut plan = match request {
        Request::Prune(targets) => prune::plan(&names, stores, targets)?,
        Request::Forget(selection) => forget::plan(&names, stores, selection)?,
        Request::ForgetOnly { selection, only } => {
            destroy::plan_forget_only(&names, stores, selection, only)?
        }
        Request::Move { selection, to } => {
            move_states::plan(&names, stores, selection, to.as_deref())?
        }
        Request::Restore(id) => restore::plan(scan, stores, id)?,
        Request::Destroy(request) => destroy::plan(&names, stores, request)?,
        Request::Unlock { selection, id } => unlock::plan(&names, stores, selection, id)?,
    };

    let involved = plan.steps.iter().flat_map(Step::involved);
    let listed_locks = involved.filter_map(|each| scan.listing.lock_on(&each.state.address));
    let held = map_waiting(listed_locks, |listed| {
        guards::locked(&listed.state, Some(&stores.read_lock(listed)))
    });
    plan.objections.extend(held);
    Ok(plan)
}
