//! Lists a bucket's states without reading through all else that it holds.

use super::json_api::{Filter, JsonApi};
use crate::backend::{Address, gcs};
use crate::store::error::StoreResult;
use crate::store::object::Object;
use std::ops::ControlFlow;

/// How many objects that are no states are read through before GCS is asked to filter. That is five
/// pages. The filter loses the folder markers, so an ordinary bucket is not filtered.
const MOST_OTHER_OBJECTS: usize = 5_000;

/// Where an unfiltered listing was broken off.
struct Stop {
    /// The name of the last object that was visited.
    last_object: String,
    /// The name of the last state or lock among those.
    last_state: Option<String>,
}

/// Visits every state and every lock under a prefix once, and perhaps other objects too.
pub fn list_states(
    api: &JsonApi,
    prefix: &Address,
    visit: &mut dyn FnMut(Object),
) -> StoreResult<()> {
    let Some(stop) = list_until_crowded(api, prefix, visit)? else {
        return Ok(());
    };
    let mut list_rest = |filter: Filter| {
        let mut has_found_any = false;
        let listed = api.list(prefix, &filter, |object| {
            has_found_any = true;
            if object.address.object > stop.last_object {
                visit(object);
            }
            ControlFlow::Continue(())
        });
        listed.map(|()| has_found_any)
    };

    // A server that misreads the glob finds nothing, and would hide every later state. So the filter
    // starts at a state that it must find, and is believed only if it finds something.
    let has_filter_worked = list_rest(Filter {
        glob: Some(gcs::STATES_AND_LOCKS),
        first_name: stop.last_state.clone(),
    })?;
    if !has_filter_worked {
        list_rest(Filter {
            glob: None,
            first_name: Some(stop.last_object.clone()),
        })?;
    }
    Ok(())
}

/// Returns `None` if it has visited all that is under the prefix.
fn list_until_crowded(
    api: &JsonApi,
    prefix: &Address,
    visit: &mut dyn FnMut(Object),
) -> StoreResult<Option<Stop>> {
    let mut other_objects = 0;
    let mut last_state = None;
    let mut last_object = None;
    api.list(prefix, &Filter::default(), |object| {
        let name = object.address.object.clone();
        if gcs::is_state_or_lock(&object.address) {
            last_state = Some(name.clone());
        } else if !object.is_folder_marker() {
            other_objects += 1;
        }
        visit(object);
        if other_objects <= MOST_OTHER_OBJECTS {
            return ControlFlow::Continue(());
        }
        last_object = Some(name);
        ControlFlow::Break(())
    })?;
    Ok(last_object.map(|last_object| Stop {
        last_object,
        last_state,
    }))
}
