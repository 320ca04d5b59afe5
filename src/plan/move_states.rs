//! Plans to give orphans' states to live units.

use super::bulk;
use super::guards::{self, Intent, Mismatch, Occupant, Takes};
use super::request::{MoveRequest, Targets};
use super::steps::{Command, Destination, Operation, Plan, Seen, Verification};
use super::target::Target;
use crate::backend::StateRef;
use crate::base::parallel::map_waiting;
use crate::base::text::{command, printable, shell_flag};
use crate::base::{Error, Notice, Result};
use crate::scan::{Action, Finding, Scan, Stored};
use crate::select::{Names, Naming, Prefer, live_unit, select};
use crate::store::Stores;
use crate::terragrunt::Unit;
use crate::tfstate::Detail;
use miette::{bail, miette};
use std::collections::BTreeMap;

/// An orphan and where it is to go.
struct Move<'a> {
    source: Target<'a>,
    unit: &'a Unit,
    to: StateRef,
}

/// Each state goes to the unit that `to` names, or else to its successor. Only `--orphans` takes a
/// successor whose configuration has changed. A glob passes over the states that it cannot place,
/// and a rename among those fails the command.
pub fn plan(names: &Names<'_>, stores: &Stores, request: &MoveRequest) -> Result<Plan> {
    let scan = names.scan;
    let mut plan = Plan::new(Command::Move);
    let selected = match &request.targets {
        Targets::Selected(selection) => select(names, selection, Prefer::Orphans)?,
        Targets::Orphans => {
            plan.omissions = scan.missed();
            let renames = names.orphans().filter(|orphan| orphan.is_rename());
            let allowances = &request.allowances;
            bulk::take(names, renames, calls_for_move, allowances, &mut plan.notes)
        }
    };
    let to = request.to.as_deref();
    let named_unit = to.map(|name| live_unit(&scan.tree, name)).transpose()?;

    let mut moves = Vec::new();
    let mut unplaced = Vec::new();
    for source in Target::read_all(scan, stores, selected, Detail::Identifiers)? {
        if let Some(objection) = guards::not_orphan(&source.selected, Takes::OnlyOrphans) {
            plan.objections.push(objection);
            continue;
        }
        let unit = named_unit.or_else(|| successor_for(scan, &source, &request.targets));
        let Some(unit) = unit else {
            let error = no_destination(&source);
            if source.selected.naming == Naming::ByItself {
                return Err(error);
            }
            let notice = Notice::from(error);
            unplaced.push(notice.sentence());
            if source.selected.finding().is_some_and(Finding::is_rename) {
                plan.omissions.push(notice);
            } else {
                plan.notes.push(notice.sentence());
            }
            continue;
        };
        let to = destination(scan, &source, unit, &mut plan)?;
        guards::on_ownership(&mut plan, &source, Takes::OnlyOrphans);
        plan.objections
            .extend(guards::renamed(names, &source, Intent::Move));
        moves.extend(to.map(|to| Move { source, unit, to }));
    }
    let has_placed_any =
        !moves.is_empty() || !plan.objections.is_empty() || !names.left_out.refused.is_empty();
    if !has_placed_any && !unplaced.is_empty() {
        let reasons = unplaced.join("\n");
        bail!("none of these can be moved without --to:\n{reasons}");
    }
    add_steps(stores, &moves, request.verification, &mut plan)?;
    Ok(plan)
}

/// A move that stopped between its copy and its delete leaves an orphan that the scan would merely
/// forget. The same command must finish that one too.
fn calls_for_move(orphan: &Finding, action: Action) -> bool {
    let is_half_moved = match (&orphan.evidence.stored, &orphan.evidence.successor_state) {
        (Stored::Read(own), Some(Stored::Read(theirs))) => {
            theirs.object.is_written_by_us() && theirs.state.digest == own.state.digest
        }
        _ => false,
    };
    let is_undoubted = action == orphan.advice.undoubted_action;
    action == Action::Move || (is_half_moved && is_undoubted)
}

fn successor_for<'a>(scan: &'a Scan, source: &Target<'_>, targets: &Targets) -> Option<&'a Unit> {
    let finding = source.selected.finding()?;
    match targets {
        Targets::Orphans => scan.tree.unit(finding.status().successor()?),
        Targets::Selected(_) => scan.unchanged_successor(finding),
    }
}

fn no_destination(source: &Target<'_>) -> Error {
    let name = source.name();
    let finding = source.selected.finding();
    let Some(path) = finding.and_then(|finding| finding.status().successor()) else {
        return miette!(
            help = "Name the unit that should have its state with --to.",
            "{name} has no successor"
        );
    };
    let to = shell_flag("--to", path);
    let remedy = match source.selected.naming {
        Naming::ByItself => format!("pass {to}"),
        Naming::InBulk => format!(
            "run `{} {to}`",
            command("move", &source.state().address.url())
        ),
    };
    miette!(
        help = format!("If it is the same unit, {remedy}."),
        "{name} seems to be {} now, but its configuration has changed",
        printable(path)
    )
}

/// Returns where a unit keeps the source's workspace. If the source is of an environment whose
/// variables we do not have, the plan gets an objection instead.
///
/// It fails if the unit's address is unknown, or lies on the disk.
pub(super) fn destination(
    scan: &Scan,
    source: &Target<'_>,
    unit: &Unit,
    plan: &mut Plan,
) -> Result<Option<StateRef>> {
    let own = unit.state().ok_or_else(|| unit.no_address())?;
    if !own.group.bucket.scheme.is_remote() {
        bail!("cannot move a state to {own}, which lies in no bucket");
    }
    let to = match source.unit() {
        Some(giver) => giver.counterpart(source.state(), unit),
        None => Some(own.in_workspace(&source.state().workspace)),
    };
    if to.is_none() {
        let mismatch = Mismatch::OtherEnvironment { destination: own };
        let objection = guards::plan_mismatch(source, mismatch);
        plan.objections
            .push(objection.about(&source.state().address));
    }
    Ok(to.map(|to| scan.listing.as_listed(&to).clone()))
}

/// Reads what lies at each destination, and adds the steps and what stands in their way.
fn add_steps(
    stores: &Stores,
    moves: &[Move<'_>],
    verification: Verification,
    plan: &mut Plan,
) -> Result<()> {
    let found = map_waiting(moves, |each| {
        stores.read_current(&each.to.address, Detail::Identifiers)
    });
    let mut arrivals = BTreeMap::<&StateRef, usize>::new();
    for each in moves.iter().filter(|each| each.source.object.is_some()) {
        *arrivals.entry(&each.to).or_default() += 1;
    }
    for (Move { source, unit, to }, there) in moves.iter().zip(found) {
        let destination = Destination {
            state: to.clone(),
            unit: unit.path.clone(),
            seen: there?.as_ref().map(Seen::of),
            verification,
        };
        let is_copied = destination.holds_copy_of(source.seen().as_ref());
        let has_state = source.object.is_some();
        let objection = |occupant| guards::occupied(to, occupant).about(&source.state().address);
        // Each rival gets the objection, so that `--skip-refused` does not choose between them.
        if has_state && arrivals[to] > 1 {
            plan.objections.push(objection(Occupant::AnotherMove));
        }
        if has_state && !is_copied && destination.holds_something() {
            let occupant = Occupant::StateOfUnit {
                unit: &unit.path,
                moved: source.state(),
            };
            plan.objections.push(objection(occupant));
        }

        let mut step = source.step(Operation::Move(Box::new(destination)));
        if is_copied {
            step.notes.push("An exact copy is already there.".into());
        }
        plan.steps.push(step);
    }
    Ok(())
}
