//! From an inventory to its findings. It fetches whatever more the pure rules need on the way.

use super::block_dates::BlockDates;
use super::blocks::{BlockPass, BlockVerdicts};
use super::{downloads, heirs, merges};
use crate::backend::{Bucket, StateRef};
use crate::base::Notice;
use crate::base::text::count;
use crate::history::{Branches, History, Trunk};
use crate::scan::advise::advise;
use crate::scan::block_versions::BlockVersions;
use crate::scan::classify::classify;
use crate::scan::declared::declaration::Fate;
use crate::scan::declared::routes::Routes;
use crate::scan::declared::ruling::Ruler;
use crate::scan::finding::Finding;
use crate::scan::inventory::Inventory;
use crate::scan::namespace::{Namespaces, Placement};
use crate::scan::outcome::Tally;
use crate::scan::status::Status;
use crate::scan::{notes, reused_addresses};
use crate::store::Stores;
use crate::terragrunt::Tree;
use std::cell::LazyCell;
use std::collections::BTreeMap;

/// What a scan makes of its states.
pub struct Verdicts {
    pub tallies: BTreeMap<Bucket, Tally>,
    /// Those that concern the working directory, sorted by address.
    pub findings: Vec<Finding>,
    /// The states and branches that could not be read.
    pub errors: Vec<Notice>,
    /// What there is to say of the states that live units own.
    pub notes: Vec<Notice>,
    pub blocks: BlockVerdicts,
}

/// Whether the units of other branches keep a state from being an orphan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OtherBranches {
    AsTheyAre,
    /// They are taken to have caught up with this one. Only a review may suppose that.
    CaughtUp,
}

/// What the verdicts may read, beyond the inventory.
pub struct Sources<'a> {
    pub tree: &'a Tree,
    pub history: &'a History,
    pub stores: &'a Stores,
    /// The value of `--base`, which may name the trunk.
    pub base: Option<&'a str>,
    pub other_branches: OtherBranches,
}

/// Classifies every state, and advises on those that are findings in the working directory.
pub fn judge(
    sources: &Sources<'_>,
    inventory: &Inventory<'_>,
    progress: &dyn Fn(String),
) -> Verdicts {
    let Sources {
        tree,
        history,
        stores,
        base,
        other_branches,
    } = *sources;
    let branches = LazyCell::new(|| Branches::list(tree, history, base));
    let mut branch_units = Vec::new();
    let mut branch_error = None;
    let mut statuses = classify(inventory, || {
        match branches.units() {
            Ok(units) => branch_units = units,
            Err(error) => {
                branch_error = Some(error.wrap_err("cannot read what the other branches deploy"));
            }
        }
        match other_branches {
            OtherBranches::AsTheyAre => branch_units.clone(),
            OtherBranches::CaughtUp => Vec::new(),
        }
    });
    // A branch that could not be read may deploy any orphan, just as an unknown trunk may.
    let has_unread_branch = branch_error.is_some();
    let trunk = LazyCell::new(|| {
        if has_unread_branch {
            Trunk::Unknown
        } else {
            branches.trunk()
        }
    });
    let read_trunk = || &*trunk;
    let dates = BlockDates::new(BlockVersions::new(tree), inventory.listing, &read_trunk);
    let declared = &tree.settings.blocks;
    let routes =
        (!declared.is_empty()).then(|| Routes::new(declared, &tree.units, inventory.formers));
    let ruler = routes.as_ref().map(|routes| Ruler {
        inventory,
        routes,
        dates: &dates,
    });
    let block_pass = BlockPass::start(ruler, &mut statuses);

    let tallies = tally(inventory, &statuses);
    let mut notes = notes::on_owned_states(tree, inventory.listing, &statuses);
    notes.extend(reused_addresses::notes(tree, inventory));
    notes.extend(notes::on_stranded_orphans(tree, &statuses));
    let in_any_environment = with_other_environments(inventory, &statuses);
    statuses.retain(|(state, status)| {
        is_shown_finding(tree, inventory.namespaces, state, status)
            || block_pass.leads_into_focus(tree, state)
    });

    let orphans = statuses
        .iter()
        .filter(|(_, status)| status.kind().is_orphan());
    progress(format!("Reading {}", count(orphans.count(), "state")));
    let (mut evidence, mut errors) = downloads::collect_evidence(stores, inventory, statuses);
    for each in &mut evidence {
        each.placement = in_any_environment.placement_of(&each.state);
    }
    if evidence.iter().any(|each| each.status.former().is_some()) {
        merges::add_merges(tree, history, inventory, &branches, &trunk, &mut evidence);
        notes.extend(
            branches
                .partly_fetched_remote()
                .map(notes::on_unfetched_branches),
        );
        let outsiders = || branches.outsiders(&branch_units);
        heirs::add_heirs(tree, history, stores, inventory, outsiders, &mut evidence);
    }
    errors.extend(branch_error.map(|error| Notice::from(error).about("history")));

    let blocks = block_pass.finish(tree, &mut evidence);
    let advice = advise(inventory, &evidence);
    // The advice had to know history's successor, to weigh it against a block that denies it.
    for each in &mut evidence {
        if matches!(
            each.ruling.fate(),
            Some(Fate::Destroy { .. } | Fate::Forget | Fate::Split)
        ) {
            each.status.set_successor(None);
        }
    }
    let findings = evidence.into_iter().zip(advice);
    Verdicts {
        tallies,
        findings: findings
            .map(|(evidence, advice)| Finding { evidence, advice })
            .collect(),
        errors,
        notes,
        blocks,
    }
}

/// Returns the tree's namespaces, with those of each environment that a live unit has a state in.
fn with_other_environments(
    inventory: &Inventory<'_>,
    statuses: &[(StateRef, Status)],
) -> Namespaces {
    let mut namespaces = inventory.namespaces.clone();
    for (state, status) in statuses {
        if let Status::OtherEnvironment { unit } = status
            && let Some(unit) = inventory.unit(unit)
        {
            namespaces.add_environment_of(state, unit);
        }
    }
    namespaces
}

fn tally(inventory: &Inventory<'_>, statuses: &[(StateRef, Status)]) -> BTreeMap<Bucket, Tally> {
    let mut tallies: BTreeMap<Bucket, Tally> = inventory
        .judged_buckets
        .iter()
        .map(|bucket| (bucket.clone(), Tally::default()))
        .collect();
    for (state, status) in statuses {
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
