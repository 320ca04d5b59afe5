//! Lists a bucket's states in several ranges at once, and without reading through all else that it
//! holds.

use super::json_api::{Filter, JsonApi};
use crate::backend::{Address, gcs};
use crate::base::parallel::map_waiting;
use crate::store::contract::IsWanted;
use crate::store::error::StoreResult;
use crate::store::object::{Listed, Object};
use std::collections::BTreeSet;
use std::ops::ControlFlow;

/// How many objects that are no states are read through before GCS is asked to filter. That is five
/// pages. The filter loses the folder markers, so an ordinary bucket is not filtered.
const MOST_OTHER_OBJECTS: usize = 5_000;
/// No range is cut smaller than this many of the expected states. A page holds 1,000 objects, so
/// this leaves room for locks, workspaces and orphans.
const FEWEST_PER_RANGE: usize = 800;
/// Each range that is being listed takes a connection and about a megabyte.
const MOST_RANGES: usize = 16;

/// Where an unfiltered listing was broken off.
struct Stop {
    /// The name of the last object that was visited.
    last_object: String,
    /// The name of the last state or lock among those.
    last_state: Option<String>,
}

/// Returns every state and every lock under a prefix that is wanted, and perhaps other objects too.
///
/// A page can be asked for only once the one before it has come. So the names are cut into ranges
/// at some of the `expected` ones, and those ranges are listed at once.
pub fn list_states(
    api: &JsonApi,
    prefix: &Address,
    expected: &[&str],
    is_wanted: IsWanted<'_>,
) -> StoreResult<Vec<Listed>> {
    let parts = map_waiting(ranges_around(expected), |range| {
        let mut entries = Vec::new();
        let listed = list_range(api, prefix, range, &mut |object| {
            entries.extend(Some(Listed::of(object)).filter(is_wanted));
        });
        listed.map(|()| entries)
    });
    let mut entries = Vec::new();
    for part in parts {
        entries.append(&mut part?);
    }
    Ok(entries)
}

/// Returns ranges in their order, such that every possible name is in just one.
fn ranges_around<'a>(expected: &[&'a str]) -> Vec<Filter<'a>> {
    let sorted = BTreeSet::from_iter(expected.iter().copied());
    let per_range = sorted.len().div_ceil(MOST_RANGES).max(FEWEST_PER_RANGE);
    let borders = sorted.into_iter().step_by(per_range).skip(1);

    let mut ranges = Vec::new();
    let mut first_name = None;
    for end_name in borders.map(Some).chain([None]) {
        ranges.push(Filter {
            glob: None,
            first_name,
            end_name,
        });
        first_name = end_name;
    }
    ranges
}

/// Visits every state and every lock of a range once, and perhaps other objects too.
fn list_range(
    api: &JsonApi,
    prefix: &Address,
    range: Filter<'_>,
    visit: &mut dyn FnMut(Object),
) -> StoreResult<()> {
    let Some(stop) = list_until_crowded(api, prefix, range, visit)? else {
        return Ok(());
    };
    let mut list_rest = |filter: Filter<'_>| {
        let mut has_found_any = false;
        let listed = api.list(prefix, filter, |object| {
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
        first_name: stop.last_state.as_deref().or(range.first_name),
        ..range
    })?;
    if !has_filter_worked {
        list_rest(Filter {
            first_name: Some(&stop.last_object),
            ..range
        })?;
    }
    Ok(())
}

/// Returns `None` if it has visited all that is in the range.
fn list_until_crowded(
    api: &JsonApi,
    prefix: &Address,
    range: Filter<'_>,
    visit: &mut dyn FnMut(Object),
) -> StoreResult<Option<Stop>> {
    let mut other_objects = 0;
    let mut last_state = None;
    let mut last_object = None;
    api.list(prefix, range, |object| {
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
