//! The orphans that a unit may be waiting for, and what `moved` blocks take from live units.

use super::newcomer::Newcomer;
use crate::backend::StateRef;
use crate::base::text::printable;
use crate::base::{Notice, Result};
use crate::plan::objection::Objection;
use crate::scan::{Action, Fate, Finding, Transfer};
use crate::select::{Names, command_for};
use crate::tfstate::Detail;

const ONCE_MERGED: &str = "Run `tgorphan apply` first, once the block is merged.";

/// Why an orphan belongs with a unit.
enum Claim {
    /// A `moved` block says so. It is named by its file and line.
    Declared(String),
    /// History shows that its unit has become this one.
    Renamed,
    /// The unit is one of its possible heirs.
    Heir,
}

/// What the orphans have against an apply.
#[derive(Default)]
pub struct Awaited {
    pub objections: Vec<Objection>,
    /// These name the orphans that do not stop it, but that its operator should know of.
    pub warnings: Vec<Notice>,
}

/// Objects to each orphan that belongs in the workspace which is being applied.
///
/// An orphan of another workspace gets a warning, and one of another environment nothing.
pub fn awaited_orphans(newcomer: &Newcomer<'_>) -> Awaited {
    let mut awaited = Awaited::default();
    for orphan in newcomer.scan.orphans() {
        let Some(claim) = claim_to(newcomer, orphan) else {
            continue;
        };
        let former = newcomer.scan.former_of(orphan).map(|former| &former.unit);
        let Some(place) = newcomer.place_for(orphan.state(), former) else {
            continue;
        };
        if place.group != newcomer.state.group {
            continue;
        }
        // Whoever acknowledged an orphan has accepted that its fate is open, so a guess gives way.
        let is_accepted = matches!(claim, Claim::Heir) && orphan.acknowledgement().is_some();
        if place.workspace == newcomer.state.workspace && !is_accepted {
            awaited.objections.push(objection(newcomer, orphan, &claim));
        } else {
            awaited.warnings.push(warning(newcomer, orphan));
        }
    }
    awaited
}

/// A block outranks history, so a `removed` block lets the unit start anew.
fn claim_to(newcomer: &Newcomer<'_>, orphan: &Finding) -> Option<Claim> {
    let path = &newcomer.unit.path;
    if orphan.evidence.stored.is_vacant() {
        return None;
    }
    if let Some(declaration) = orphan.declaration() {
        let is_destination = matches!(&declaration.fate, Fate::Move { to, .. } if to == path);
        return is_destination.then(|| Claim::Declared(declaration.origin().to_string()));
    }
    if orphan.status().successor() == Some(path) {
        return Some(Claim::Renamed);
    }
    let is_heir = orphan.advice.candidates.contains(path);
    is_heir.then_some(Claim::Heir)
}

fn objection(newcomer: &Newcomer<'_>, orphan: &Finding, claim: &Claim) -> Objection {
    let name = orphan.evidence.name();
    let address = &orphan.state().address;
    let advised = match orphan.action() {
        Action::Move => command_for(&Names::new(newcomer.scan), orphan),
        _ => None,
    };
    let by_address = newcomer.move_command(orphan.state());
    let start_anew = format!("To start anew, write a `removed` block for {name}.");
    match claim {
        Claim::Declared(block) => newcomer.objection(
            &format!("The block at {block} gives it {address}, which has not been moved yet."),
            ONCE_MERGED,
        ),
        Claim::Renamed => newcomer.objection(
            &format!("Its state is still at {address}, where {name} had it."),
            &format!(
                "Run `{}` at the tree's root first. {start_anew}",
                advised.unwrap_or(by_address)
            ),
        ),
        Claim::Heir => newcomer.objection(
            &format!("It may take the place of {name}, whose state is still at {address}."),
            &format!("If it does, run `{by_address}` at the tree's root first. {start_anew}"),
        ),
    }
}

fn warning(newcomer: &Newcomer<'_>, orphan: &Finding) -> Notice {
    let message = format!(
        "{} may be waiting for {}, which has not been moved",
        newcomer.unit.path,
        orphan.state().address.url()
    );
    Notice::warning(message).with_hint("`tgorphan plan` says what to do about it.")
}

/// Objects to each `moved` block with `only` that still has resources to give to the unit.
pub fn awaited_resources(newcomer: &Newcomer<'_>) -> Result<Vec<Objection>> {
    let mut objections = Vec::new();
    for transfer in &newcomer.scan.transfers {
        if transfer.to != newcomer.unit.path {
            continue;
        }
        for source in &transfer.states {
            if !is_for_this_apply(newcomer, source) {
                continue;
            }
            if let Some(resource) = first_to_move(newcomer, transfer, source)? {
                let whereabouts = format!(
                    "The block at {} gives it {}, which is still in {source}.",
                    transfer.block.origin,
                    printable(&resource)
                );
                objections.push(newcomer.objection(&whereabouts, ONCE_MERGED));
            }
        }
    }
    Ok(objections)
}

/// Whether the source of a transfer lies in the workspace and environment that is being applied.
fn is_for_this_apply(newcomer: &Newcomer<'_>, source: &StateRef) -> bool {
    let scan = newcomer.scan;
    let former = scan.finding(source).and_then(|it| scan.former_of(it));
    let mut owners = scan.tree.owners();
    let live = owners.find(|unit| unit.states().any(|own| own.group == source.group));
    let unit = former.map(|former| &former.unit).or(live);
    newcomer.place_for(source, unit).as_ref() == Some(newcomer.state)
}

fn first_to_move(
    newcomer: &Newcomer<'_>,
    transfer: &Transfer,
    source: &StateRef,
) -> Result<Option<String>> {
    let stores = newcomer.stores;
    let Some(fetched) = stores.read_current(&source.address, Detail::Identifiers)? else {
        return Ok(None);
    };
    let is_selected = |address: &&str| transfer.block.selects(address);
    let mut addresses = fetched.state.addresses().into_iter();
    Ok(addresses.find(is_selected).map(String::from))
}
