//! Compares an orphan with the live units that may have taken its place: its successor and its
//! possible heirs.

use super::doubt::{Doubt, DoubtKind};
use super::evidence::{Evidence, HeirState, Stored};
use crate::base::text::{command, printable, shell_flag, some_of};
use crate::history::{Declared, Former, Likeness, TrackedNames};
use crate::tfstate::{Comparison, State};

/// Returns the paths of the possible heirs that may still be waiting for an orphan's resources.
pub fn waiting_heirs<'a>(orphan: &State, heirs: &'a [HeirState]) -> Vec<&'a str> {
    let waiting = heirs.iter().filter(|heir| may_be_waiting(orphan, heir));
    waiting.map(|heir| heir.path.as_str()).collect()
}

fn may_be_waiting(orphan: &State, heir: &HeirState) -> bool {
    let theirs = heir.stored.as_ref().filter(|stored| !stored.is_vacant());
    let theirs = theirs.and_then(Stored::legible_state);
    if lacks_what_it_declares(heir, theirs) {
        return true;
    }
    if heir.why == Likeness::Namesake {
        return theirs.is_some_and(|theirs| orphan.shared_with(theirs) > 0);
    }
    let Some(theirs) = theirs else {
        return true;
    };
    if heir.why == Likeness::GainedNames && has_used_its_names(heir, theirs) {
        return orphan.shared_with(theirs) > 0;
    }
    match orphan.compare_with(&[theirs]) {
        // The state of such an heir may be older than its claim, and so says nothing against it.
        Comparison::Different => {
            matches!(
                heir.why,
                Likeness::GainedResources | Likeness::GainedNames | Likeness::Displacing
            )
        }
        // These two signs are weak. A unit that has a state of its own is just another unit.
        Comparison::CannotTell { shared: 0 } => {
            !matches!(heir.why, Likeness::Resembles | Likeness::HadAddress)
        }
        Comparison::CannotTell { .. } | Comparison::Same => true,
    }
}

/// Whether an heir declares a resource of the orphan, and has made none of that name for itself.
fn lacks_what_it_declares(heir: &HeirState, theirs: Option<&State>) -> bool {
    if heir.declared.is_empty() {
        return false;
    }
    let Some(theirs) = theirs else {
        return true;
    };
    let tracked = TrackedNames::of([theirs]);
    let is_lacking = |declared: &Declared| {
        let resource = &declared.resource;
        let of_its_type = tracked.of_type(&resource.kind);
        // A unit that makes other types, and has none of this one, only refers to the resource.
        let makes_its_type = declared.is_type_known || of_its_type.iter().next().is_some();
        makes_its_type && !of_its_type.bears(&resource.name)
    };
    heir.declared.iter().any(is_lacking)
}

/// Whether an heir's state has a resource, of any type, for each of the orphan's names that the
/// heir spells out. A topic may well be named like a bucket.
fn has_used_its_names(heir: &HeirState, theirs: &State) -> bool {
    let tracked = TrackedNames::of([theirs]);
    let mut names = heir.declared.iter().map(|declared| &declared.resource.name);
    !heir.declared.is_empty() && names.all(|name| tracked.bears(name))
}

/// Returns the units that were nearly as good a match as the successor, and have no state either.
pub fn waiting_runners_up(heirs: &[HeirState]) -> Vec<&str> {
    let is_waiting = |heir: &&HeirState| {
        heir.why == Likeness::Tied && heir.stored.as_ref().is_none_or(Stored::is_vacant)
    };
    let waiting = heirs.iter().filter(is_waiting);
    waiting.map(|heir| heir.path.as_str()).collect()
}

/// Whether the possible heirs' states track all of an orphan's resources between them.
pub fn is_shared_out(orphan: &State, heirs: &[HeirState]) -> bool {
    let stored = heirs.iter().filter_map(|heir| heir.stored.as_ref());
    let states: Vec<&State> = stored.filter_map(Stored::legible_state).collect();
    orphan.compare_with(&states) == Comparison::Same
}

/// Doubts a destroy while any of these units may be waiting for the state.
pub fn doubt_from_heirs(orphan: &Evidence, heirs: &[&str]) -> Option<Doubt> {
    let name = orphan.name();
    let reason = match heirs {
        [] => return None,
        [heir] => format!(
            "{name} may live on as {}, which does not track its resources yet.",
            printable(heir)
        ),
        several => format!(
            "{name} may live on in {}, which do not track all its resources yet.",
            some_of(several, 3)
        ),
    };
    let to = match heirs {
        [only] => shell_flag("--to", only),
        _ => "--to UNIT".into(),
    };
    let for_a_split = format!(
        "If it was split or merged, hand its resources over with `{} --only ADDR {to}`.",
        command("move", &orphan.state.address.url())
    );
    let remedy = match how_to_move(orphan, heirs) {
        Some(for_a_rename) => format!("{for_a_rename} {for_a_split}"),
        None => for_a_split,
    };
    Some(Doubt::new(DoubtKind::Renamed, reason, remedy))
}

/// Says how to give an orphan to one of its heirs, unless each has a state that is in the way.
fn how_to_move(orphan: &Evidence, heirs: &[&str]) -> Option<String> {
    let may_take_it = |heir: &&HeirState| {
        heirs.contains(&heir.path.as_str()) && heir.stored.as_ref().is_none_or(Stored::is_vacant)
    };
    let takers: Vec<&HeirState> = orphan.heirs.iter().filter(may_take_it).collect();
    let first = takers.first()?;
    let (subject, target) = match heirs {
        [_] if first.is_outsider => ("that", "--to UNIT".into()),
        [only] => ("that", shell_flag("--to", only)),
        _ => ("one of those", "--to UNIT".into()),
    };
    let place = if first.is_outsider {
        " in a checkout that has it"
    } else {
        ""
    };
    let condition = match &first.new_variables[..] {
        [] => String::new(),
        names => format!(
            " with {} set for this state's environment",
            some_of(names, 3)
        ),
    };
    let move_it = command("move", &orphan.state.address.url());
    Some(format!(
        "If {subject} is the same unit, run `{move_it} {target}`{place}{condition}."
    ))
}

/// Doubts that an orphan is left over, where the state at its successor's address is not one that
/// the successor has made or brought up to date.
pub fn doubt_from_successors_state(
    orphan: &Evidence,
    former: &Former,
    own: &State,
    theirs: &State,
) -> Option<Doubt> {
    let name = orphan.name();
    let successor = printable(orphan.status.successor()?);
    let reason = if theirs.is_older_copy_of(own) {
        format!("The state that {successor} has is an older copy of this one.")
    } else {
        // Whoever left that state, it is the successor's own once it tracks the same resources.
        let is_taken_over = own.compare_with(&[theirs]) == Comparison::Same;
        let displaced = former.displaced.as_ref().filter(|_| !is_taken_over)?;
        format!(
            "{name} was renamed to {successor}, but the state there may be one that the earlier \
             unit {} left behind. This one may then track the resources that are in use.",
            printable(displaced)
        )
    };
    let remedy = format!(
        "Compare what the two track, and find out which is current before {successor} is applied."
    );
    Some(Doubt::new(DoubtKind::Renamed, reason, remedy))
}

/// Doubts that a state belongs with the successor, where an earlier unit at its address wrote it.
pub fn doubt_from_other_writer(orphan: &Evidence, successor: &str) -> Option<Doubt> {
    let writer = printable(orphan.other_writer.as_ref()?);
    let successor = printable(successor);
    let reason = format!(
        "Another unit has had this address too, last seen as {writer}. The resources bear its \
         names, and none of those that {successor} gives."
    );
    let remedy =
        format!("If the state were moved, the next apply of {successor} would destroy them.");
    Some(Doubt::new(DoubtKind::Superseded, reason, remedy))
}

/// Doubts a rename to a unit that deploys elsewhere, and so may only have replaced the former one.
pub fn doubt_from_other_account(orphan: &Evidence, successor: &str) -> Doubt {
    let reason = format!(
        "{} looks like {}, but deploys to another project or account. With this state, its next \
         apply would replace these resources.",
        printable(successor),
        orphan.name()
    );
    let remedy = format!(
        "If it is the same unit, run `{} {}`. Otherwise apply it first.",
        command("move", &orphan.state.address.url()),
        shell_flag("--to", successor)
    );
    Doubt::new(DoubtKind::Renamed, reason, remedy)
}

/// Doubts an orphan whose unit has written a later state at another of its former addresses.
pub fn doubt_from_later_state(orphan: &Evidence, later: &Evidence) -> Doubt {
    let reason = format!(
        "{} and {} have the same successor, and the state of the second has the higher serial.",
        orphan.name(),
        later.name()
    );
    let remedy = "Move that one first, and then see what is advised for this one.";
    Doubt::new(DoubtKind::Superseded, reason, remedy)
}
