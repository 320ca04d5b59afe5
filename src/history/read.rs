//! What a scan asks of history: the former units, and their possible heirs.

use super::census::{LazyLiveUnits, LiveUnits};
use super::definition::Definition;
use super::former::Former;
use super::remnants::find_remnants;
use super::revisions::Revisions;
use super::timeline::{Timeline, Whereabouts};
use super::walk::{self, Findings};
use crate::base::{ErrorExt, Result};
use crate::files::Files;
use crate::terragrunt::{Tree, Unit};
use rustc_hash::FxHashSet;
use std::path::PathBuf;

const WITHOUT_HISTORY: &str =
    "so a deleted unit cannot be told from a renamed one, or from someone else's";
const SHALLOW_CLONE_NOTE: &str =
    "The clone is shallow, so older removals are unexplained. Run `git fetch --unshallow`.";
const PARTIAL_CLONE_NOTE: &str = "The clone lacks some old files, so some removals are \
    unexplained. Run `git fetch --refetch --no-filter`, or clone without --filter.";

/// How much of the history could be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Every commit was read.
    Full,
    /// The clone is shallow or partial, so some former units may be missing.
    Shallow,
    /// There is no repository, it has no commits, or git failed.
    None,
}

/// What git knows about the units that a tree has had.
pub struct History {
    /// How far `formers` can be taken to be complete.
    pub depth: Depth,
    /// The former units, with the most recently removed first.
    pub formers: Vec<Former>,
    /// Sentences that say why the depth is not full, and what would give a better answer.
    pub notes: Vec<String>,
    /// This is `None` exactly when the depth is.
    revisions: Option<Revisions>,
    findings: Findings,
    live: LazyLiveUnits,
}

impl History {
    /// Finds a tree's former units. It never fails: `depth` and `notes` say what was not read.
    pub fn read(tree: &Tree) -> Self {
        let mut revisions = match open_revisions(tree) {
            Ok(revisions) => revisions,
            Err(note) => {
                return Self {
                    depth: Depth::None,
                    formers: Vec::new(),
                    notes: vec![note],
                    revisions: None,
                    findings: Findings::default(),
                    live: LazyLiveUnits::default(),
                };
            }
        };
        let live = LazyLiveUnits::default();
        let mut walked = walk::find_former_units(tree, &mut revisions, &live);
        find_remnants(tree, &revisions.repository, &live, &mut walked.formers);

        let mut notes = Vec::new();
        if revisions.repository.shallow {
            notes.push(SHALLOW_CLONE_NOTE.into());
        }
        if !walked.saw_every_commit || revisions.missed_any_file() {
            notes.push(PARTIAL_CLONE_NOTE.into());
        }
        let depth = if notes.is_empty() {
            Depth::Full
        } else {
            Depth::Shallow
        };
        Self {
            depth,
            formers: walked.formers,
            notes,
            revisions: Some(revisions),
            findings: walked.findings,
            live,
        }
    }

    /// Does ahead of time most of the work of looking for heirs.
    pub fn prepare_for_heirs(&self, tree: &Tree) {
        self.live_units(tree);
    }

    /// Returns the absolute paths of the files that units included or read at earlier commits.
    pub fn files_read_by_formers(&self) -> &FxHashSet<PathBuf> {
        &self.findings.files_read
    }

    /// Returns the files of the last commit that had a former unit, or `None` without history.
    pub fn files_before_removal(&self, former: &Former) -> Option<impl Files + use<>> {
        Some(self.revisions.as_ref()?.files_at(&former.last_commit))
    }

    /// Whether a commit has a unit at the path of this one, declared in the same file.
    pub fn has_unit(&self, tree: &Tree, commit: &str, unit: &Unit) -> bool {
        let files = self.revisions.as_ref().map(|it| it.files_at(commit));
        files.is_some_and(|files| Whereabouts::of(tree, unit).resolve(tree, &files).is_some())
    }

    /// Returns the commits to read from, unless there is no history.
    pub(super) fn revisions(&self) -> Option<&Revisions> {
        self.revisions.as_ref()
    }

    /// Returns when the units came, moved and ended.
    pub(super) fn timeline(&self) -> &Timeline {
        &self.findings.timeline
    }

    /// Returns the profiles of the live units of the tree that was read.
    pub(super) fn live_units(&self, tree: &Tree) -> &LiveUnits {
        self.live.of(tree)
    }

    /// Whether a live unit's own files are those of a former one, but for their line endings.
    pub fn is_unchanged(&self, tree: &Tree, former: &Former, live: &Unit) -> bool {
        let Some(revisions) = &self.revisions else {
            return false;
        };
        let old_files = revisions.files_at(&former.last_commit);
        let old = Definition::read(&old_files, &former.unit, &tree.environments);
        let current = Definition::read(&tree.disk, live, &tree.environments);
        old == current
    }
}

/// Prepares to read the tree's commits, or returns the note that says why there are none to read.
fn open_revisions(tree: &Tree) -> Result<Revisions, String> {
    let unreadable =
        |cause: String| format!("History could not be read, {WITHOUT_HISTORY}: {cause}");
    match &tree.repository {
        Err(error) => Err(unreadable(error.to_string())),
        Ok(None) => Err(format!(
            "The tree is not in a git repository, {WITHOUT_HISTORY}."
        )),
        Ok(Some(repository)) if repository.head.is_none() => {
            Err(format!("The repository has no commits, {WITHOUT_HISTORY}."))
        }
        Ok(Some(repository)) => {
            Revisions::open(tree, repository).map_err(|error| unreadable(error.message()))
        }
    }
}
