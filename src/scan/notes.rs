//! What a scan has to say beyond its findings.

use super::finding::Finding;
use super::listing::Listing;
use super::status::{Status, StatusKind};
use crate::backend::{Address, Layout, Location, StateRef};
use crate::base::Notice;
use crate::base::text::{command, count, shell_word, some_of};
use crate::hcl::{Cause, Kind};
use crate::history::{Depth, History};
use crate::terragrunt::{ChosenWorkspace, Role, Tree, Unit, UnitGraph, is_within};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

/// Several units on one address. Each would destroy the others' resources.
pub struct Collision {
    pub address: Address,
    pub units: Vec<String>,
}

fn deployed<'a>(units: impl Iterator<Item = &'a Unit>) -> impl Iterator<Item = &'a Unit> {
    units.filter(|unit| unit.role == Role::Unit)
}

fn count_with_status(findings: &[Finding], kind: StatusKind) -> usize {
    let kinds = findings.iter().map(|finding| finding.status().kind());
    kinds.filter(|own| *own == kind).count()
}

/// Returns what may limit the scan's answer, though it fails nothing.
pub fn notes(tree: &Tree, history: &History, findings: &[Finding]) -> Vec<Notice> {
    let mut notes = Vec::new();
    // Having no history at all is worth a word only where it leaves a state unexplained.
    if history.depth != Depth::None || count_with_status(findings, StatusKind::Unclaimed) > 0 {
        for message in &history.notes {
            notes.push(Notice::warning(message).about("history"));
        }
    }
    for folder in &tree.unseen {
        let message = format!("{} {}.", folder.path, folder.why);
        notes.push(Notice::warning(message).about(&folder.path));
    }
    for path in &tree.submodules {
        if deployed(tree.units.iter()).any(|unit| is_within(&unit.path, path)) {
            let message = format!(
                "{path} is a submodule, and its own history is not read. Run tgorphan inside it \
                 for that."
            );
            notes.push(Notice::warning(message).about(path));
        }
    }
    notes
}

/// Returns a warning for each circle of dependencies that starts in the working directory.
pub fn on_cycles(tree: &Tree) -> Vec<Notice> {
    let mut notes = Vec::new();
    for cycle in UnitGraph::new(tree.units.iter()).cycles() {
        if tree.is_in_focus(cycle[0]) {
            let units = some_of(&cycle, 5);
            let message = format!("These units depend on each other in a circle: {units}.");
            notes.push(Notice::warning(message).about(cycle[0]));
        }
    }
    notes
}

/// Returns what is worth knowing of the states that the working directory's units own.
pub fn on_owned_states(
    tree: &Tree,
    listing: &Listing,
    statuses: &[(StateRef, Status)],
) -> Vec<Notice> {
    let mut notes = Vec::new();
    let mut named_workspaces = Vec::new();
    for (state, status) in statuses {
        let Status::Owned { unit: path } = status else {
            continue;
        };
        let is_usual = state.is_default_workspace() && state.spelled_key() == state.group.key;
        if is_usual || !tree.is_in_focus(path) || listing.state_at(&state.address).is_none() {
            continue;
        }
        let usual = state.group.workspace(&state.workspace);
        if usual.address != state.address && listing.state_at(&usual.address).is_some() {
            let message = format!(
                "{path} has a state under two spellings, {usual} and {state}, as after applies \
                 from Windows and from elsewhere. Each may track resources that the other does \
                 not."
            );
            notes.push(Notice::warning(message).about(path));
        }
        let is_chosen = tree
            .unit(path)
            .is_some_and(|unit| unit.workspace != ChosenWorkspace::NotChosen);
        if !state.is_default_workspace() && !is_chosen {
            named_workspaces.push(path);
        }
    }
    if let Some(example) = named_workspaces.first() {
        let message = format!(
            "Live units own {} besides their default ones. `{} --workspace '*'` lists those of \
             one unit.",
            count(named_workspaces.len(), "workspace"),
            command("show", example)
        );
        notes.push(Notice::warning(message).about("workspaces"));
    }
    notes
}

/// Tells of deleted units outside the working directory, if every live unit is inside it. That is
/// so once a tree has moved into a subfolder, and nobody then has a reason to scan from above.
pub fn on_stranded_orphans(tree: &Tree, statuses: &[(StateRef, Status)]) -> Option<Notice> {
    let is_stranded = |(_, status): &&(StateRef, Status)| matches!(status, Status::Deleted { unit, .. } if !tree.is_in_focus(unit));
    let stranded = statuses.iter().filter(is_stranded).count();
    if stranded == 0 || tree.shown_units().count() < tree.units.len() {
        return None;
    }
    let message = format!(
        "Deleted units outside this folder have left {}. Scan from the tree's root to see those.",
        count(stranded, "state")
    );
    Some(Notice::warning(message).about("history"))
}

/// Tells that a deployed branch may be out of sight, since the clone fetches only some of a remote.
pub fn on_unfetched_branches(remote: &str) -> Notice {
    let remote = shell_word(remote);
    let message = format!(
        "This clone fetches only some branches, so another may still deploy what looks deleted. \
         Run `git remote set-branches {remote} '*'` and fetch, or name the deployed ones in \
         `branches`."
    );
    Notice::warning(message).about("history")
}

/// Tells that named workspaces may be out of sight, since their folder may not be listed.
pub fn on_unlisted_workspaces(folder: &Address) -> Notice {
    let glob = format!("{}**", folder.url());
    let message = format!(
        "Named workspaces lie under {folder}, which may not be listed. Allow that, or if you use \
         none, add ignore_states = [{glob:?}] to .tgorphan.hcl."
    );
    Notice::warning(message).about(folder.bucket.url())
}

/// Says what the units leave in doubt. Each reason makes the scan incomplete.
pub fn doubts_about_units(tree: &Tree, findings: &[Finding]) -> Vec<String> {
    let mut reasons = Vec::new();
    let uncertain = count_with_status(findings, StatusKind::Uncertain);
    if uncertain > 0 {
        let states = count(uncertain, "state");
        reasons.push(format!("{states} may belong to unresolved units"));
    }
    let unknown = tree
        .shown_units()
        .filter(|unit| has_unknown_bucket(unit))
        .count();
    if unknown > 0 {
        let units = count(unknown, "unit");
        reasons.push(format!("the bucket of {units} is unknown"));
    }
    reasons
}

/// A unit that is simply broken, as a template is, has no bucket and is not counted.
fn has_unknown_bucket(unit: &Unit) -> bool {
    let Some(problem) = unit.problem() else {
        return false;
    };
    let may_work_elsewhere =
        problem.kind == Kind::Unknown || matches!(problem.cause, Cause::UnsetVariable(_));
    let mut patterns = unit.might_own.iter();
    let names_no_bucket = patterns.all(|pattern| pattern.known_bucket().is_none());
    may_work_elsewhere && !unit.might_own.is_empty() && names_no_bucket
}

/// Whether the working directory has units, and none of them resolves.
pub fn has_only_unresolved_units(tree: &Tree) -> bool {
    let mut units = deployed(tree.shown_units()).peekable();
    units.peek().is_some() && units.all(Unit::is_unresolved)
}

/// Returns one error for each kind of backend that has no addresses here.
pub fn unsupported_backends(tree: &Tree) -> Vec<Notice> {
    let mut users = BTreeMap::<&str, Vec<&str>>::new();
    for unit in deployed(tree.shown_units()) {
        if let Location::Unsupported(kind) = &unit.location {
            users.entry(kind).or_default().push(&unit.path);
        }
    }
    let hint = "To scan the rest, add the units that use it to ignore_units in .tgorphan.hcl.";
    let error = |(kind, paths): (&str, Vec<&str>)| {
        let names = some_of(&paths, 3);
        let message = format!("the `{kind}` backend is not scanned, and is used by {names}");
        Notice::error(message).with_hint(hint).about(paths[0])
    };
    users.into_iter().map(error).collect()
}

/// Returns the collisions in which a unit of the working directory takes part.
pub fn collisions(tree: &Tree, listing: &Listing) -> Vec<Collision> {
    // Units that choose different workspaces share a group, and still have a state each.
    let mut owners = BTreeMap::<Cow<'_, Address>, BTreeMap<&str, &Layout>>::new();
    for unit in deployed(tree.units.iter()) {
        for state in unit.states() {
            let address = match &unit.workspace {
                ChosenWorkspace::Named(name) => Cow::Owned(state.in_workspace(name).address),
                ChosenWorkspace::NotChosen => Cow::Borrowed(&state.address),
                ChosenWorkspace::Unknown => continue,
            };
            let units = owners.entry(address).or_default();
            units.insert(&unit.path, &state.group.layout);
        }
    }
    owners.retain(|_, units| units.len() > 1);
    let mut collisions = Vec::new();
    for (address, units) in owners {
        // Units with a `workspace_key_prefix` each meet only in the default workspace.
        let layouts: BTreeSet<&Layout> = units.values().copied().collect();
        let keep_apart = layouts.len() == units.len() && listing.state_at(&address).is_none();
        if !keep_apart && units.keys().any(|path| tree.is_in_focus(path)) {
            collisions.push(Collision {
                address: address.into_owned(),
                units: units.into_keys().map(String::from).collect(),
            });
        }
    }
    collisions
}
