//! Chooses the action that settles each finding, and says why. It is a pure function.

use super::declared::advice::overrule;
use super::declared::declaration::Fate;
use super::doubt::{Doubt, DoubtKind};
use super::doubts::{Doubter, lost_config, unmerged_change_of_address};
use super::evidence::{Evidence, Stored};
use super::finding::{Action, Advice};
use super::inventory::Inventory;
use super::no_orphan::why_no_orphan;
use super::successors;
use crate::backend::{Location, StateRef};
use crate::base::text::{printable, some_of};
use crate::history::{Departure, Former};
use crate::tfstate::{Comparison, Content, State};
use rustc_hash::FxHashMap;

/// Returns the advice for each piece of evidence, in the same order.
///
/// Each orphan first gets the action that it seems to call for. A doubt then turns that to
/// `review`, so `destroy` is advised only when nothing that we can see suggests otherwise.
pub fn advise(inventory: &Inventory<'_>, evidence: &[Evidence]) -> Vec<Advice> {
    let mut all: Vec<Advice> = evidence
        .iter()
        .map(|each| declared_advice(inventory, each))
        .collect();
    settle_shared_successors(inventory, evidence, &mut all);

    let doubter = Doubter::new(inventory, evidence);
    for (each, advice) in evidence.iter().zip(&mut all) {
        if each.status.kind().is_orphan() {
            advice.doubts.extend(doubter.doubts_on_ownership(each));
            hold_back_if_doubted(each, advice);
        }
    }
    all
}

/// A lock and an empty state hold nothing, so no doubt stands in the way of removing them. Nor
/// does one whose guard the orphan's block allows.
fn hold_back_if_doubted(orphan: &Evidence, advice: &mut Advice) {
    let declaration = orphan.ruling.declaration.as_ref();
    let is_allowed =
        |doubt: &Doubt| declaration.is_some_and(|it| it.allow.contains(&doubt.kind.guard()));
    let standing: Vec<&Doubt> = advice.doubts.iter().filter(|it| !is_allowed(it)).collect();
    let is_guarded = matches!(
        advice.action,
        Action::Move | Action::Destroy | Action::Forget
    );
    if !is_guarded || standing.is_empty() {
        return;
    }
    let explain = |doubt: &Doubt| match doubt.kind {
        // The warning about the unresolved unit has its remedy.
        DoubtKind::Unresolved => doubt.reason.clone(),
        _ => format!("{} {}", doubt.reason, doubt.remedy),
    };
    advice.action = Action::Review;
    advice.reason = standing
        .into_iter()
        .map(explain)
        .collect::<Vec<_>>()
        .join(" ");
}

fn declared_advice(inventory: &Inventory<'_>, evidence: &Evidence) -> Advice {
    let mut advice = overrule(evidence, seeming_advice(inventory, evidence));
    let is_declared_destroy = matches!(evidence.ruling.fate(), Some(Fate::Destroy { .. }));
    if let Some(former) = evidence.status.former()
        && is_declared_destroy
        && let Some(doubt) = lost_config(evidence, inventory.former(former))
        && !advice.doubts.contains(&doubt)
    {
        advice.doubts.push(doubt);
    }
    advice
}

fn seeming_advice(inventory: &Inventory<'_>, evidence: &Evidence) -> Advice {
    if let Some(reason) = why_no_orphan(inventory, &evidence.status) {
        return Advice::new(Action::None, reason);
    }
    let state = match &evidence.stored {
        Stored::Absent => return Advice::new(Action::Unlock, "There is a lock, but no state."),
        Stored::Unread(_) => return Advice::new(Action::Review, "The state could not be fetched."),
        Stored::Read(fetched) => &fetched.state,
    };
    if state.content == Content::Empty {
        return Advice::new(Action::Prune, "The state is empty.");
    }

    // A move copies the state as it is, so what it holds does not matter.
    if let Some(successor) = evidence.status.successor()
        && evidence
            .successor_state
            .as_ref()
            .is_some_and(Stored::is_vacant)
    {
        return before_first_apply(evidence, successor);
    }
    if let Some(reason) = why_illegible(state) {
        return Advice::new(Action::Review, reason);
    }
    if let Some(expiry) = evidence.status.expiry() {
        return Advice::new(Action::Destroy, expiry.reason());
    }
    let Some(former) = evidence.status.former() else {
        let reason = "It lies among this tree's states, but no known unit ever had it.";
        return Advice::new(Action::Review, reason);
    };
    if state.content == Content::Outputs {
        let reason = "The state holds only outputs or data sources.";
        return Advice::new(Action::Forget, reason);
    }
    let former = inventory.former(former);
    let mut advice = match evidence.status.successor() {
        Some(successor) => after_rename(inventory, evidence, former, state, successor),
        None => after_deletion(evidence, state),
    };
    if advice.action == Action::Destroy {
        advice.doubts.extend(lost_config(evidence, former));
    }
    advice
}

/// Returns `None` if we can tell which resources the state tracks.
fn why_illegible(state: &State) -> Option<String> {
    match state.content {
        Content::Encrypted => {
            Some("The state is encrypted by OpenTofu, so what it tracks is unknown.".into())
        }
        Content::Unreadable => {
            let flaw = state.flaw.as_deref().unwrap_or_default();
            Some(format!("The state cannot be read: {flaw}."))
        }
        Content::Resources | Content::Outputs | Content::Empty | Content::Absent => None,
    }
}

/// That history found no successor is no proof of a deletion, so the possible heirs have a say.
fn after_deletion(evidence: &Evidence, state: &State) -> Advice {
    let heirs = successors::waiting_heirs(state, &evidence.heirs);
    let mut advice = if successors::is_shared_out(state, &evidence.heirs) {
        let reason = format!(
            "All of these are tracked by {} too. Destroying them here would destroy them there.",
            some_of(&heirs, 3)
        );
        Advice::new(Action::Forget, reason)
    } else {
        let mut advice = Advice::new(Action::Destroy, "Nothing manages these resources any more.");
        advice
            .doubts
            .extend(successors::doubt_from_heirs(evidence, &heirs));
        advice
    };
    advice.candidates = heirs.into_iter().map(String::from).collect();
    advice
}

/// Advises a move, unless another unit that came with the rename may be the one that needs it.
fn before_first_apply(evidence: &Evidence, successor: &str) -> Advice {
    let reason = format!(
        "{} has no state yet, so applying it would start from nothing.",
        printable(successor)
    );
    let mut advice = Advice::new(Action::Move, reason);
    advice
        .doubts
        .extend(successors::doubt_from_other_writer(evidence, successor));
    match evidence.departure {
        Some(Departure::OtherAccount) => {
            let doubt = successors::doubt_from_other_account(evidence, successor);
            advice.doubts.push(doubt);
        }
        Some(Departure::OtherNames) => {
            advice.reason += " But it gives other names than these resources have, so after a \
                move its next apply may replace them.";
        }
        None => {}
    }
    if !evidence.changed_inputs.is_empty() {
        advice.reason += &format!(
            " Its inputs have changed ({}), so it may be a replacement and not the same unit.",
            some_of(&evidence.changed_inputs, 3)
        );
    }
    let mut candidates = successors::waiting_runners_up(&evidence.heirs);
    if !candidates.is_empty() {
        candidates.push(successor);
        candidates.sort_unstable();
        advice
            .doubts
            .extend(successors::doubt_from_heirs(evidence, &candidates));
        advice.candidates = candidates.into_iter().map(String::from).collect();
    }
    advice
}

/// Compares an orphan with the state that its successor has.
fn after_rename(
    inventory: &Inventory<'_>,
    evidence: &Evidence,
    former: &Former,
    state: &State,
    successor: &str,
) -> Advice {
    let Some(theirs) = evidence
        .successor_state
        .as_ref()
        .and_then(Stored::legible_state)
    else {
        return Advice::new(Action::Review, why_unknown(inventory, evidence, successor));
    };
    let successor = printable(successor);
    let mut advice = match state.compare_with(&[theirs]) {
        Comparison::Same => Advice::new(
            Action::Forget,
            format!(
                "{successor} tracks all of these too. Destroying them here would destroy them \
                 there."
            ),
        ),
        Comparison::Different => Advice::new(
            Action::Destroy,
            format!("{successor} has made resources of its own, and these are left over."),
        ),
        Comparison::CannotTell { shared } => Advice::new(
            Action::Review,
            format!(
                "{successor} has a state that tracks {shared} of these {}, as after a \
                 half-applied rename.",
                state.instances.len()
            ),
        ),
    };
    if let Some(doubt) = successors::doubt_from_successors_state(evidence, former, state, theirs) {
        advice.reason = format!("{} {}", doubt.reason, doubt.remedy);
        advice.doubts.push(doubt);
    }
    if advice.action == Action::Destroy {
        let heirs = successors::waiting_heirs(state, &evidence.heirs);
        advice
            .doubts
            .extend(successors::doubt_from_heirs(evidence, &heirs));
        advice.candidates = heirs.into_iter().map(String::from).collect();
        advice.doubts.extend(unmerged_change_of_address(evidence));
    }
    advice
}

/// Says why the successor's state is not known, and what would lead to it.
fn why_unknown(inventory: &Inventory<'_>, evidence: &Evidence, successor: &str) -> String {
    let name = printable(successor);
    let fact = format!("The state that {name} has in this environment is not known.");
    let has_no_address = evidence.successor_state.is_none();
    match inventory.unit(successor).filter(|_| has_no_address) {
        Some(live) if !live.variables.is_empty() => format!(
            "{fact} Set {} as for this state, or list the environment in .tgorphan.hcl.",
            some_of(&live.variables, 3)
        ),
        Some(live) if matches!(live.location, Location::NoBackend) => format!(
            "{name} is still a unit, but names no backend. If it is retired, delete its folder."
        ),
        _ => fact,
    }
}

/// After two renames, two orphans may both seem to belong in one place. The one with the higher
/// serial was applied last. Where the serials do not tell, both get a warning.
fn settle_shared_successors(inventory: &Inventory<'_>, evidence: &[Evidence], all: &mut [Advice]) {
    let mut moving_to = FxHashMap::<Option<StateRef>, Vec<(&Evidence, &mut Advice)>>::default();
    for (each, advice) in evidence.iter().zip(all) {
        let is_split = matches!(each.ruling.fate(), Some(Fate::Split));
        if advice.action == Action::Move && !is_split && each.status.successor().is_some() {
            let destination = inventory.state_of_successor(&each.state, &each.status);
            moving_to
                .entry(destination)
                .or_default()
                .push((each, advice));
        }
    }
    let serial = |each: &Evidence| each.stored.legible_state().map(|state| state.serial);
    for rivals in moving_to.into_values().filter(|rivals| rivals.len() > 1) {
        let orphans: Vec<&Evidence> = rivals.iter().map(|(each, _)| *each).collect();
        let is_later_than = |own: &Evidence, other: &Evidence| {
            serial(own)
                .zip(serial(other))
                .is_some_and(|(own, other)| own > other)
        };
        for (own, advice) in rivals {
            let later = orphans.iter().filter(|other| is_later_than(other, own));
            let earlier = orphans.iter().filter(|other| is_later_than(own, other));
            if let Some(latest) = later.max_by_key(|other| serial(other)) {
                advice
                    .doubts
                    .push(successors::doubt_from_later_state(own, latest));
            } else if earlier.count() + 1 < orphans.len() {
                advice.reason += " Another orphan has the same successor. Move only the one that \
                    was applied last.";
            }
        }
    }
}

#[cfg(test)]
mod tests;
