//! Lays what the blocks say of an orphan over the advice that history gives.

use super::declaration::{Declaration, Fate};
use crate::base::text::{count, printable, some_of};
use crate::scan::doubt::{Doubt, DoubtKind};
use crate::scan::evidence::{Evidence, Stored};
use crate::scan::finding::{Action, Advice};
use crate::tfstate::Content;

/// Returns the advice for an orphan that some block has a say in, given the advice without it.
///
/// No block changes what is to be done with a lone lock, an empty state or one that is unread.
pub fn overrule(orphan: &Evidence, plain: Advice) -> Advice {
    let holds_something = orphan.stored.state().is_some() && !orphan.stored.is_vacant();
    if !holds_something {
        return plain;
    }
    let Some(declaration) = &orphan.ruling.declaration else {
        return with_undeclared_rest(orphan, plain);
    };
    let origin = declaration.origin();
    match &declaration.fate {
        Fate::Move { to, .. } => for_move(orphan, declaration, to, plain),
        Fate::Destroy { .. } => {
            let reason = match orphan.status.expiry() {
                Some(expiry) if expiry.block.origin == *origin => expiry.reason(),
                _ => format!("The block at {origin} destroys these resources."),
            };
            for_destroy(orphan, Advice::new(Action::Destroy, reason), plain)
        }
        Fate::Forget => {
            let reason = format!("The block at {origin} forgets these, and leaves them running.");
            let mut advice = unless_it_lives_on(orphan, Advice::new(Action::Forget, reason), plain);
            // No configuration is needed to forget a state.
            advice.doubts.retain(|it| it.kind != DoubtKind::LostConfig);
            advice
        }
        Fate::Split => {
            let pending = orphan.ruling.pending(orphan.stored.legible_state());
            let units = some_of(pending.map(|transfer| &transfer.to), 3);
            let reason = format!("Blocks with `only` move these resources to {units}.");
            Advice::new(Action::Move, reason)
        }
    }
}

/// The block settles whose state it is, so history's other candidates no longer count.
fn for_move(orphan: &Evidence, declaration: &Declaration, to: &str, plain: Advice) -> Advice {
    let fact = format!(
        "The block at {} moves it to {}.",
        declaration.origin(),
        printable(to)
    );
    let is_free = match (&orphan.successor_state, orphan.stored.state()) {
        // An exact copy is what a move leaves if it stops halfway.
        (Some(Stored::Read(theirs)), Some(own)) if theirs.state.digest == own.digest => true,
        (Some(theirs), _) => theirs.is_vacant(),
        // A state with no former unit has no successor, and the move looks for itself.
        (None, _) => orphan.status.former().is_none(),
    };
    if is_free {
        return Advice::new(Action::Move, fact);
    }
    let obstacle = match orphan.successor_state {
        Some(_) => " That unit has another state, which is never overwritten.",
        None => "",
    };
    let reason = format!("{fact}{obstacle} {}", plain.reason);
    Advice {
        doubts: plain.doubts,
        ..Advice::new(Action::Review, reason)
    }
}

fn for_destroy(orphan: &Evidence, declared: Advice, plain: Advice) -> Advice {
    let is_illegible = orphan.stored.legible_state().is_none();
    let has_resources = orphan.stored.content() == Some(Content::Resources);
    let is_tracked_elsewhere = has_resources && plain.action == Action::Forget;
    let declared = if is_illegible || is_tracked_elsewhere {
        Advice::new(
            Action::Review,
            format!("{} {}", declared.reason, plain.reason),
        )
    } else {
        declared
    };
    unless_it_lives_on(orphan, declared, plain)
}

/// Keeps the `renamed` guard against a `removed` block, wherever a successor or an heir may wait.
fn unless_it_lives_on(orphan: &Evidence, mut declared: Advice, plain: Advice) -> Advice {
    let is_left_over = matches!(plain.action, Action::Destroy | Action::Forget);
    let gets_its_share = |unit: &&str| orphan.ruling.transfers.iter().any(|it| it.to == *unit);
    let waiting_successor = orphan
        .status
        .successor()
        .filter(|unit| !is_left_over && !gets_its_share(unit));
    let remedy = "If it is the same unit, write a `moved` block instead. If not, add \
        `allow = [\"renamed\"]` to the `removed` block.";

    declared.candidates = plain.candidates;
    declared.doubts = plain.doubts;
    for doubt in &mut declared.doubts {
        if matches!(doubt.kind, DoubtKind::Renamed | DoubtKind::Superseded) {
            doubt.remedy = remedy.into();
        }
    }
    if let Some(successor) = waiting_successor {
        let reason = format!(
            "{} seems to have been renamed to {}, which may still need these resources.",
            orphan.name(),
            printable(successor)
        );
        let doubt = Doubt::new(DoubtKind::Renamed, reason, remedy);
        declared.doubts.push(doubt);
        if declared.candidates.is_empty() {
            declared.candidates.push(successor.into());
        }
    }
    declared
}

/// Blocks with `only` take a part of the orphan, and no block says what becomes of the rest.
fn with_undeclared_rest(orphan: &Evidence, plain: Advice) -> Advice {
    let Some(state) = orphan.stored.legible_state() else {
        return plain;
    };
    let pending: Vec<_> = orphan.ruling.pending(Some(state)).collect();
    let Some(first) = pending.first() else {
        return plain;
    };
    let mut rest = state.addresses();
    rest.retain(|address| !pending.iter().any(|it| it.block.selects(address)));
    let reason = format!(
        "The block at {} moves some of these, but no block speaks for {}: {}. Add a `moved` or a \
         `removed` block for the rest.",
        first.block.origin,
        count(rest.len(), "resource"),
        some_of(rest, 3)
    );
    Advice {
        action: Action::Review,
        undoubted_action: Action::Review,
        reason,
        ..plain
    }
}
