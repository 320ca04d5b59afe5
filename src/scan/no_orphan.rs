//! Says why a state is no orphan.

use super::inventory::Inventory;
use super::status::Status;
use crate::base::text::{printable, some_of};
use crate::history::Tie;

/// Returns the reason as whole sentences, or `None` for an orphan.
pub fn why_no_orphan(inventory: &Inventory<'_>, status: &Status) -> Option<String> {
    let reason = match status {
        Status::Renamed { .. }
        | Status::Deleted { .. }
        | Status::Expired { .. }
        | Status::Unclaimed => return None,
        Status::Owned { unit } => format!("{} owns it.", printable(unit)),
        Status::Ignored => "ignore_states names it.".into(),
        Status::Foreign => "It lies outside this tree.".into(),
        Status::OnBranch { unit, branch, tie } => {
            let verb = match tie {
                Tie::Deployed => "still deploys",
                Tie::BroughtBack => "brings back",
                Tie::Added => "adds",
            };
            let remedy = match tie {
                Tie::Deployed => " If it is not deployed, name those that are in `branches`.",
                Tie::BroughtBack => " If it is abandoned, delete it.",
                Tie::Added => "",
            };
            format!(
                "The branch {} {verb} {}.{remedy}",
                printable(branch),
                printable(unit)
            )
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
                None => match inventory.remnant_in(unit) {
                    Some(file) => format!(
                        "{name} is no longer a unit, but {} shows that it may still be deployed. \
                         If that file is left over, delete it. If the state is no longer this \
                         tree's, add it to ignore_states.",
                        printable(file)
                    ),
                    None => format!("Something in {name} might own it."),
                },
                Some(live) if live.is_unresolved() => {
                    format!("{name} is unresolved, and might own it.")
                }
                Some(_) => format!("{name} might own it, in a way that cannot be seen from here."),
            }
        }
    };
    Some(reason)
}
