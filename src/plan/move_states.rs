//! Plans to give orphans' states to live units.

use super::guards::{self, Intent, Mismatch, Occupant, Takes};
use super::steps::{Command, Destination, Operation, Plan, Seen};
use super::target::Target;
use crate::backend::{Scheme, StateRef};
use crate::base::parallel::map_waiting;
use crate::base::text::{printable, shell_flag};
use crate::base::{Notice, Result};
use crate::scan::Scan;
use crate::select::{Names, Naming, Prefer, Selection, live_unit, select};
use crate::store::Stores;
use crate::terragrunt::Unit;
use crate::tfstate::Detail;
use miette::{bail, miette};
use std::collections::BTreeSet;

/// An orphan and where it is to go.
struct Move<'a> {
    source: Target<'a>,
    unit: &'a Unit,
    to: StateRef,
}

/// Each state goes to the unit that `to` names, or else to its unchanged successor. A glob passes
/// over the states that have none.
pub fn plan(
    names: &Names<'_>,
    stores: &Stores,
    selection: &Selection,
    to: Option<&str>,
) -> Result<Plan> {
    let scan = names.scan;
    let selected = select(names, selection, Prefer::Orphans)?;
    let named_unit = to.map(|name| live_unit(&scan.tree, name)).transpose()?;

    let mut plan = Plan::new(Command::Move);
    let mut moves = Vec::new();
    for source in Target::read_all(scan, stores, selected, Detail::Identifiers)? {
        if let Some(objection) = guards::not_orphan(&source.selected, Takes::OnlyOrphans) {
            plan.objections.push(objection);
            continue;
        }
        let unit = match named_unit.map_or_else(|| unchanged_successor(scan, &source), Ok) {
            Ok(unit) => unit,
            Err(error) if source.selected.naming == Naming::InBulk => {
                plan.notes.push(Notice::from(error).sentence());
                continue;
            }
            Err(error) => return Err(error),
        };
        let own = reachable_state_of(unit, &source)?;
        guards::on_ownership(&mut plan, &source, Takes::OnlyOrphans);
        plan.objections
            .extend(guards::renamed(names, &source, Intent::Move));
        match destination(scan, &source, unit, own) {
            Some(to) => moves.push(Move { source, unit, to }),
            None => {
                let mismatch = Mismatch::OtherEnvironment { destination: own };
                plan.objections
                    .push(guards::plan_mismatch(&source, mismatch));
            }
        }
    }
    if moves.is_empty() && plan.objections.is_empty() {
        let reasons = plan.notes.join("\n");
        bail!("none of these can be moved without --to:\n{reasons}");
    }
    add_steps(stores, &moves, &mut plan)?;
    Ok(plan)
}

fn unchanged_successor<'a>(scan: &'a Scan, source: &Target<'a>) -> Result<&'a Unit> {
    let finding = source.selected.finding();
    if let Some(unit) = finding.and_then(|finding| scan.unchanged_successor(finding)) {
        return Ok(unit);
    }
    let name = source.name();
    Err(
        match finding.and_then(|finding| finding.status().successor()) {
            Some(path) => miette!(
                help = format!("If it is the same unit, pass {}.", shell_flag("--to", path)),
                "{name} seems to be {} now, but its configuration has changed",
                printable(path)
            ),
            None => miette!(
                help = "Name the unit that should have its state with --to.",
                "{name} has no successor"
            ),
        },
    )
}

/// Returns a unit's default workspace. It fails if that is unknown, or lies in another cloud.
fn reachable_state_of<'a>(unit: &'a Unit, source: &Target<'_>) -> Result<&'a StateRef> {
    let own = unit.state().ok_or_else(|| unit.no_address())?;
    if own.group.bucket.scheme != source.state().group.bucket.scheme {
        let services = Scheme::scanned_services();
        bail!("cannot move a state to {own}: only states in {services} can be changed");
    }
    Ok(own)
}

/// Returns where a unit keeps the source's workspace, unless the source is of an environment
/// whose variables we do not have.
fn destination(scan: &Scan, source: &Target<'_>, unit: &Unit, own: &StateRef) -> Option<StateRef> {
    let to = match source.former {
        Some(former) => former.unit.counterpart(source.state(), unit)?,
        None => own.in_workspace(&source.state().workspace),
    };
    Some(scan.listing.as_listed(&to).clone())
}

/// Reads what lies at each destination, and adds the steps and what stands in their way.
fn add_steps(stores: &Stores, moves: &[Move<'_>], plan: &mut Plan) -> Result<()> {
    let found = map_waiting(moves, |each| {
        stores.read_current(&each.to.address, Detail::Identifiers)
    });
    let mut taken = BTreeSet::new();
    for (Move { source, unit, to }, there) in moves.iter().zip(found) {
        let destination = Destination {
            state: to.clone(),
            unit: unit.path.clone(),
            seen: there?.as_ref().map(Seen::of),
        };
        let is_copied = destination.holds_copy_of(source.seen().as_ref());
        let has_state = source.object.is_some();
        if has_state && !taken.insert(to) {
            plan.objections
                .push(guards::occupied(to, Occupant::AnotherMove));
        }
        let there = destination.seen.as_ref();
        if has_state && !is_copied && there.is_some_and(|seen| !seen.content.is_vacant()) {
            let occupant = Occupant::StateOfUnit {
                unit: &unit.path,
                moved: source.state(),
            };
            plan.objections.push(guards::occupied(to, occupant));
        }

        let mut step = source.step(Operation::Move(Box::new(destination)));
        if is_copied {
            step.notes.push("An exact copy is already there.".into());
        }
        plan.steps.push(step);
    }
    Ok(())
}
