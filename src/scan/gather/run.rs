//! One scan, from the tree to its findings.

use super::buckets::{self, BucketLister, buckets_named_by};
use super::downloads;
use crate::backend::{Bucket, Layout, Scheme, StateRef};
use crate::base::Result;
use crate::base::parallel::while_waiting;
use crate::base::text::count;
use crate::history::{Former, History};
use crate::scan::advise::advise;
use crate::scan::classify::{BranchUnit, classify};
use crate::scan::finding::Finding;
use crate::scan::inventory::Inventory;
use crate::scan::namespace::{Namespaces, Placement};
use crate::scan::notes;
use crate::scan::outcome::{Scan, Tally};
use crate::scan::status::Status;
use crate::store::Stores;
use crate::terragrunt::{Role, Tree, Unit};
use std::collections::{BTreeMap, BTreeSet};

/// Which buckets a scan lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    /// Those of the units in the working directory.
    Focused,
    /// Those of every unit, for the guards that ask what else is alive.
    WholeTree,
}

/// Scans a tree. `progress` hears what the scan is waiting for.
///
/// It fails only if the working directory has no units, live or former. A bucket or a state that
/// cannot be read is one of the scan's errors.
pub fn gather(
    tree: Tree,
    stores: &Stores,
    breadth: Breadth,
    progress: &dyn Fn(String),
) -> Result<Scan> {
    progress("Reading history and listing buckets".into());
    buckets::introduce(stores, &tree, tree.shown_units().chain(&tree.units));
    let live_buckets = buckets_named_by(&tree, tree.units.iter());
    let first_buckets = match breadth {
        Breadth::Focused => buckets_named_by(&tree, tree.shown_units()),
        Breadth::WholeTree => live_buckets.clone(),
    };
    let mut lister = BucketLister::new(stores, live_buckets);
    let ((), history) = while_waiting(|| lister.list(&first_buckets), || History::read(&tree));

    let shown_units = shown_units(&tree, &history);
    if shown_units.is_empty() {
        return Err(tree.no_units());
    }
    let former_units = || history.formers.iter().map(|former| &former.unit);
    buckets::introduce(stores, &tree, former_units());
    let shown_buckets = buckets_named_by(&tree, shown_units.into_iter());
    match breadth {
        Breadth::Focused => lister.list(&shown_buckets),
        Breadth::WholeTree => lister.list(&buckets_named_by(&tree, former_units())),
    }
    let namespaces = namespaces(&tree, &history);
    let layouts = layouts(tree.owners().chain(former_units()));
    let (listing, mut notes) = lister.finish(layouts, &namespaces, &shown_buckets);

    let inventory = Inventory {
        units: &tree.units,
        owners: tree.owners().collect(),
        unseen: &tree.unseen,
        formers: &history.formers,
        settings: &tree.settings,
        namespaces: &namespaces,
        listing: &listing,
        judged_buckets: &(&listing.buckets & &shown_buckets),
    };
    let mut verdicts = classify(&inventory, || branch_units(&tree, &history));
    let tallies = tally(&inventory, &verdicts);
    verdicts.retain(|(state, status)| is_shown_finding(&tree, &namespaces, state, status));

    let orphans = verdicts
        .iter()
        .filter(|(_, status)| status.kind().is_orphan());
    progress(format!("Reading {}", count(orphans.count(), "state")));
    let (evidence, download_errors) = downloads::collect_evidence(stores, &inventory, verdicts);
    let advice = advise(&inventory, &evidence);
    let findings: Vec<Finding> = evidence
        .into_iter()
        .zip(advice)
        .map(|(evidence, advice)| Finding { evidence, advice })
        .collect();

    let mut errors = Vec::new();
    for bucket in &shown_buckets {
        errors.extend(listing.failures.get(bucket).cloned());
    }
    errors.extend(notes::unsupported_backends(&tree));
    errors.extend(download_errors);
    notes.extend(notes::notes(&tree, &history, &findings));
    let mut incomplete_because = notes::doubts_about_units(&tree, &findings);
    let seems_complete = errors.is_empty() && incomplete_because.is_empty();
    if seems_complete && tallies.is_empty() && notes::has_only_unresolved_units(&tree) {
        incomplete_because.push("no unit's bucket is known, so nothing was scanned".into());
    }
    Ok(Scan {
        collisions: notes::collisions(&tree),
        tree,
        history,
        listing,
        tallies,
        findings,
        errors,
        notes,
        incomplete_because,
    })
}

/// A former unit is shown from the folder that it was in, and from the one that it went to.
fn is_shown_former(tree: &Tree, former: &Former) -> bool {
    let mut paths = std::iter::once(&former.unit.path).chain(&former.successor);
    paths.any(|path| tree.is_in_focus(path))
}

/// Returns the live and former units of the working directory, and the former ones' successors.
fn shown_units<'a>(tree: &'a Tree, history: &'a History) -> Vec<&'a Unit> {
    let mut units: Vec<&Unit> = tree.shown_units().collect();
    for former in &history.formers {
        if is_shown_former(tree, former) {
            units.push(&former.unit);
            units.extend(former.successor.as_ref().and_then(|path| tree.unit(path)));
        }
    }
    units
}

fn namespaces(tree: &Tree, history: &History) -> Namespaces {
    let placement = |is_shown: bool| {
        if is_shown {
            Placement::InShownNamespace
        } else {
            Placement::InOtherNamespace
        }
    };
    let live = tree.units.iter();
    let live = live.map(|unit| (unit, placement(tree.is_in_focus(&unit.path))));
    let formers = history.formers.iter();
    let formers = formers.map(|former| (&former.unit, placement(is_shown_former(tree, former))));
    let deployed = live
        .chain(formers)
        .filter(|(unit, _)| unit.role == Role::Unit);
    Namespaces::new(deployed, &tree.settings.buckets)
}

/// Returns the layouts that the units have, and the usual one of each scanned cloud.
fn layouts<'a>(units: impl Iterator<Item = &'a Unit>) -> Vec<Layout> {
    let mut layouts: Vec<Layout> = Scheme::scanned().map(Layout::usual_for).collect();
    for state in units.flat_map(Unit::states) {
        if !layouts.contains(&state.group.layout) {
            layouts.push(state.group.layout.clone());
        }
    }
    layouts
}

fn branch_units(tree: &Tree, history: &History) -> Vec<BranchUnit> {
    let units = history.branch_units(tree).into_iter();
    units
        .map(|(branch, unit)| BranchUnit { branch, unit })
        .collect()
}

fn tally(inventory: &Inventory<'_>, verdicts: &[(StateRef, Status)]) -> BTreeMap<Bucket, Tally> {
    let buckets: &BTreeSet<Bucket> = inventory.judged_buckets;
    let mut tallies: BTreeMap<Bucket, Tally> = buckets
        .iter()
        .map(|bucket| (bucket.clone(), Tally::default()))
        .collect();
    for (state, status) in verdicts {
        let is_lone_lock = inventory.listing.state_at(&state.address).is_none();
        if !is_lone_lock && let Some(tally) = tallies.get_mut(&state.group.bucket) {
            tally.count(status.kind());
        }
    }
    tallies
}

/// Whether a state is a finding, and one that concerns the working directory.
fn is_shown_finding(
    tree: &Tree,
    namespaces: &Namespaces,
    state: &StateRef,
    status: &Status,
) -> bool {
    match status {
        Status::Owned { .. } | Status::Ignored | Status::Foreign => false,
        Status::Unclaimed => namespaces.placement_of(state) == Placement::InShownNamespace,
        Status::Renamed { unit, to, .. } => tree.is_in_focus(unit) || tree.is_in_focus(to),
        Status::OtherEnvironment { unit }
        | Status::Uncertain { unit }
        | Status::Deleted { unit, .. }
        | Status::OnBranch { unit, .. } => tree.is_in_focus(unit),
    }
}
