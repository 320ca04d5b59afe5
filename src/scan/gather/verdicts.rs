//! From an inventory to its findings. It fetches whatever more the pure rules need on the way.

use super::block_dates::BlockDates;
use super::blocks::{BlockPass, BlockVerdicts};
use super::{downloads, heirs, merges};
use crate::backend::{Bucket, StateRef};
use crate::base::parallel::while_waiting;
use crate::base::text::count;
use crate::base::{ErrorExt, Notice};
use crate::history::{Branches, History, Trunk};
use crate::scan::advise::advise;
use crate::scan::block_versions::BlockVersions;
use crate::scan::classify::classify;
use crate::scan::declared::declaration::Fate;
use crate::scan::declared::routes::Routes;
use crate::scan::declared::ruling::Ruler;
use crate::scan::expiry::Expirer;
use crate::scan::finding::Finding;
use crate::scan::inventory::Inventory;
use crate::scan::namespace::{Namespaces, Placement};
use crate::scan::outcome::Tally;
use crate::scan::status::Status;
use crate::scan::{notes, reused_addresses};
use crate::store::Stores;
use crate::terragrunt::Tree;
use jiff::Timestamp;
use std::cell::{LazyCell, OnceCell};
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
    let on_branches = OnceCell::new();
    let branch_units = || on_branches.get_or_init(|| branches.units()).as_deref().ok();
    let mut statuses = classify(inventory, || {
        let units = branch_units().unwrap_or_default();
        match other_branches {
            OtherBranches::AsTheyAre => units.to_vec(),
            OtherBranches::CaughtUp => Vec::new(),
        }
    });
    let expirer = Expirer {
        tree,
        listing: inventory.listing,
        branch_units: &branch_units,
        now: Timestamp::now(),
    };
    let on_expiry = expirer.mark(&mut statuses);
    let branch_error = on_branches
        .get()
        .and_then(|units| units.as_ref().err())
        .map(|error| {
            let message = format!(
                "cannot read what the other branches deploy: {}",
                error.message()
            );
            Notice::error(message).about("history")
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
    let dates = BlockDates::new(
        BlockVersions::new(tree),
        inventory.listing,
        Some(stores),
        &read_trunk,
    );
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
    notes.extend(on_expiry);
    notes.extend(reused_addresses::notes(tree, inventory, stores));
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
    let is_deleted = |(_, status): &(StateRef, Status)| matches!(status, Status::Deleted { .. });
    let may_have_heirs = statuses.iter().any(is_deleted);
    let ((mut evidence, mut errors), _) = while_waiting(
        || downloads::collect_evidence(stores, inventory, statuses),
        || may_have_heirs.then(|| history.prepare_for_heirs(tree)),
    );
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
        let outsiders = || branches.outsiders(branch_units().unwrap_or_default());
        heirs::add_heirs(tree, history, stores, inventory, outsiders, &mut evidence);
    }
    errors.extend(branch_error);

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
        if let Status::OtherEnvironment { unit } | Status::Expired { unit, .. } = status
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
        | Status::Expired { unit, .. }
        | Status::OnBranch { unit, .. } => tree.is_in_focus(unit),
    }
}
