//! Keeps track of what becomes of the unit at each path, as the walk goes back.
//!
//! The walk meets a merged change twice: in the merge, and in the commit that made it. Following a
//! swap twice would undo it, so each line of commits has fates of its own.

use crate::git::Commit;
use crate::terragrunt::Tree;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

/// What a unit goes on to become.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Fate {
    /// It is the live unit at this path.
    Lives(String),
    /// It is deleted. This is the position of its ending in the timeline.
    Ends(usize),
}

impl Fate {
    /// Returns the path of the live unit, if there is one.
    pub fn live_path(&self) -> Option<&str> {
        match self {
            Self::Lives(path) => Some(path),
            Self::Ends(_) => None,
        }
    }
}

#[derive(Clone)]
struct Recorded {
    fate: Fate,
    /// How many commits the walk had visited when it found this out.
    visit: usize,
    /// Whether it was found in a merge, which shows only the sum of the merged commits.
    is_from_merge: bool,
}

/// What the walk knows when it arrives at one commit.
#[derive(Clone, Default)]
pub struct Line {
    /// The fate of each unit that is renamed or deleted later. Most commits change none of them.
    fates: Rc<FxHashMap<String, Recorded>>,
    /// How often the way from HEAD has turned into a merged branch.
    detours: usize,
    visit: usize,
    is_at_merge: bool,
}

impl Line {
    /// Whether the commit is on the branch itself, which is the chain of first parents from HEAD.
    pub fn is_on_branch(&self) -> bool {
        self.detours == 0
    }

    /// Returns what becomes of the unit at a path, or `None` if this line has not seen that.
    pub fn fate_of(&self, tree: &Tree, path: &str) -> Option<Fate> {
        match self.fates.get(path) {
            Some(recorded) => Some(recorded.fate.clone()),
            None => tree.unit(path).map(|live| Fate::Lives(live.path.clone())),
        }
    }

    /// Records what becomes of the unit that is at a path before the current commit.
    pub fn set(&mut self, path: String, fate: Fate) {
        let recorded = Recorded {
            fate,
            visit: self.visit,
            is_from_merge: self.is_at_merge,
        };
        Rc::make_mut(&mut self.fates).insert(path, recorded);
    }

    /// Joins two lines at the commit where they forked.
    ///
    /// The more direct line has seen every change. The other may know better what a merge did.
    fn join(&mut self, mut other: Self) {
        if other.detours < self.detours {
            std::mem::swap(self, &mut other);
        }
        if Rc::ptr_eq(&self.fates, &other.fates) {
            return;
        }
        for (path, theirs) in other.fates.iter() {
            let ours = self.fates.get(path);
            let refines_merge =
                ours.is_some_and(|ours| ours.is_from_merge && theirs.visit > ours.visit);
            if refines_merge && theirs.fate.live_path().is_some() {
                Rc::make_mut(&mut self.fates).insert(path.clone(), theirs.clone());
            }
        }
    }
}

/// The lines that wait at commits which the walk has yet to visit.
#[derive(Default)]
pub struct Lines {
    waiting: FxHashMap<String, Line>,
    visits: usize,
}

impl Lines {
    /// Returns the line that leads to a commit, and hands it to the branches that the commit
    /// merges.
    ///
    /// Call it once for each commit, children before their parents.
    pub fn arrive_at(&mut self, commit: &Commit) -> Line {
        self.visits += 1;
        let line = Line {
            visit: self.visits,
            is_at_merge: commit.is_merge(),
            ..self.waiting.remove(&commit.id).unwrap_or_default()
        };
        for merged in commit.parents.iter().skip(1) {
            let detours = line.detours + 1;
            self.continue_at(
                merged,
                Line {
                    detours,
                    ..line.clone()
                },
            );
        }
        line
    }

    /// Leaves a line at the commit with the ID `parent`.
    pub fn continue_at(&mut self, parent: &str, line: Line) {
        match self.waiting.entry(parent.into()) {
            Entry::Occupied(mut other) => other.get_mut().join(line),
            Entry::Vacant(place) => {
                place.insert(line);
            }
        }
    }
}
