//! One finding, as the reports tell it.

use super::declaration::{AcknowledgementEntry, DeclarationEntry};
use super::resources::Resources;
use super::wording::{what_is_kept, when_removed};
use crate::base::paths::relative_name;
use crate::base::time::ago;
use crate::plan::Keeping;
use crate::scan::{Action, Contacts, Finding, StatusKind, Stored};
use crate::select::{Names, command_for};
use crate::store::Lock;
use crate::tfstate::Content;
use jiff::Timestamp;
use std::collections::BTreeSet;

/// A state or a lock that no live unit owns.
pub struct FindingEntry {
    pub address: String,
    pub workspace: String,
    /// What people call it: an orphan's former unit and workspace, or else its address.
    pub name: String,
    pub status: StatusKind,
    /// The unit that had it, or that might own it.
    pub unit: Option<String>,
    pub successor: Option<String>,
    /// The file that declares the successor, from the tree's root.
    pub successor_file: Option<String>,
    /// The live units that may be waiting for the state.
    pub candidates: Vec<String>,
    /// What happened to it, as in "renamed to app in 1c4fcfe, 12 days ago".
    pub what_happened: String,
    /// The same without the commit, as in "renamed to app".
    pub event: String,
    /// The commit that removed its unit.
    pub removal: Option<CommitEntry>,
    /// Who owns its unit's folder, according to CODEOWNERS.
    pub owners: Vec<String>,
    /// When its state was last written, if that is known.
    pub written: Option<Moment>,
    /// Whether its successor has other inputs, and so may be another unit.
    pub may_be_replaced: bool,
    /// The guards whose doubts have turned its action to `review`.
    pub doubts: Vec<&'static str>,
    /// The name of what it holds, or `None` if it was not read.
    pub content: Option<&'static str>,
    /// `None` if what it tracks is not known.
    pub resources: Option<Resources>,
    /// The instances that the `keep` settings would spare in a destroy.
    pub kept: Vec<String>,
    pub lock: Option<LockEntry>,
    pub action: Action,
    pub reason: String,
    pub command: Option<String>,
    pub declaration: Option<DeclarationEntry>,
    pub acknowledgement: Option<AcknowledgementEntry>,
    /// Whether it was an orphan already at the merge base that a check was given.
    pub is_older: bool,
    /// Whether it fails the check. It is `None` in a report that is no check.
    pub counts: Option<bool>,
}

/// A commit.
pub struct CommitEntry {
    pub id: String,
    pub subject: String,
    pub author: String,
    pub time: Moment,
}

/// A time, in the spellings that the reports use.
pub struct Moment {
    /// As in `2026-01-02T03:04:05Z`.
    pub exact: String,
    /// As in `2026-01-02`.
    pub date: String,
    /// As in "12 days ago".
    pub ago: String,
}

impl Moment {
    pub(super) fn of(time: Timestamp, now: Timestamp) -> Self {
        Self {
            exact: format!("{time:.0}"),
            date: time.strftime("%Y-%m-%d").to_string(),
            ago: ago(time, now),
        }
    }
}

/// A lock that somebody holds. Any field of its label may be empty.
pub struct LockEntry {
    pub id: String,
    pub who: String,
    pub operation: String,
    pub created: String,
    /// Who holds it, what for and since when, as one phrase.
    pub holder: String,
}

impl LockEntry {
    pub(super) fn of(lock: &Lock) -> Self {
        Self {
            id: lock.id.0.clone(),
            who: lock.label.who.clone(),
            operation: lock.label.operation.clone(),
            created: lock.label.created.clone(),
            holder: lock.describe(),
        }
    }
}

impl FindingEntry {
    /// Describes a finding as a report that is no check would.
    pub(super) fn of(
        names: &Names<'_>,
        finding: &Finding,
        keeping: &Keeping,
        contacts: &mut Contacts<'_>,
        now: Timestamp,
    ) -> Self {
        let tree = &names.scan.tree;
        let state = finding.state();
        let status = finding.status();
        let former = names.scan.former_of(finding);
        let event = match status.successor() {
            None => status.kind().name().into(),
            successor if successor == status.unit() => "changed its address".into(),
            Some(successor) => format!("renamed to {successor}"),
        };
        let successor = status.successor().and_then(|path| tree.unit(path));
        let removal = former.and_then(|former| former.removal.as_ref());
        let stored = &finding.evidence.stored;
        let written = stored.object().and_then(|object| object.written);
        let is_held_back = finding.action() != finding.advice.undoubted_action;
        let doubts = finding.advice.doubts.iter().filter(|_| is_held_back);
        let doubts: BTreeSet<&str> = doubts.map(|doubt| doubt.kind.guard().name()).collect();
        Self {
            address: state.address.url(),
            workspace: state.workspace.clone(),
            name: status.name_of(state),
            status: status.kind(),
            unit: status.unit().map(String::from),
            successor: status.successor().map(String::from),
            successor_file: successor.map(|unit| relative_name(&tree.root, &unit.declared_in)),
            candidates: finding.advice.candidates.clone(),
            what_happened: event.clone() + &when_removed(former, now),
            event,
            removal: removal.map(|commit| CommitEntry {
                id: commit.id.clone(),
                subject: commit.subject.clone(),
                author: commit.author.clone(),
                time: Moment::of(commit.time, now),
            }),
            owners: contacts.owners_of(finding),
            written: written.map(|time| Moment::of(time, now)),
            may_be_replaced: finding.may_be_replaced(),
            doubts: doubts.into_iter().collect(),
            content: stored.content().map(Content::name),
            resources: match stored {
                Stored::Unread(_) => None,
                Stored::Absent | Stored::Read(_) => Resources::of(stored.state()),
            },
            kept: keeping.of(&state.address).to_vec(),
            lock: finding.evidence.lock.as_ref().map(LockEntry::of),
            action: finding.action(),
            reason: finding.advice.reason.clone(),
            command: command_for(names, finding),
            declaration: finding.declaration().map(DeclarationEntry::of),
            acknowledgement: finding.acknowledgement().map(AcknowledgementEntry::of),
            is_older: false,
            counts: None,
        }
    }

    /// Whether it is an orphan, but one that does not fail this check.
    pub fn is_tolerated(&self) -> bool {
        self.status.is_orphan() && self.counts == Some(false)
    }

    /// Says where it is declared or acknowledged, if it is.
    pub fn what_blocks_say(&self) -> Option<String> {
        let Some(declaration) = &self.declaration else {
            return Some(self.acknowledgement.as_ref()?.sentence());
        };
        Some(
            [vec![declaration.whereabouts()], declaration.caveats()]
                .concat()
                .join(" "),
        )
    }

    /// Returns its reason, with whatever that leaves out of what the blocks say.
    pub fn explanation(&self) -> String {
        let mut sentences = vec![self.reason.clone()];
        match &self.declaration {
            Some(declaration) if self.reason.contains(&declaration.blocks[0].label()) => {
                sentences.extend(declaration.caveats());
            }
            _ => sentences.extend(self.what_blocks_say()),
        }
        sentences.join(" ")
    }

    /// Says what the `keep` settings would spare, if anything, and names at most `most` instances.
    pub fn what_is_kept(&self, most: usize) -> Option<String> {
        what_is_kept(&self.kept, most)
    }

    /// Returns how many instances it is known to track.
    pub fn resource_count(&self) -> usize {
        self.resources.as_ref().map_or(0, Resources::count)
    }

    /// Returns the addresses of its instances that may bill while they are idle.
    pub fn billable(&self) -> Vec<&str> {
        self.resources
            .as_ref()
            .map(Resources::billable)
            .unwrap_or_default()
    }

    /// Whether any of its instances may bill while it is idle.
    pub fn may_bill(&self) -> bool {
        !self.billable().is_empty()
    }

    /// Says in a few words what it holds. They name every type that may bill.
    pub fn gist(&self) -> String {
        match (&self.resources, self.content) {
            (Some(resources), _) if resources.count() > 0 => resources.gist(),
            (_, Some("absent")) => "only a lock".into(),
            (_, Some("outputs")) => "only outputs".into(),
            (_, content) => content.unwrap_or("not read").into(),
        }
    }

    /// Says whom to ask and how old it is, in a phrase for each thing that is known.
    pub fn leads(&self) -> Vec<String> {
        let removal = self.removal.as_ref();
        let removal = removal.map(|commit| format!("By {}: {}", commit.author, commit.subject));
        let owners =
            (!self.owners.is_empty()).then(|| format!("Owners: {}", self.owners.join(", ")));
        let written = self
            .written
            .as_ref()
            .map(|time| format!("Last written {}", time.ago));
        [removal, owners, written].into_iter().flatten().collect()
    }

    /// Returns a word or two on each thing that sets it apart from others with the same action.
    pub fn tags(&self) -> Vec<String> {
        let mut tags = Vec::from_iter(self.doubts.iter().map(|guard| format!("doubt: {guard}")));
        let applying = [
            (self.may_be_replaced, "may be a replacement"),
            (
                self.lock.is_some() && self.action != Action::Unlock,
                "locked",
            ),
            (!self.kept.is_empty(), "partly kept"),
            (
                self.declaration.is_some() && self.status != StatusKind::Expired,
                "declared",
            ),
        ];
        tags.extend(
            applying
                .into_iter()
                .filter(|(applies, _)| *applies)
                .map(|(_, tag)| tag.into()),
        );
        tags.extend(
            self.acknowledgement
                .iter()
                .map(|it| format!("acknowledged until {}", it.until)),
        );
        tags
    }

    /// Describes what it tracks in about `most` lines, or in none if that is not known.
    pub fn resource_summary(&self, most: usize) -> Vec<String> {
        let resources = self.resources.as_ref();
        resources.map_or_else(Vec::new, |resources| resources.summary(most))
    }
}
