//! A unit that has no state, with the scan of its tree.

use crate::backend::StateRef;
use crate::base::text::{command, printable, shell_flag};
use crate::plan::objection::{Guard, Objection};
use crate::scan::Scan;
use crate::store::Stores;
use crate::terragrunt::Unit;

/// The unit that is about to be applied, and that has no state or an empty one.
pub struct Newcomer<'a> {
    pub unit: &'a Unit,
    /// The state that its apply would write.
    pub state: &'a StateRef,
    /// It covers the whole tree, since a former unit may have lain anywhere.
    pub scan: &'a Scan,
    pub stores: &'a Stores,
}

impl Newcomer<'_> {
    /// Returns where the unit would keep a state that another unit has or had, if that can be told.
    pub fn place_for(&self, theirs: &StateRef, other: Option<&Unit>) -> Option<StateRef> {
        match other {
            Some(other) => other.counterpart(theirs, self.unit),
            None => Some(self.state.in_workspace(&theirs.workspace)),
        }
    }

    /// Returns the workspace of another version of the unit that stands for the one being applied.
    pub fn state_of(&self, other: &Unit) -> Option<StateRef> {
        self.unit.counterpart(self.state, other)
    }

    /// Returns the command that gives a state to the unit. It works from the tree's root.
    pub fn move_command(&self, from: &StateRef) -> String {
        let to = shell_flag("--to", &self.unit.path);
        format!("{} {to}", command("move", &from.address.url()))
    }

    /// Makes an objection. `whereabouts` are the sentences that say where the state is.
    pub fn objection(&self, whereabouts: &str, remedy: &str) -> Objection {
        let name = self.state.name_under(Some(&self.unit.path));
        let reason = format!(
            "{} has no state, so applying it would start from nothing. {whereabouts}",
            printable(&name)
        );
        Guard::Unmoved.objects(reason, remedy)
    }
}
