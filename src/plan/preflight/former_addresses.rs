//! A unit's former addresses whose states are no orphans, because something else may own them.
//!
//! That makes such a state unsafe to move, but the unit would start from nothing all the same.

use super::newcomer::Newcomer;
use super::presence::has_state;
use crate::backend::StateRef;
use crate::base::Result;
use crate::base::text::printable;
use crate::config::Source;
use crate::history::Former;
use crate::plan::objection::Objection;
use crate::scan::Status;
use crate::store::Object;
use crate::terragrunt::is_within;
use jiff::SignedDuration;
use miette::WrapErr;
use std::collections::BTreeSet;

/// A pipeline that started before a rename may still write the old address for this long.
const LAST_WRITES: SignedDuration = SignedDuration::from_hours(24);

/// Objects to each such address that holds a state. It fails if one of them cannot be read.
pub fn claimed_former_addresses(newcomer: &Newcomer<'_>) -> Result<Vec<Objection>> {
    let mut objections = Vec::new();
    let mut seen = BTreeSet::from([newcomer.state.clone()]);
    for former in &newcomer.scan.history.formers {
        let Some(state) = newcomer.state_of(&former.unit) else {
            continue;
        };
        if !has_become(newcomer, former, &state) || !seen.insert(state.clone()) {
            continue;
        }
        let Some(claim) = other_claim_to(newcomer, former, &state) else {
            continue;
        };
        let name = printable(&former.unit.path);
        let is_there = has_state(newcomer.stores, &state.address)
            .wrap_err_with(|| format!("cannot tell whether {name} has left its state behind"))?;
        if is_there {
            objections.push(newcomer.objection(
                &format!("There is a state at {state}, where it had its own as {name}. {claim}"),
                "Find out whose resources that state tracks, and move it if they are this unit's.",
            ));
        }
    }
    Ok(objections)
}

/// Whether a former unit lives on as the newcomer. A scan applies blocks only to orphans, so they
/// are asked directly here, and outrank history as they do there.
fn has_become(newcomer: &Newcomer<'_>, former: &Former, state: &StateRef) -> bool {
    let path = &newcomer.unit.path;
    let blocks = &newcomer.scan.tree.settings.blocks;
    let rest_below = |from: &Source| match from {
        Source::Path(folder) if is_within(&former.unit.path, folder) => {
            former.unit.path.strip_prefix(folder.as_str())
        }
        _ => from.is_address_of(state).then_some(""),
    };
    let mut removed = blocks.removed.iter();
    if removed.any(|block| rest_below(&block.from).is_some()) {
        return false;
    }
    let whole_moves = blocks.moved.iter().filter(|block| !block.is_partial());
    let mut destinations =
        whole_moves.filter_map(|block| Some(format!("{}{}", block.to, rest_below(&block.from)?)));
    former.successor.as_ref() == Some(path) || destinations.any(|to| to == *path)
}

/// Says what else has a claim to a state, as whole sentences.
///
/// It is `None` for an orphan, for a state that is ignored or is another environment's, for one
/// that the address's next unit has written, and where the scan has seen that there is none.
fn other_claim_to(newcomer: &Newcomer<'_>, former: &Former, state: &StateRef) -> Option<String> {
    let scan = newcomer.scan;
    if scan.tree.settings.ignores_state(state) {
        return None;
    }
    if let Some(finding) = scan.finding(state) {
        let is_claimed = matches!(
            finding.status(),
            Status::OnBranch { .. } | Status::Uncertain { .. }
        );
        return is_claimed.then(|| finding.advice.reason.clone());
    }
    let bucket = &state.group.bucket;
    if scan.listing.failures.contains_key(bucket) {
        return Some("Its bucket could not be listed.".into());
    }
    if is_written_since(scan.listing.state_at(&state.address)?, former) {
        return None;
    }
    let mut owners = scan.tree.owners();
    let owner = owners.find(|unit| unit.state().is_some_and(|own| own.group == state.group))?;
    let is_another_unit = owner.path != newcomer.unit.path;
    is_another_unit.then(|| format!("{} has that address now.", printable(&owner.path)))
}

/// Whether a state was written well after a former unit had left its address.
fn is_written_since(state: &Object, former: &Former) -> bool {
    let times = state.written.zip(former.landed);
    times.is_some_and(|(written, left)| written.duration_since(left) > LAST_WRITES)
}
