//! One scan, from the tree to its findings.

use super::aws_caller::resolve_formers_with_aws_caller;
use super::buckets::{self, buckets_named_by};
use super::lister::{BucketLister, OwnParts};
use super::verdicts::{self, OtherBranches, Sources, Verdicts};
use crate::backend::Address;
use crate::base::Result;
use crate::base::parallel::while_waiting;
use crate::history::{Former, History};
use crate::scan::declared::validate::overlap;
use crate::scan::inventory::Inventory;
use crate::scan::listing::Listing;
use crate::scan::namespace::{Namespaces, Placement};
use crate::scan::notes;
use crate::scan::outcome::Scan;
use crate::scan::state_names::StateNames;
use crate::store::{Standing, Stores};
use crate::terragrunt::{Role, Tree, Unit, is_within};
use std::collections::BTreeSet;

/// Which buckets a scan lists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    /// Those of the units in the working directory.
    Focused,
    /// Those of every unit, for the guards that ask what else is alive.
    WholeTree,
    /// The same, but no state is judged or downloaded.
    ListingAlone,
}

/// What a scan looks at.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub breadth: Breadth,
    /// The value of `--base`. It is the trunk if it names a deployed branch.
    pub base: Option<&'a str>,
    pub other_branches: OtherBranches,
}

impl From<Breadth> for Scope<'_> {
    fn from(breadth: Breadth) -> Self {
        Self {
            breadth,
            base: None,
            other_branches: OtherBranches::AsTheyAre,
        }
    }
}

/// Scans a tree. `progress` hears what the scan is waiting for.
///
/// It fails if the working directory has no units, live or former, or if the tree or another block
/// contradicts a block. A bucket or a state that cannot be read is one of the scan's errors.
pub fn gather(
    tree: Tree,
    stores: &Stores,
    scope: Scope<'_>,
    progress: &dyn Fn(String),
) -> Result<Scan> {
    let scan = gather_despite_mistakes(tree, stores, scope, progress)?;
    match scan.mistakes.first() {
        Some(mistake) => Err(mistake.clone().into()),
        None => Ok(scan),
    }
}

/// Scans as [`gather`] does, but only notes the mistakes in the blocks. It is for the commands that
/// change no state. An orphan that the blocks disagree about is left undeclared.
pub fn gather_despite_mistakes(
    mut tree: Tree,
    stores: &Stores,
    scope: Scope<'_>,
    progress: &dyn Fn(String),
) -> Result<Scan> {
    progress("Reading history and listing buckets".into());
    let shown_first = tree.shown_units().chain(&tree.units);
    buckets::introduce(stores, &tree, shown_first, Standing::Live);
    let live_buckets = buckets_named_by(&tree, tree.units.iter());
    let first_buckets = match scope.breadth {
        Breadth::Focused => buckets_named_by(&tree, tree.shown_units()),
        Breadth::WholeTree | Breadth::ListingAlone => live_buckets.clone(),
    };
    let mut lister = BucketLister::new(stores, live_buckets);
    let ((), mut history) = while_waiting(
        || lister.start(&first_buckets, &tree),
        || History::read(&tree),
    );
    let on_caller = resolve_formers_with_aws_caller(&mut tree, &mut history, stores);

    tree.drop_loose_files_among(history.files_read_by_formers());

    let shown_units = shown_units(&tree, &history);
    if shown_units.is_empty() {
        return Err(tree.no_units());
    }
    let former_units = || history.formers.iter().map(|former| &former.unit);
    buckets::introduce(stores, &tree, former_units(), Standing::Former);
    // A unit that is broken still has its states in the bucket that it last resolved to.
    let is_broken_now = |former: &&Unit| tree.unit(&former.path).is_some_and(Unit::is_unresolved);
    lister.count_as_live(buckets_named_by(
        &tree,
        former_units().filter(is_broken_now),
    ));
    let shown_buckets = buckets_named_by(&tree, shown_units.into_iter());
    let mut all_buckets = first_buckets;
    all_buckets.extend(match scope.breadth {
        Breadth::Focused => shown_buckets.clone(),
        Breadth::WholeTree | Breadth::ListingAlone => buckets_named_by(&tree, former_units()),
    });
    let deployed = deployed_units(&tree, &history);
    let mut namespaces = Namespaces::new(deployed.iter().copied(), &tree.settings.buckets);
    let all_units = tree.owners().chain(former_units());
    let mut listing = Listing::new(StateNames::new(all_units, &namespaces));
    let own_parts = OwnParts {
        namespaces: &namespaces,
        settings: &tree.settings,
        workspace_folders: workspace_folders(&tree, deployed.iter().map(|(unit, _)| *unit)),
    };
    let mut notes = lister.finish(&all_buckets, &mut listing, &own_parts, &shown_buckets);
    let states = listing.addresses().flat_map(|each| listing.readings(each));
    namespaces.add_unlisted_environments(deployed.into_iter(), states);

    let judged_buckets = match scope.breadth {
        Breadth::Focused | Breadth::WholeTree => &listing.buckets & &shown_buckets,
        Breadth::ListingAlone => BTreeSet::new(),
    };
    let inventory = Inventory::new(&tree, &history, &namespaces, &listing, &judged_buckets);
    let sources = Sources {
        tree: &tree,
        history: &history,
        stores,
        base: scope.base,
        other_branches: scope.other_branches,
    };
    let ((collisions, on_cycles), verdicts) = while_waiting(
        || (notes::collisions(&tree, &listing), notes::on_cycles(&tree)),
        || verdicts::judge(&sources, &inventory, progress),
    );
    let Verdicts {
        tallies,
        findings,
        blocks,
        ..
    } = verdicts;

    let mut errors = Vec::new();
    for bucket in &shown_buckets {
        errors.extend(listing.failures.get(bucket).cloned());
    }
    errors.extend(notes::unsupported_backends(&tree));
    errors.extend(verdicts.errors);
    notes.extend(on_caller);
    notes.extend(verdicts.notes);
    notes.extend(blocks.notes.iter().cloned());
    notes.extend(notes::notes(&tree, &history, &findings));
    notes.extend(on_cycles);
    let mut incomplete_because = notes::doubts_about_units(&tree, &findings);
    for folder in &listing.unlisted_workspaces {
        if shown_buckets.contains(&folder.bucket) {
            incomplete_because.push(format!("{folder} may not be listed"));
            notes.push(notes::on_unlisted_workspaces(folder));
        }
    }
    let seems_complete = errors.is_empty() && incomplete_because.is_empty();
    if seems_complete && tallies.is_empty() && notes::has_only_unresolved_units(&tree) {
        incomplete_because.push("no unit's bucket is known, so nothing was scanned".into());
    }
    Ok(Scan {
        collisions,
        tree,
        history,
        listing,
        tallies,
        findings,
        transfers: blocks.transfers,
        mistakes: blocks.mistakes,
        beyond_history: blocks.beyond_history,
        notes_on_blocks: blocks.notes,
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
    units.extend(units_across_blocks(tree, history));
    units
}

/// Returns the live and former units that `moved` blocks may link to the working directory. Their
/// states may lie in other buckets than its own.
fn units_across_blocks<'a>(tree: &'a Tree, history: &'a History) -> Vec<&'a Unit> {
    if tree.focus == "." {
        return Vec::new();
    }
    let mut linked = vec![tree.focus.as_str()];
    let mut unlinked: Vec<_> = tree.settings.blocks.moved.iter().collect();
    let mut position = 0;
    while let Some(&folder) = linked.get(position) {
        unlinked.retain(|block| {
            let ends = || block.from.path().into_iter().chain([block.to.as_str()]);
            let is_linked = !block.keeps_path() && ends().any(|end| overlap(end, folder));
            if is_linked {
                linked.extend(ends());
            }
            !is_linked
        });
        position += 1;
    }
    let formers = history.formers.iter().map(|former| &former.unit);
    let is_linked = |unit: &&Unit| linked[1..].iter().any(|it| is_within(&unit.path, it));
    tree.units.iter().chain(formers).filter(is_linked).collect()
}

/// Returns the live and former units that make up the namespaces, each with the placement that it
/// gives to its own.
fn deployed_units<'a>(tree: &'a Tree, history: &'a History) -> Vec<(&'a Unit, Placement)> {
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
    live.chain(formers)
        .filter(|(unit, _)| unit.role == Role::Unit)
        .collect()
}

/// Returns the folders in which these units' named workspaces lie apart from their keys, unless
/// `ignore_states` covers them.
fn workspace_folders<'a>(tree: &Tree, units: impl Iterator<Item = &'a Unit>) -> BTreeSet<Address> {
    let groups = units.flat_map(Unit::states).map(|state| &state.group);
    let mut folders: BTreeSet<Address> = groups
        .filter_map(|group| Some(group.bucket.object(group.layout.workspace_folder()?)))
        .collect();
    folders.retain(|folder| !tree.settings.ignores_all_below(folder));
    folders
}
