//! One state that a command is aimed at.

use crate::backend::StateRef;
use crate::base::text::printable;
use crate::scan::Finding;
use crate::terragrunt::Unit;

/// Whose state it is.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    Live(&'a Unit),
    /// No live unit owns it, and this is what the scan found.
    Nobody(&'a Finding),
}

/// How a state came to be selected. A command passes over what it cannot take in bulk, but fails
/// on what was named.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    ByItself,
    /// By a glob, or as one of all the orphans.
    InBulk,
}

/// A selected state, which may not exist.
#[derive(Clone)]
pub struct Selected<'a> {
    pub state: StateRef,
    pub owner: Owner<'a>,
    pub naming: Naming,
}

impl<'a> Selected<'a> {
    /// Selects the state of a finding.
    pub fn of_finding(finding: &'a Finding, naming: Naming) -> Self {
        Self {
            state: finding.state().clone(),
            owner: Owner::Nobody(finding),
            naming,
        }
    }

    /// Returns the live unit that owns it.
    pub fn live_unit(&self) -> Option<&'a Unit> {
        match self.owner {
            Owner::Live(unit) => Some(unit),
            Owner::Nobody(_) => None,
        }
    }

    /// Returns its finding, if no live unit owns it.
    pub fn finding(&self) -> Option<&'a Finding> {
        match self.owner {
            Owner::Live(_) => None,
            Owner::Nobody(finding) => Some(finding),
        }
    }

    /// Returns the path of the unit that owns it, might own it, or had it.
    pub fn unit_path(&self) -> Option<&'a str> {
        match self.owner {
            Owner::Live(unit) => Some(&unit.path),
            Owner::Nobody(finding) => finding.status().unit(),
        }
    }

    /// Returns what a message calls it, safe to print.
    pub fn name(&self) -> String {
        let name = match self.owner {
            Owner::Live(unit) => self.state.name_under(Some(&unit.path)),
            Owner::Nobody(finding) => finding.status().name_of(&self.state),
        };
        printable(&name).into()
    }
}
