//! Gathers units, history and listings. Pure functions then turn them into findings.

mod advice;
mod claims;
mod finding;
mod gather;
mod listings;
mod namespace;
mod select;

pub use claims::is_claimed_by;
pub use finding::{Action, Finding, Status, Succession};

pub use select::{Choice, Names, Prefer, Subject};

use crate::base::Failure;
use crate::history::History;
use crate::state::{Address, Bucket, Home};
use crate::store::Object;
use crate::tree::{Tree, Unit};
use std::collections::{BTreeMap, BTreeSet};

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
    pub failure: Failure,
}

pub struct Collision {
    pub address: Address,
    pub units: Vec<String>,
}

pub struct Audit {
    pub tree: Tree,
    pub history: History,
    /// Every state and lock that was listed.
    pub objects: BTreeMap<Address, Object>,
    /// Zero-byte objects that stand for folders.
    pub markers: BTreeSet<Address>,
    pub listed: BTreeSet<Bucket>,
    /// The buckets that were listed and are shown.
    pub tallies: BTreeMap<Bucket, Tally>,
    /// Buckets that live units use, shown or not, of which some states may have gone unseen.
    pub unlisted: Vec<Bucket>,
    /// Those that are shown, sorted by address.
    pub findings: Vec<Finding>,
    pub collisions: Vec<Collision>,
    pub errors: Vec<Remark>,
    pub notes: Vec<Remark>,
    /// Why the scan is incomplete, beyond its errors.
    pub gaps: Vec<String>,
}

impl Audit {
    pub fn is_complete(&self) -> bool {
        self.errors.is_empty() && self.gaps.is_empty()
    }

    pub fn orphans(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_orphan())
    }

    pub fn unresolved(&self) -> impl Iterator<Item = &Unit> {
        self.tree.shown_units().filter(|unit| unit.problem().is_some())
    }

    /// The listed states and locks in one home, in either spelling.
    pub fn objects_in<'a>(&'a self, home: &'a Home) -> impl Iterator<Item = &'a Object> {
        objects_in(&self.objects, home)
    }
}

fn objects_in<'a>(objects: &'a BTreeMap<Address, Object>, home: &'a Home) -> impl Iterator<Item = &'a Object> {
    // Each slash may be a backslash in the bucket, so the search branches at each, as far as there are such names.
    let starting = |start: &str| {
        let start = home.bucket.object(start);
        objects
            .range(start.clone()..)
            .take_while(move |(at, _)| at.bucket == start.bucket && at.object.starts_with(&start.object))
    };
    let mut spellings = vec![String::new()];
    for segment in home.folder.split_terminator('/') {
        let longer = spellings.iter().flat_map(|start| ['/', '\\'].map(|slash| format!("{start}{segment}{slash}")));
        spellings = longer.filter(|start| starting(start).next().is_some()).collect();
    }
    spellings
        .into_iter()
        .flat_map(move |folder| starting(&folder).filter(move |(at, _)| at.folder() == folder))
        .map(|(_, object)| object)
}
