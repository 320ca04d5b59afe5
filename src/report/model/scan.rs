//! The report of `plan` and `check`.

use super::blocks::BlockEntry;
use super::finding::{FindingEntry, Moment};
use super::units::UnresolvedEntry;
use super::wording::when_removed;
use crate::base::Notice;
use crate::base::paths::relative_name;
use crate::base::text::{count, some_of};
use crate::history::Depth;
use crate::plan::Keeping;
use crate::plan::declared::Task;
use crate::scan::{Check, Contacts, Scan, Tally};
use crate::select::{Names, moved_subtrees};
use crate::terragrunt::{Role, Templates};
use jiff::Timestamp;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// What one scan found in the working directory.
pub struct ScanReport {
    /// When the scan was made.
    pub scanned: Moment,
    /// How much history there was: `full`, `shallow` or `none`.
    pub history: &'static str,
    /// How many deployed units there are.
    pub units: usize,
    pub buckets: Vec<BucketEntry>,
    /// Sorted by address.
    pub findings: Vec<FindingEntry>,
    pub moved_subtrees: Vec<MovedSubtree>,
    pub unresolved: Vec<UnresolvedEntry>,
    pub collisions: Vec<CollisionEntry>,
    pub errors: Vec<Message>,
    pub notes: Vec<Message>,
    /// What `apply` would do. Only a review and `plan --out` have planned that.
    pub planned_blocks: Option<Vec<BlockEntry>>,
    /// In a review, the states that the change hands to units which did not write them.
    pub misplaced: Vec<MisplacedEntry>,
    /// Whether the check has passed. It is `None` in a report that is no check.
    pub has_passed: Option<bool>,
    /// In a review, what the change is compared with.
    pub(super) base: Option<String>,
    /// Why the scan is incomplete, beyond its errors.
    pub(super) incomplete_because: Vec<String>,
}

/// A bucket that was scanned.
pub struct BucketEntry {
    pub url: String,
    pub tally: Tally,
}

/// Several units that went from one folder to another, and that one command repairs.
pub struct MovedSubtree {
    /// Both folders are empty where the units stayed and their addresses changed.
    pub from: String,
    pub to: String,
    /// When they moved, in words that go on from a verb.
    pub when: String,
    /// The addresses of their findings, sorted.
    pub addresses: Vec<String>,
    pub command: String,
}

/// Several units on one address.
pub struct CollisionEntry {
    pub address: String,
    pub units: Vec<String>,
    /// The file that declares the first of them, from the tree's root.
    pub first_file: Option<String>,
}

/// A state at an address that has passed to another unit.
pub struct MisplacedEntry {
    pub address: String,
    /// The path of the live unit that has the address now.
    pub unit: String,
    /// The path of the unit that left the state there.
    pub former_unit: String,
    /// What would happen and what to do, as whole sentences.
    pub reason: String,
}

/// An error or a note.
pub struct Message {
    /// The bucket, state or unit that it is about.
    pub subject: String,
    /// The message with its next step.
    pub text: String,
}

impl Message {
    fn of(notice: &Notice) -> Self {
        Self {
            subject: notice.subject.clone(),
            text: notice.sentence(),
        }
    }
}

impl BucketEntry {
    /// Says how many states the bucket has, and whose they are.
    pub fn description(&self) -> String {
        let tally = &self.tally;
        let states = count(tally.states, "state");
        let mut text = format!("{states}, {} owned by live units", tally.owned);
        if tally.ignored > 0 {
            text += &format!(", {} ignored", tally.ignored);
        }
        if tally.foreign > 0 {
            text += &format!(", {} outside this tree", tally.foreign);
        }
        text
    }
}

impl ScanReport {
    /// Describes a scan, and with a `check`, says which orphans it tolerates.
    pub fn of(scan: &Scan, check: Option<&Check>, keeping: &Keeping, now: Timestamp) -> Self {
        let tree = &scan.tree;
        let mut report = Self {
            scanned: Moment::of(now, now),
            history: match scan.history.depth {
                Depth::Full => "full",
                Depth::Shallow => "shallow",
                Depth::None => "none",
            },
            units: tree
                .shown_units()
                .filter(|unit| unit.role == Role::Unit)
                .count(),
            buckets: Vec::new(),
            findings: Vec::new(),
            moved_subtrees: Vec::new(),
            unresolved: unresolved_entries(scan),
            collisions: Vec::new(),
            errors: scan.errors.iter().map(Message::of).collect(),
            notes: scan.notes.iter().map(Message::of).collect(),
            planned_blocks: None,
            misplaced: Vec::new(),
            has_passed: None,
            base: None,
            incomplete_because: scan.incomplete_because.clone(),
        };
        for (bucket, tally) in &scan.tallies {
            report.buckets.push(BucketEntry {
                url: bucket.url(),
                tally: *tally,
            });
        }
        for collision in &scan.collisions {
            let first = tree.unit(&collision.units[0]);
            report.collisions.push(CollisionEntry {
                address: collision.address.url(),
                units: collision.units.clone(),
                first_file: first.map(|unit| relative_name(&tree.root, &unit.declared_in)),
            });
        }
        // A clean tree is spared indexing the names of all its units.
        if !scan.findings.is_empty() {
            report.add_findings(&Names::new(scan), check, keeping, now);
        }
        report
    }

    /// Adds what `apply` would do with these tasks.
    pub fn add_tasks(&mut self, scan: &Scan, tasks: &[Task]) {
        self.planned_blocks = Some(BlockEntry::previews(scan, tasks));
    }

    fn add_findings(
        &mut self,
        names: &Names<'_>,
        check: Option<&Check>,
        keeping: &Keeping,
        now: Timestamp,
    ) {
        let mut contacts = Contacts::new(names.scan);
        for finding in &names.scan.findings {
            self.findings.push(FindingEntry {
                counts: check.map(|check| check.counts(finding)),
                is_older: check.is_some_and(|check| check.is_older(finding)),
                ..FindingEntry::of(names, finding, keeping, &mut contacts, now)
            });
        }
        for subtree in moved_subtrees(names) {
            let states = subtree.findings.iter().map(|finding| finding.state());
            self.moved_subtrees.push(MovedSubtree {
                from: subtree.folders.from,
                to: subtree.folders.to,
                when: when_removed(names.scan.former_of(subtree.findings[0]), now),
                addresses: states.map(|state| state.address.url()).collect(),
                command: subtree.command,
            });
        }
    }

    /// Whether every state was seen and given a firm verdict.
    pub fn is_complete(&self) -> bool {
        self.errors.is_empty() && self.incomplete_because.is_empty()
    }

    /// Returns the orphans: first those that fail the check, then those that may bill, then by
    /// action, then the largest.
    pub fn orphans(&self) -> Vec<&FindingEntry> {
        let findings = self.findings.iter();
        let mut orphans: Vec<&FindingEntry> =
            findings.filter(|each| each.status.is_orphan()).collect();
        orphans.sort_by_cached_key(|orphan| {
            let size = orphan
                .content
                .map(|_| (orphan.billable().len(), orphan.resource_count()));
            (
                orphan.is_tolerated(),
                !orphan.may_bill(),
                orphan.action,
                Reverse(size),
            )
        });
        orphans
    }

    /// Returns the blocks that were planned, if any were.
    pub fn blocks(&self) -> &[BlockEntry] {
        self.planned_blocks.as_deref().unwrap_or_default()
    }

    /// Returns the orphans that no planned block speaks for.
    fn orphans_beside_blocks(&self) -> Vec<&FindingEntry> {
        let taken: BTreeSet<&String> = self.blocks().iter().flat_map(|it| &it.addresses).collect();
        let mut orphans = self.orphans();
        orphans.retain(|it| it.declaration.is_none() || !taken.contains(&it.address));
        orphans
    }

    /// Returns the orphans that a report for people shows one by one, in the order of `orphans`.
    pub fn listed_orphans(&self) -> Vec<&FindingEntry> {
        let mut orphans = self.orphans_beside_blocks();
        orphans.retain(|orphan| !orphan.is_older);
        orphans
    }

    /// Sums up the orphans that are older than the change under review, if there are any.
    pub fn older_orphans(&self) -> Option<String> {
        let orphans = self.orphans_beside_blocks().into_iter();
        let older: Vec<&String> = orphans
            .filter(|it| it.is_older)
            .map(|it| &it.name)
            .collect();
        if older.is_empty() {
            return None;
        }
        Some(format!(
            "Not from this change: {} ({}). `tgorphan plan` has the details.",
            count(older.len(), "older orphan"),
            some_of(older, 3)
        ))
    }

    pub(super) fn undeclared_orphans(&self) -> usize {
        let failing = self.findings.iter().filter(|it| it.counts == Some(true));
        failing.filter(|it| it.declaration.is_none()).count()
    }
}

fn unresolved_entries(scan: &Scan) -> Vec<UnresolvedEntry> {
    let templates = Templates::of(&scan.tree);
    let findings = scan.findings.iter();
    let claimants: BTreeSet<&str> = findings.filter_map(|each| each.status().unit()).collect();
    let mut entries = Vec::new();
    for unit in scan.tree.shown_units() {
        if let Some(mut entry) = UnresolvedEntry::of(&scan.tree, unit) {
            entry.is_idle_template =
                templates.contains(unit) && !claimants.contains(unit.path.as_str());
            entries.push(entry);
        }
    }
    entries
}
