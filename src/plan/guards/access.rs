//! The guards that ask whether a state is ours to change right now.

use crate::backend::{Address, StateRef};
use crate::base::text::{command, printable, some_of, unlock_command, unlock_run_command};
use crate::plan::objection::{Guard, Objection};
use crate::plan::request::AskedBy;
use crate::plan::steps::Step;
use crate::store::{Interference, Lock};

/// Why nobody has said yes.
#[derive(Clone, Copy)]
pub enum Unconfirmed {
    NoTerminal,
    Declined,
}

/// Objects to a change that nobody has said yes to.
pub fn unconfirmed(cause: Unconfirmed) -> Objection {
    match cause {
        Unconfirmed::NoTerminal => Guard::Unconfirmed.objects(
            "There is no terminal to ask on.",
            "See the change with --dry-run, then pass --auto-approve.",
        ),
        Unconfirmed::Declined => Guard::Unconfirmed.objects(
            "The answer was not yes.",
            "Run the command again, and type yes.",
        ),
    }
}

/// Objects to a state that someone else has locked. `lock` is `None` if they have let go since.
pub fn locked(state: &Address, lock: Option<&Lock>) -> Objection {
    let Some(lock) = lock else {
        let reason = format!("{state} was locked a moment ago.");
        return Guard::Locked.objects(reason, "Try again.").about(state);
    };
    // A run of ours may hold many more locks than this change needs.
    let unlock = match lock.label.run() {
        Some(run) => unlock_run_command(run),
        None => unlock_command(&state.url(), &lock.id.0),
    };
    let reason = format!("{state} is locked by {}.", printable(&lock.describe()));
    let remedy = format!("Wait for that run. If it is dead, run `{unlock}`.");
    Guard::Locked.objects(reason, remedy).about(state)
}

/// Objects to a state that someone has touched since it was judged.
pub fn changed(state: &Address, interference: Interference) -> Objection {
    let reason = match interference {
        Interference::Written => format!("{state} was written after it was judged."),
        Interference::Unlocked => format!("{state} was unlocked by someone else."),
    };
    let remedy = "Someone is using it. Look at `tgorphan plan`, then try again.";
    Guard::Changed.objects(reason, remedy).about(state)
}

/// Objects to each state that its bucket would not let a step replace or remove. An engine would
/// find that out only after it has destroyed the resources.
pub fn retained(steps: &[Step]) -> Vec<Objection> {
    let mut objections = Vec::new();
    for step in steps {
        for involved in step.involved() {
            let Some(hold) = involved.seen.and_then(|object| object.hold.as_ref()) else {
                continue;
            };
            let reason = format!("{} cannot be changed, because of {hold}.", involved.state);
            let remedy = "Ask the bucket's owner to lift that, or wait until it ends.";
            let objection = Guard::Retained.objects(reason, remedy);
            objections.push(objection.about(&step.state.address));
        }
    }
    objections
}

/// What is in the way at the destination of a move or a restore.
pub enum Occupant<'a> {
    /// Another state of the same command is to go there.
    AnotherMove,
    /// The unit that `moved` is to go to has a state that is not empty.
    StateOfUnit { unit: &'a str, moved: &'a StateRef },
    /// A state that is neither empty nor a copy of the backup at this address.
    StateOtherThanBackup(&'a Address),
    /// Another state of the same command is to give instances to it too.
    AnotherTransfer,
    /// The unit that is to get instances has other resources at these of their addresses.
    OtherResources {
        unit: &'a str,
        addresses: &'a [&'a str],
        asked_by: AskedBy,
    },
    /// A state that gave instances to the one at this address, and has been written since.
    SourceWrittenSince { to: &'a StateRef },
}

/// Objects to overwriting a state that is not empty, or an instance in one.
pub fn occupied(destination: &StateRef, occupant: Occupant<'_>) -> Objection {
    match occupant {
        Occupant::AnotherMove => Guard::Occupied.objects(
            format!("More than one of these states would go to {destination}."),
            "Name only the one that is current, by its address.",
        ),
        Occupant::StateOfUnit { unit, moved } => {
            let unit = printable(unit);
            let show = command("show", &moved.address.url());
            Guard::Occupied.objects(
                format!("{unit} already has a state at {destination}, and it is not empty."),
                format!(
                    "Compare the two with `{show}`, then forget or destroy the old one. To merge \
                     them, add --only '*'."
                ),
            )
        }
        Occupant::AnotherTransfer => Guard::Occupied.objects(
            format!("More than one of these states would give resources to {destination}."),
            "Move from one of them at a time.",
        ),
        Occupant::OtherResources {
            unit,
            addresses,
            asked_by,
        } => {
            let unit = printable(unit);
            let addresses = some_of(addresses, 5);
            let mut remedy = format!(
                "A resource keeps its address when it moves. If both are wanted, rename one of \
                 them in its own unit first. If {unit} made its own by mistake, destroy or forget \
                 that one with --only."
            );
            if asked_by == AskedBy::MergedBlock {
                remedy += " If the block was carried out long ago, remove it.";
            }
            let reason =
                format!("{unit} already has another resource at {addresses}, in {destination}.");
            Guard::Occupied.objects(reason, remedy)
        }
        Occupant::SourceWrittenSince { to } => {
            let move_back = command("move", &to.address.url());
            Guard::Occupied.objects(
                format!("{destination} has been written since it gave resources to {to}."),
                format!(
                    "If a later change of tgorphan wrote it, restore that one first. Otherwise \
                     move the resources back with `{move_back} --only ADDR --to UNIT`."
                ),
            )
        }
        Occupant::StateOtherThanBackup(backup) => {
            let forget = command("forget", &destination.address.url());
            Guard::Occupied.objects(
                format!("{destination} holds a state that is not empty."),
                format!(
                    "If it is an orphan, put it aside with `{forget}`. For a live unit, download \
                     {backup} and use `terragrunt state push -force`."
                ),
            )
        }
    }
}
