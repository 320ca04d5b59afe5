//! All that the verdicts rest on, as plain data that a test can write by hand.

use super::listing::Listing;
use super::namespace::Namespaces;
use super::status::{FormerId, Status};
use crate::backend::{Bucket, StateRef};
use crate::config::Settings;
use crate::history::{Former, History};
use crate::terragrunt::{Role, Tree, Unit, Unseen, is_within};
use std::collections::BTreeSet;

/// The tree, its history and its buckets at the time of one scan.
pub struct Inventory<'a> {
    /// The tree's live units, sorted by path.
    pub units: &'a [Unit],
    /// The live units of this tree and of the other trees.
    pub owners: Vec<&'a Unit>,
    /// Folders that may hold units which we cannot see.
    pub unseen: &'a [Unseen],
    /// The most recently removed comes first.
    pub formers: &'a [Former],
    /// Sentences that say why history is not complete, if it is not.
    pub limits_of_history: &'a [String],
    pub settings: &'a Settings,
    pub namespaces: &'a Namespaces,
    pub listing: &'a Listing,
    /// The buckets whose states get a verdict. Others may be listed for the guards alone.
    pub judged_buckets: &'a BTreeSet<Bucket>,
}

impl<'a> Inventory<'a> {
    /// Takes stock of a tree and its history.
    pub fn new(
        tree: &'a Tree,
        history: &'a History,
        namespaces: &'a Namespaces,
        listing: &'a Listing,
        judged_buckets: &'a BTreeSet<Bucket>,
    ) -> Self {
        Self {
            units: &tree.units,
            owners: tree.owners().collect(),
            unseen: &tree.unseen,
            formers: &history.formers,
            limits_of_history: &history.notes,
            settings: &tree.settings,
            namespaces,
            listing,
            judged_buckets,
        }
    }

    /// Returns the live unit at a path.
    pub fn unit(&self, path: &str) -> Option<&'a Unit> {
        let position = self.units.partition_point(|unit| unit.path.as_str() < path);
        self.units.get(position).filter(|unit| unit.path == path)
    }

    /// Whether a folder holds every deployed unit of the tree.
    pub fn is_all_within(&self, folder: &str) -> bool {
        let mut deployed = self.units.iter().filter(|unit| unit.role == Role::Unit);
        deployed.all(|unit| is_within(&unit.path, folder))
    }

    /// Returns the former unit that a status names.
    pub fn former(&self, id: FormerId) -> &'a Former {
        &self.formers[id.0]
    }

    /// Returns the file that shows that the former unit at a path may still be deployed.
    pub fn remnant_in(&self, path: &str) -> Option<&'a str> {
        let mut at_path = self
            .formers
            .iter()
            .filter(|former| former.unit.path == path);
        at_path.find_map(|former| former.remnant.as_deref())
    }

    /// Returns where a renamed unit keeps this workspace today, in the same environment.
    pub fn state_of_successor(&self, state: &StateRef, status: &Status) -> Option<StateRef> {
        let former = self.former(status.former()?);
        let successor = self.unit(status.successor()?)?;
        former.unit.counterpart(state, successor)
    }
}
