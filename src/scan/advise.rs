//! Chooses the action that settles each finding, and says why. It is a pure function.

use super::finding::{Action, Advice, Evidence, Stored};
use super::inventory::Inventory;
use super::status::Status;
use crate::backend::StateRef;
use crate::base::text::{printable, some_of};
use crate::tfstate::{Content, State};
use rustc_hash::FxHashMap;

/// Returns the advice for each piece of evidence, in the same order.
pub fn advise(inventory: &Inventory<'_>, evidence: &[Evidence]) -> Vec<Advice> {
    let mut advice: Vec<Advice> = evidence
        .iter()
        .map(|each| advise_one(inventory, each))
        .collect();
    warn_of_shared_successors(inventory, evidence, &mut advice);
    advice
}

fn advice(action: Action, reason: impl Into<String>) -> Advice {
    Advice {
        action,
        reason: reason.into(),
    }
}

fn advise_one(inventory: &Inventory<'_>, evidence: &Evidence) -> Advice {
    if let Some(reason) = why_no_orphan(inventory, &evidence.status) {
        return advice(Action::None, reason);
    }
    let state = match &evidence.stored {
        Stored::Absent => return advice(Action::Unlock, "There is a lock, but no state."),
        Stored::Unread(_) => return advice(Action::Review, "The state could not be fetched."),
        Stored::Read(fetched) => &fetched.state,
    };
    if state.content == Content::Empty {
        return advice(Action::Prune, "The state is empty.");
    }

    // A move copies the state as it is, so what it holds does not matter.
    let successor_state = evidence.successor_state.as_ref();
    if let Some(successor) = evidence.status.successor()
        && successor_state.is_some_and(Stored::is_vacant)
    {
        let successor = printable(successor);
        let reason =
            format!("{successor} has no state yet, so applying it would start from nothing.");
        return advice(Action::Move, reason);
    }
    if let Some(reason) = why_illegible(state) {
        return advice(Action::Review, reason);
    }
    let Some(former) = evidence.status.former() else {
        let reason = "It lies among this tree's states, but no known unit ever had it.";
        return advice(Action::Review, reason);
    };
    if state.content == Content::Outputs {
        let reason = "The state holds only outputs or data sources.";
        return advice(Action::Forget, reason);
    }
    match evidence.status.successor() {
        Some(successor) => after_rename(state, successor, successor_state.and_then(Stored::state)),
        None => after_deletion(&inventory.former(former).lookalikes),
    }
}

/// Returns `None` for an orphan.
fn why_no_orphan(inventory: &Inventory<'_>, status: &Status) -> Option<String> {
    let reason = match status {
        Status::Renamed { .. } | Status::Deleted { .. } | Status::Unclaimed => return None,
        Status::Owned { unit } => format!("{} owns it.", printable(unit)),
        Status::Ignored => "ignore_states names it.".into(),
        Status::Foreign => "It lies outside this tree.".into(),
        Status::OnBranch { unit, branch } => {
            format!("The branch {} adds {}.", printable(branch), printable(unit))
        }
        Status::OtherEnvironment { unit } => {
            let name = printable(unit);
            match inventory.unit(unit).map(|live| &live.variables[..]) {
                None | Some([]) => format!("{name} would own it with other variables."),
                Some(variables) => {
                    let variables = some_of(variables, 3);
                    format!("{name} would own it with another value for {variables}.")
                }
            }
        }
        Status::Uncertain { unit } => {
            let name = printable(unit);
            match inventory.unit(unit) {
                None => format!("Something in {name} might own it."),
                Some(live) if live.is_unresolved() => {
                    format!("{name} is unresolved, and might own it.")
                }
                Some(_) => format!("{name} might own it, in a way that cannot be seen from here."),
            }
        }
    };
    Some(reason)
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

fn after_deletion(lookalikes: &[String]) -> Advice {
    let mut reason = String::from("Nothing manages these resources any more.");
    if !lookalikes.is_empty() {
        let added = some_of(lookalikes, 3);
        reason +=
            &format!(" The same change added {added}; if that is this unit, move it instead.");
    }
    advice(Action::Destroy, reason)
}

/// Compares an orphan with the state that its successor has made since the rename.
fn after_rename(orphan: &State, successor: &str, theirs: Option<&State>) -> Advice {
    let successor = printable(successor);
    let Some(theirs) = theirs.filter(|theirs| theirs.content.is_legible()) else {
        let reason = format!("The state that {successor} has in this environment is not known.");
        return advice(Action::Review, reason);
    };
    let shared = orphan.shared_with(theirs);
    let all = orphan.instances.len();
    if shared == all {
        let reason = format!(
            "{successor} tracks all of these too. Destroying them here would destroy them there."
        );
        return advice(Action::Forget, reason);
    }
    if orphan.is_replaced_by(theirs) {
        let reason = format!("{successor} has made resources of its own, and these are left over.");
        return advice(Action::Destroy, reason);
    }
    let reason = format!(
        "{successor} has a state that tracks {shared} of these {all}, as after a half-applied \
         rename."
    );
    advice(Action::Review, reason)
}

/// After two renames, two orphans may both be advised to move to one place.
fn warn_of_shared_successors(
    inventory: &Inventory<'_>,
    evidence: &[Evidence],
    advice: &mut [Advice],
) {
    let mut moving_to = FxHashMap::<Option<StateRef>, Vec<&mut Advice>>::default();
    for (each, advice) in evidence.iter().zip(advice) {
        if advice.action == Action::Move {
            let destination = inventory.state_of_successor(&each.state, &each.status);
            moving_to.entry(destination).or_default().push(advice);
        }
    }
    for rivals in moving_to.into_values().filter(|rivals| rivals.len() > 1) {
        for advice in rivals {
            advice.reason +=
                " Another orphan has the same successor. Move only the one that was applied last.";
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scan::classify::classify;
    use crate::scan::testing::*;

    /// Advises on states that each hold `stored`, and whose successors each hold `theirs`.
    fn advise_on(example: &Example, stored: &Stored, theirs: Option<&Stored>) -> Vec<Advice> {
        example.with_inventory(|inventory| {
            let evidence: Vec<Evidence> = classify(inventory, Vec::new)
                .into_iter()
                .map(|(state, status)| Evidence {
                    state,
                    status,
                    stored: stored.clone(),
                    lock: None,
                    successor_state: theirs.cloned(),
                })
                .collect();
            advise(inventory, &evidence)
        })
    }

    #[test]
    fn each_finding_gets_the_first_action_that_fits() {
        let example =
            |live, formers| Example::new(vec![live], formers, &["live/old/default.tfstate"]);
        let new = || unit("new", "live/new");
        let deleted = example(new(), vec![deleted(unit("old", "live/old"))]);
        let renamed = example(new(), vec![renamed(unit("old", "live/old"), "new")]);
        let unclaimed = example(new(), vec![]);
        let uncertain = example(unresolved("new", "live/*"), vec![]);
        let holding = |content| stored(State::without_resources(content));
        #[rustfmt::skip]
        let cases = [
            // The status, what the orphan holds, what its successor holds, and the action.
            (&uncertain, tracking(&["a"]), None, Action::None),
            (&deleted, Stored::Absent, None, Action::Unlock),
            (&deleted, unread(), None, Action::Review),
            (&deleted, holding(Content::Empty), None, Action::Prune),
            (&deleted, holding(Content::Encrypted), None, Action::Review),
            (&deleted, holding(Content::Unreadable), None, Action::Review),
            (&deleted, holding(Content::Outputs), None, Action::Forget),
            (&deleted, tracking(&["a"]), None, Action::Destroy),
            (&unclaimed, holding(Content::Empty), None, Action::Prune),
            (&unclaimed, holding(Content::Outputs), None, Action::Review),
            (&unclaimed, tracking(&["a"]), None, Action::Review),
            (&renamed, holding(Content::Empty), Some(Stored::Absent), Action::Prune),
            (&renamed, tracking(&["a"]), Some(Stored::Absent), Action::Move),
            (&renamed, tracking(&["a"]), Some(holding(Content::Empty)), Action::Move),
            (&renamed, holding(Content::Encrypted), Some(Stored::Absent), Action::Move),
            (&renamed, tracking(&["a"]), Some(tracking(&["a", "b"])), Action::Forget),
            (&renamed, tracking(&["a"]), Some(tracking(&["b"])), Action::Destroy),
            (&renamed, tracking(&["a", "b"]), Some(tracking(&["a"])), Action::Review),
            (&renamed, tracking(&["a", "b"]), Some(tracking(&["c"])), Action::Review),
            (&renamed, tracking(&["a"]), Some(holding(Content::Encrypted)), Action::Review),
            (&renamed, tracking(&["a"]), Some(unread()), Action::Review),
            (&renamed, tracking(&["a"]), None, Action::Review),
        ];
        for (row, (example, stored, theirs, expected)) in cases.into_iter().enumerate() {
            let advice = advise_on(example, &stored, theirs.as_ref());
            assert_eq!(advice[0].action, expected, "row {row}");
        }
    }

    #[test]
    fn only_orphans_bound_for_one_workspace_are_warned_of_each_other() {
        let example = Example::new(
            vec![unit("third", "live/third")],
            vec![
                renamed(unit("second", "live/second"), "third"),
                renamed(unit("first", "live/first"), "third"),
            ],
            &[
                "live/first/blue.tfstate",
                "live/first/default.tfstate",
                "live/second/default.tfstate",
            ],
        );
        let warned: Vec<bool> = advise_on(&example, &tracking(&["a"]), Some(&Stored::Absent))
            .iter()
            .map(|advice| advice.reason.contains("Another orphan"))
            .collect();
        assert_eq!(warned, [false, true, true]);
    }
}
