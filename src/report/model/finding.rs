//! One finding, as the reports tell it.

use super::declaration::{AcknowledgementEntry, DeclarationEntry};
use super::resources::Resources;
use super::wording::{what_is_kept, when_removed};
use crate::base::paths::relative_name;
use crate::plan::Keeping;
use crate::scan::{Action, Finding, StatusKind, Stored};
use crate::select::{Names, command_for};
use crate::store::Lock;
use crate::tfstate::Content;
use jiff::Timestamp;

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
    /// The ID of the commit that removed its unit.
    pub commit: Option<String>,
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
        Self {
            address: state.address.url(),
            workspace: state.workspace.clone(),
            name: state.name_under(status.unit().filter(|_| finding.is_orphan())),
            status: status.kind(),
            unit: status.unit().map(String::from),
            successor: status.successor().map(String::from),
            successor_file: successor.map(|unit| relative_name(&tree.root, &unit.declared_in)),
            candidates: finding.advice.candidates.clone(),
            what_happened: event + &when_removed(former, now),
            commit: removal.map(|commit| commit.id.clone()),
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

    /// Describes what it tracks in at most `most` lines, or in none if that is not known.
    pub fn resource_summary(&self, most: usize) -> Vec<String> {
        let resources = self.resources.as_ref();
        resources.map_or_else(Vec::new, |resources| resources.summary(most))
    }
}
