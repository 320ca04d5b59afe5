//! The guards that ask what else a destroy would hurt. They read every other state once, and keep
//! only the answer.

use super::shared::{DestroyedIndex, Sharer, shared_resources};
use crate::backend::{Address, Location, StateGroup};
use crate::base::parallel::map_waiting;
use crate::base::text::some_of;
use crate::plan::destruction::Destruction;
use crate::plan::objection::{Guard, Objection};
use crate::plan::steps::Treatment;
use crate::plan::target::Target;
use crate::scan::Scan;
use crate::store::{Fetched, Object, Stores};
use crate::terragrunt::{Role, Unit, UnitGraph};
use crate::tfstate::{Detail, Instance};
use rustc_hash::FxHashSet;

/// What is kept of a state that is not among the targets.
enum Neighbour {
    WithoutResources,
    WithResources { shared: Option<Objection> },
    Unread,
}

/// Runs `shared-resources`, `unread-states` and `dependents`. It reads nothing unless some
/// instance is to be destroyed.
pub fn on_neighbours(
    scan: &Scan,
    stores: &Stores,
    destructions: &[Destruction<'_>],
) -> Vec<Objection> {
    let destroying: Vec<&Destruction<'_>> = destructions
        .iter()
        .filter(|each| each.run.has_any(Treatment::Destroy))
        .collect();
    if destroying.is_empty() {
        return Vec::new();
    }
    let destroyed = DestroyedIndex::new(destructions);
    let targets: FxHashSet<&Address> = destructions
        .iter()
        .map(|each| &each.target.state().address)
        .collect();
    let others = scan
        .listing
        .states()
        .filter(|object| !targets.contains(&object.address));
    let neighbours = map_waiting(others, |object| {
        (&object.address, read_neighbour(stores, &destroyed, object))
    });

    let mut objections = Vec::new();
    let mut unread = Vec::new();
    // The groups that may still have resources once the plan has run.
    let mut inhabited = FxHashSet::<StateGroup>::default();
    for (address, neighbour) in neighbours {
        match neighbour {
            Neighbour::WithoutResources => continue,
            Neighbour::WithResources { shared } => objections.extend(shared),
            Neighbour::Unread => unread.push(address),
        }
        let readings = scan.listing.readings(address).into_iter();
        inhabited.extend(readings.map(|state| state.group));
    }
    // What a target keeps is as alive as anything outside the targets.
    for destruction in destructions {
        let kept = destruction.instances(Treatment::Forget);
        let survivors: Vec<&Instance> = kept
            .chain(destruction.instances(Treatment::Untouched))
            .collect();
        if survivors.is_empty() {
            continue;
        }
        let target = &destruction.target;
        inhabited.insert(target.state().group.clone());
        let sharer = Sharer::State {
            address: &target.state().address,
            lineage: &target.contents.lineage,
            survivors,
        };
        objections.extend(shared_resources(&destroyed, sharer));
    }

    objections.extend(unread_states(scan, &unread));
    for Destruction { target, .. } in destroying {
        objections.extend(dependents(scan, target, &inhabited));
        let tree = &scan.tree;
        objections.extend(shared_resources(
            &destroyed,
            Sharer::UnitAtSameAddress { tree, target },
        ));
    }
    objections
}

fn read_neighbour(stores: &Stores, destroyed: &DestroyedIndex<'_>, object: &Object) -> Neighbour {
    let state = match stores.read_listed(object, Detail::Identifiers) {
        Ok(Some(Fetched { state, .. })) if state.content.is_legible() => state,
        Ok(Some(_)) | Err(_) => return Neighbour::Unread,
        Ok(None) => return Neighbour::WithoutResources,
    };
    if state.instances.is_empty() {
        return Neighbour::WithoutResources;
    }
    let sharer = Sharer::State {
        address: &object.address,
        lineage: &state.lineage,
        survivors: state.instances.iter().collect(),
    };
    Neighbour::WithResources {
        shared: shared_resources(destroyed, sharer),
    }
}

/// Objects while any bucket or state could not be read to see what it shares.
fn unread_states(scan: &Scan, states: &[&Address]) -> Option<Objection> {
    let buckets = scan.listing.failures.keys();
    let mut unread: Vec<String> = buckets
        .map(|bucket| format!("all of {}", bucket.url()))
        .collect();
    unread.extend(states.iter().map(|address| address.url()));
    if unread.is_empty() {
        return None;
    }
    let unread = some_of(unread, 5);
    Some(Guard::UnreadStates.objects(
        format!("These could not be read, and may track the same resources: {unread}."),
        "Use credentials and keys that can read them.",
    ))
}

/// Objects to a target that another unit depends on, while that unit may have resources.
fn dependents(
    scan: &Scan,
    target: &Target<'_>,
    inhabited: &FxHashSet<StateGroup>,
) -> Option<Objection> {
    let unit = target.unit()?;
    let tree = &scan.tree;
    let depends_on_it =
        |other: &&Unit| other.path != unit.path && UnitGraph::depends_directly(other, &unit.path);

    let mut dependents: Vec<&Unit> = Vec::new();
    // Where a live unit has taken over an orphan's path, the live dependents mean that one.
    let is_path_taken_over = !target.is_live() && tree.unit(&unit.path).is_some();
    if !is_path_taken_over {
        let deployed = tree.units.iter().filter(|other| other.role == Role::Unit);
        dependents.extend(deployed.filter(depends_on_it));
    }
    // A former unit whose address is a live unit's now has that unit to speak for it.
    let is_address_taken_over = |former: &Unit| {
        let mut live = tree.units.iter();
        former.address().is_some() && live.any(|live| live.address() == former.address())
    };
    let formers = scan.history.formers.iter().map(|former| &former.unit);
    dependents.extend(
        formers
            .filter(depends_on_it)
            .filter(|former| !is_address_taken_over(former)),
    );

    let may_have_resources = |other: &Unit| {
        let in_same_environment = unit.counterpart(target.state(), other);
        match in_same_environment.as_ref().or(other.state()) {
            Some(state) if scan.listing.buckets.contains(&state.group.bucket) => {
                inhabited.contains(&state.group)
            }
            // A live unit's state that we cannot see may well have some.
            _ => tree.unit(&other.path).is_some() && !matches!(other.location, Location::NoBackend),
        }
    };
    let mut paths: Vec<&str> = dependents
        .into_iter()
        .filter(|other| may_have_resources(other))
        .map(|other| other.path.as_str())
        .collect();
    paths.sort_unstable();
    paths.dedup();
    if paths.is_empty() {
        return None;
    }
    let name = target.name();
    let paths = some_of(paths, 5);
    Some(Guard::Dependents.objects(
        format!("{name} is needed by {paths}, with resources still there."),
        "Destroy those first, or add each with --unit.",
    ))
}
