//! Gathers units, history and listings. Pure functions then turn them into findings.

mod advice;
mod claims;
mod finding;
mod gather;
mod judge;
mod listings;
mod namespace;
mod remarks;

pub use claims::Claimants;
pub use finding::{Action, Finding, Status, Succession};
pub use listings::Listings;

use crate::backend::{Address, Bucket};
use crate::base::Notice;
use crate::history::{Former, History};
use crate::terragrunt::{Tree, Unit};
use std::collections::BTreeMap;

/// Which buckets are listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    /// Those of the units in the working directory.
    Focused,
    WholeTree,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub states: usize,
    pub owned: usize,
    pub ignored: usize,
    pub foreign: usize,
}

/// An error or a note about a bucket, a state or a unit.
pub struct Remark {
    pub subject: String,
    pub failure: Notice,
}

impl Remark {
    fn new(subject: impl Into<String>, message: impl std::fmt::Display) -> Self {
        Self {
            subject: subject.into(),
            failure: Notice::error(message),
        }
    }
}

pub struct Collision {
    pub address: Address,
    pub units: Vec<String>,
}

pub struct Scan {
    pub tree: Tree,
    pub history: History,
    pub listings: Listings,
    /// For the buckets that are shown.
    pub tallies: BTreeMap<Bucket, Tally>,
    /// Those that are shown, sorted by address.
    pub findings: Vec<Finding>,
    pub collisions: Vec<Collision>,
    pub errors: Vec<Remark>,
    pub notes: Vec<Remark>,
    /// Beyond its errors.
    pub incomplete_because: Vec<String>,
}

impl Scan {
    pub fn is_complete(&self) -> bool {
        self.errors.is_empty() && self.incomplete_because.is_empty()
    }

    pub fn orphans(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_orphan())
    }

    pub fn unresolved(&self) -> impl Iterator<Item = &Unit> {
        self.tree
            .shown_units()
            .filter(|unit| unit.problem().is_some())
    }

    pub fn former_of(&self, finding: &Finding) -> Option<&Former> {
        self.history.formers.get(finding.former?)
    }

    /// The successor, if its configuration is byte for byte the old one. Only then may `move` go without `--to`.
    pub fn unchanged_successor(&self, finding: &Finding) -> Option<&Unit> {
        let (former, live) = (
            self.former_of(finding)?,
            self.tree.unit(finding.successor.as_ref()?)?,
        );
        self.history
            .is_unchanged(&self.tree, former, live)
            .then_some(live)
    }

    /// What a command that takes all orphans has missed in GCS.
    pub fn missed(&self) -> impl Iterator<Item = Notice> {
        let unread = self.orphans().filter(|finding| finding.state.is_none());
        let unread = unread.map(|finding| {
            Notice::error(format!(
                "{} could not be read, so it was left alone",
                finding.address
            ))
        });
        self.listings.gcs_failures().chain(unread)
    }
}
