//! The result of one scan.

use super::declared::declaration::{Declaration, Fate, Transfer};
use super::declared::mistake::Mistake;
use super::declared::routes::{End, Routes};
use super::evidence::Stored;
use super::finding::Finding;
use super::listing::Listing;
use super::notes::Collision;
use super::status::{FormerId, StatusKind};
use crate::backend::{Bucket, StateRef};
use crate::base::Notice;
use crate::history::{Former, History};
use crate::store::BackupFolder;
use crate::terragrunt::{Tree, Unit};
use std::collections::{BTreeMap, BTreeSet};

/// How many states one bucket has. A lock with no state is not counted.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub states: usize,
    pub owned: usize,
    pub ignored: usize,
    pub foreign: usize,
}

impl Tally {
    /// Counts one state.
    pub(super) fn count(&mut self, status: StatusKind) {
        self.states += 1;
        match status {
            StatusKind::Owned => self.owned += 1,
            StatusKind::Ignored => self.ignored += 1,
            StatusKind::Foreign => self.foreign += 1,
            StatusKind::OtherEnvironment
            | StatusKind::Uncertain
            | StatusKind::Renamed
            | StatusKind::Deleted
            | StatusKind::Expired
            | StatusKind::OnBranch
            | StatusKind::Unclaimed => {}
        }
    }
}

/// A tree, its history and its buckets, with the verdicts on them.
pub struct Scan {
    pub tree: Tree,
    pub history: History,
    pub listing: Listing,
    /// One for each listed bucket that the working directory's units use.
    pub tallies: BTreeMap<Bucket, Tally>,
    /// Those that concern the working directory, sorted by address.
    pub findings: Vec<Finding>,
    /// The blocks with `only` that concern the working directory, and have a state to take from.
    pub transfers: Vec<Transfer>,
    /// What is wrong with the blocks. Only [`gather_despite_mistakes`](super::gather_despite_mistakes)
    /// leaves any.
    pub mistakes: Vec<Mistake>,
    /// Why some blocks may have orphans that this clone cannot tie to them.
    pub beyond_history: Option<Notice>,
    /// Those of `notes` that say why a block takes less than it seems to.
    pub notes_on_blocks: Vec<Notice>,
    pub collisions: Vec<Collision>,
    /// What could not be listed or read. Each makes the scan incomplete.
    pub errors: Vec<Notice>,
    pub notes: Vec<Notice>,
    /// Why the scan is incomplete, beyond its errors.
    pub incomplete_because: Vec<String>,
}

impl Scan {
    /// Whether every state of the working directory's units was seen and given a firm verdict.
    pub fn is_complete(&self) -> bool {
        self.errors.is_empty() && self.incomplete_because.is_empty()
    }

    /// Returns the findings that are orphans.
    pub fn orphans(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.is_orphan())
    }

    /// Returns the orphans that blocks speak for as a whole, with what those say.
    pub fn declared(&self) -> impl Iterator<Item = (&Finding, &Declaration)> {
        let findings = self.findings.iter();
        findings.filter_map(|finding| Some((finding, finding.declaration()?)))
    }

    /// Returns the finding on a state.
    pub fn finding(&self, state: &StateRef) -> Option<&Finding> {
        let position = self
            .findings
            .binary_search_by(|finding| finding.state().address.cmp(&state.address));
        Some(&self.findings[position.ok()?])
    }

    /// Returns the former unit that a status or a step names.
    pub fn former(&self, id: FormerId) -> &Former {
        &self.history.formers[id.0]
    }

    /// Returns the live unit to which `moved` blocks give a former unit's states, if they do.
    pub fn declared_successor(&self, former: &Former) -> Option<&Unit> {
        let tree = &self.tree;
        let routes = Routes::new(&tree.settings.blocks, &tree.units, &self.history.formers);
        let first = routes.naming(former.unit.state(), Some(former));
        let route = routes.follow(&first, Some(&former.unit.path), &|_| true);
        match route.ok()??.end {
            End::Unit(path) => tree.unit(&path),
            End::Destroyed | End::Forgotten => None,
        }
    }

    /// Returns every folder that may hold backups. Those from before `backups` was set are still in
    /// their states' own buckets.
    pub fn backup_folders(&self) -> BTreeSet<BackupFolder> {
        let configured = self
            .tree
            .settings
            .all_backups()
            .map(BackupFolder::configured);
        let usual = self.listing.buckets.iter().map(BackupFolder::default_in);
        configured.chain(usual).collect()
    }

    /// Returns the former unit that had a finding's state.
    pub fn former_of(&self, finding: &Finding) -> Option<&Former> {
        Some(self.former(finding.status().former()?))
    }

    /// Returns the live unit whose preview a finding is, if it has expired.
    pub fn unit_of_expired(&self, finding: &Finding) -> Option<&Unit> {
        finding.status().expiry()?;
        self.tree.unit(finding.status().unit()?)
    }

    /// Returns a finding's successor, if its configuration is byte for byte the old one, or if a
    /// block names it. Only then may `move` go without `--to`.
    pub fn unchanged_successor(&self, finding: &Finding) -> Option<&Unit> {
        if let Some(Fate::Move { to, .. }) = finding.evidence.ruling.fate() {
            return self.tree.unit(to);
        }
        let former = self.former_of(finding)?;
        let successor = self.tree.unit(finding.status().successor()?)?;
        let is_unchanged = self.history.is_unchanged(&self.tree, former, successor);
        is_unchanged.then_some(successor)
    }

    /// Says what a command that takes all orphans cannot take, because the scan could not read it.
    pub fn missed(&self) -> Vec<Notice> {
        let mut missed: Vec<Notice> = self.listing.failures.values().cloned().collect();
        for orphan in self.orphans() {
            if let Stored::Unread(object) = &orphan.evidence.stored {
                let message = format!("{} could not be read, so it was left alone", object.address);
                missed.push(Notice::error(message).about(object.address.url()));
            }
        }
        missed
    }
}
