//! Lists the known owners' states that the scan has not listed.

use super::owners::Owners;
use super::unread::{Cause, Unread};
use crate::backend::{Address, Bucket, Layout, Pattern, PatternIndex, readings};
use crate::base::parallel::map_waiting;
use crate::hcl::has_holes;
use crate::plan::guards::survey::Place;
use crate::scan::Scan;
use crate::store::{Listed, Object, Sought, Standing, StoreErrorKind, StoreResult, Stores};
use crate::terragrunt::Unit;
use std::collections::{BTreeMap, BTreeSet};

/// What the owners have in one bucket.
#[derive(Default)]
struct Wanted {
    /// The states of deployed owners. Failing to list these is an objection.
    certain: BTreeSet<Pattern>,
    /// The states that may never have been applied, such as those of an unlisted environment.
    possible: BTreeSet<Pattern>,
}

/// Returns every place that could be listed, and the states that lie outside the scan's listing.
pub fn find(
    scan: &Scan,
    stores: &Stores,
    owners: &Owners<'_>,
    unread: &mut Unread,
) -> (Vec<Place>, Vec<Object>) {
    for bucket in scan.listing.failures.keys() {
        add_unlisted(bucket, unread);
    }
    for folder in &scan.listing.unlisted_workspaces {
        unread.add(Cause::NotFetched, format!("all of {}", folder.url()));
    }
    let answers = map_waiting(wanted_by(scan, stores, owners), |(bucket, wanted)| {
        let place_of = |owners: Vec<Pattern>| Place::Owned {
            bucket: bucket.clone(),
            owners,
        };
        let mut place = place_of(wanted.certain.union(&wanted.possible).cloned().collect());
        let mut answer = list(scan, stores, &place);
        if answer.is_err() && !wanted.possible.is_empty() && !wanted.certain.is_empty() {
            place = place_of(wanted.certain.iter().cloned().collect());
            answer = list(scan, stores, &place);
        }
        (place, answer, !wanted.certain.is_empty())
    });
    // A bucket that only another branch names may well be gone, as one that only history names may.
    let in_trees = scan.tree.owners().filter(|unit| unit.may_be_deployed());
    let expected: BTreeSet<&Bucket> = in_trees
        .flat_map(Unit::addresses)
        .map(|it| &it.bucket)
        .collect();

    let mut places: Vec<Place> = scan.listing.prefixes().map(Place::Scanned).collect();
    let mut states = Vec::new();
    for (place, answer, is_certain) in answers {
        match answer {
            Ok(found) => {
                states.extend(found);
                places.push(place);
            }
            Err(error) if error.kind == StoreErrorKind::NotFound => {
                let bucket = bucket_of(&place);
                if is_certain && expected.contains(bucket) {
                    unread.add(Cause::NoSuchBucket, format!("all of {}", bucket.url()));
                } else {
                    places.push(place);
                }
            }
            Err(_) if is_certain => add_unlisted(bucket_of(&place), unread),
            Err(_) => {}
        }
    }
    (places, states)
}

/// Returns the states that are in some places now.
pub fn list_again(
    scan: &Scan,
    stores: &Stores,
    places: &[Place],
    unread: &mut Unread,
) -> Vec<Object> {
    let mut states = Vec::new();
    for (place, answer) in map_waiting(places, |place| (place, list(scan, stores, place))) {
        match answer {
            Ok(found) => states.extend(found),
            Err(error) if error.kind == StoreErrorKind::NotFound => {}
            Err(_) => add_unlisted(bucket_of(place), unread),
        }
    }
    states
}

/// Returns the bucket that a place lies in.
pub fn bucket_of(place: &Place) -> &Bucket {
    match place {
        Place::Scanned(prefix) => &prefix.bucket,
        Place::Owned { bucket, .. } => bucket,
    }
}

/// Notes a bucket that could not be listed.
pub fn add_unlisted(bucket: &Bucket, unread: &mut Unread) {
    unread.add(Cause::NotFetched, format!("all of {}", bucket.url()));
}

/// Sorts the owners' states that the scan has not tried to list by bucket, and tells the stores how
/// the deployed owners reach them.
fn wanted_by(scan: &Scan, stores: &Stores, owners: &Owners<'_>) -> BTreeMap<Bucket, Wanted> {
    let settings = &scan.tree.settings;
    let is_wanted = |address: &Address| {
        let bucket = &address.bucket;
        let is_known = bucket.scheme.is_remote() && !has_holes(&bucket.name);
        let was_tried = scan.listing.covers(address) || scan.listing.failures.contains_key(bucket);
        is_known && !was_tried && !settings.ignores_bucket(bucket)
    };
    let states_of = |unit: &Unit| -> Vec<Pattern> {
        let known = unit.states().filter(|state| is_wanted(&state.address));
        let known = known.filter(|state| !settings.ignores_state(state));
        let guessed = unit.might_own.iter().filter(|it| is_wanted(it.address()));
        known
            .cloned()
            .map(Pattern::new)
            .chain(guessed.cloned())
            .collect()
    };

    let mut wanted = BTreeMap::<Bucket, Wanted>::new();
    let mut possible = Vec::new();
    for unit in owners.deployed() {
        // A state in a scanned bucket may be under the owner's key too.
        for (state, settings) in unit.backends() {
            let folder = || scan.tree.root.join(&unit.path);
            stores.introduce(&state.group, settings, Standing::Outsider, folder);
        }
        for pattern in states_of(unit) {
            let bucket = pattern.address().bucket.clone();
            wanted.entry(bucket).or_default().certain.insert(pattern);
        }
        let elsewhere = unit.owns_in_other_environments.iter();
        possible.extend(elsewhere.filter(|it| is_wanted(it.address())).cloned());
    }
    possible.extend(owners.perhaps_deployed().flat_map(states_of));
    for pattern in possible {
        let bucket = pattern.address().bucket.clone();
        wanted.entry(bucket).or_default().possible.insert(pattern);
    }
    wanted
}

/// Lists the states of a place.
pub fn list(scan: &Scan, stores: &Stores, place: &Place) -> StoreResult<Vec<Object>> {
    let (bucket, owners) = match place {
        Place::Scanned(prefix) => {
            return objects_under(stores, prefix, |address| scan.listing.is_state(address));
        }
        Place::Owned { bucket, owners } => (bucket, owners),
    };
    let layouts: BTreeSet<&Layout> = owners.iter().map(|it| &it.group().layout).collect();
    let layouts: Vec<Layout> = layouts.into_iter().cloned().collect();
    let index: PatternIndex<'_, &Pattern> = owners.iter().map(|it| (it, it)).collect();
    let is_owned = |address: &Address| {
        // A key with holes may fit objects that are no states.
        let is_its_state =
            |owner: &&Pattern| !owner.has_open_key() || scan.listing.is_state(address);
        let mut readings = readings(address, &layouts).into_iter();
        !scan.listing.covers(address)
            && readings.any(|state| index.find(&state.group).is_some_and(is_its_state))
    };
    let under_each = |starts: BTreeSet<&str>| {
        let workspace_folders = layouts.iter().filter_map(Layout::workspace_folder);
        let mut prefixes: BTreeSet<String> = starts.into_iter().map(String::from).collect();
        if !prefixes.contains("") {
            prefixes.extend(workspace_folders);
        }
        let mut states = BTreeMap::new();
        for prefix in prefixes {
            for object in objects_under(stores, &bucket.object(prefix), is_owned)? {
                states.insert(object.address.clone(), object);
            }
        }
        StoreResult::Ok(states.into_values().collect())
    };
    let known_starts: BTreeSet<&str> = owners.iter().map(Pattern::known_start).collect();
    match under_each([top_folder(&known_starts)].into()) {
        // Some credentials may list only the owners' own folders.
        Err(error) if error.kind == StoreErrorKind::Forbidden => under_each(known_starts),
        answer => answer,
    }
}

/// Returns the name of the first folder if all the keys share it, and otherwise nothing. It has no
/// slash, because a key that was written from Windows has a backslash there.
fn top_folder<'k>(keys: &BTreeSet<&'k str>) -> &'k str {
    let mut tops = keys
        .iter()
        .map(|key| key.split('/').next().unwrap_or_default());
    let first = tops.next().unwrap_or_default();
    if tops.all(|top| top == first) {
        first
    } else {
        ""
    }
}

fn objects_under(
    stores: &Stores,
    prefix: &Address,
    is_wanted: impl Fn(&Address) -> bool + Sync,
) -> StoreResult<Vec<Object>> {
    let entries = stores.list(
        prefix,
        Sought::States { expected: &[] },
        |entry| match entry {
            Listed::Object(object) => is_wanted(&object.address),
            Listed::Lock(_) => false,
        },
    )?;
    let objects = entries.into_iter().filter_map(|entry| match entry {
        Listed::Object(object) => Some(object),
        Listed::Lock(_) => None,
    });
    Ok(objects.collect())
}
