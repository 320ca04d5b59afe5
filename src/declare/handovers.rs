//! Explains how to carry out a swap or a shift of folders.
//!
//! There, a state that has to move lies at the address of a live unit, which neither a block nor
//! `move` will touch. Setting that unit's folder aside for a moment makes the state an orphan.

use super::compose::key_of;
use crate::backend::{Address, StateRef};
use crate::base::Notice;
use crate::base::text::{command, printable, shell_flag, shell_word, some_of};
use crate::scan::Handover;
use crate::terragrunt::{Tree, Unit, is_within};

/// What is added to the name of a folder while it is set aside.
const ASIDE: &str = ".aside";

/// One state that is still to be moved.
struct Pending<'a> {
    place: Place<'a>,
    to: &'a Unit,
}

enum Place<'a> {
    /// Where the unit had it before the change.
    Original(&'a StateRef),
    /// At this address, which no unit has ever had in a commit.
    Aside(Address),
}

/// Warns that some renames cannot be declared, and gives the commands that carry them out.
pub fn on_handovers(tree: &Tree, handovers: &[Handover<'_>]) -> Notice {
    let describe = |it: &Handover<'_>| format!("{} to {}", it.former.unit.path, it.successor.path);
    let message = format!(
        "no block can describe these renames, because a unit takes over another's state address: {}",
        some_of(handovers.iter().map(describe), 6)
    );
    let risk = "Applied as they are, these units would work on each other's resources.";
    let in_two_changes = "make two changes of it: free the addresses in the first, and once that is \
        applied, run `tgorphan declare --tidy` and give the folders their final names.";
    let hint = match commands(tree, handovers) {
        Some(commands) => format!(
            "{risk} Commit the change, and before any of them is applied, run this once in {}:\n\n{}\n\n\
             Or {in_two_changes}",
            printable(&tree.root.to_string_lossy()),
            commands.join("\n")
        ),
        None => format!("{risk} So {in_two_changes}"),
    };
    Notice::warning(message).with_hint(hint)
}

/// Returns the commands in an order in which each state finds its destination free. It is `None`
/// where setting folders aside would not do, or where a deleted unit's state is in the way.
fn commands<'a>(tree: &'a Tree, handovers: &[Handover<'a>]) -> Option<Vec<String>> {
    let mut pending = Vec::new();
    for handover in handovers {
        let is_in_use =
            |other: &Handover<'_>| other.former.unit.state() == handover.successor.state();
        let finds_deleted_units_state = handover.takes_over && !handovers.iter().any(is_in_use);
        if finds_deleted_units_state || !handover.former.unit.variables.is_empty() {
            return None;
        }
        pending.push(Pending {
            place: Place::Original(handover.former.unit.state()?),
            to: handover.successor,
        });
    }

    let mut commands = Vec::new();
    while !pending.is_empty() {
        let is_in_the_way = |other: &Pending<'_>, unit: &Unit| matches!(other.place, Place::Original(state) if Some(state) == unit.state());
        let is_free = |each: &Pending<'_>| !pending.iter().any(|it| is_in_the_way(it, each.to));
        match pending.iter().position(is_free) {
            Some(position) => {
                let next = pending.remove(position);
                commands.extend(finish(tree, &next)?);
            }
            None => commands.extend(break_circle(tree, &mut pending)?),
        }
    }
    Some(commands)
}

fn finish(tree: &Tree, pending: &Pending<'_>) -> Option<Vec<String>> {
    let to = &pending.to.path;
    let state = match &pending.place {
        Place::Original(state) => state,
        Place::Aside(address) => return Some(vec![move_command(address, to, "no-history")]),
    };
    let move_it = move_command(&key_of(state), to, "renamed");
    match owner_of(tree, state) {
        None => Some(vec![move_it]),
        Some(owner) if is_within(to, &owner.path) => None,
        Some(owner) => with_folder_aside(owner, move_it),
    }
}

/// Frees one address of a swap, by letting its state follow the folder that is set aside.
fn break_circle(tree: &Tree, pending: &mut [Pending<'_>]) -> Option<Vec<String>> {
    let (first, state) = pending.iter_mut().find_map(|each| match each.place {
        Place::Original(state) => Some((each, state)),
        Place::Aside(_) => None,
    })?;
    let owner = owner_of(tree, state)?;
    first.place = Place::Aside(key_when_aside(owner)?);
    let aside = format!("{}{ASIDE}", owner.path);
    with_folder_aside(owner, move_command(&key_of(state), &aside, "renamed"))
}

fn with_folder_aside(unit: &Unit, command: String) -> Option<Vec<String>> {
    key_when_aside(unit)?;
    let (folder, aside) = (&unit.path, format!("{}{ASIDE}", unit.path));
    let (folder, aside) = (shell_word(folder), shell_word(&aside));
    Some(vec![
        format!("git mv -- {folder} {aside}"),
        command,
        format!("git mv -- {aside} {folder}"),
    ])
}

/// Returns `None` unless the unit has a folder of its own, and its address follows that folder.
fn key_when_aside(unit: &Unit) -> Option<Address> {
    let ([path], None) = (&unit.relative_paths[..], &unit.stack_values) else {
        return None;
    };
    let mut key = key_of(unit.state()?);
    let end_of_path = key.object.rfind(path.as_str())? + path.len();
    key.object.insert_str(end_of_path, ASIDE);
    Some(key)
}

fn owner_of<'a>(tree: &'a Tree, state: &StateRef) -> Option<&'a Unit> {
    tree.owners().find(|unit| unit.state() == Some(state))
}

/// History cannot follow these steps, so each lifts the guard that it would raise.
fn move_command(from: &Address, to: &str, guard: &str) -> String {
    let to = shell_flag("--to", to);
    format!("{} {to} --allow {guard}", command("move", &from.url()))
}
