//! Follows each unit through one step of the walk, and so links renames into chains.

use super::census::Rarity;
use super::fates::{Fate, Line};
use super::profile::Profiler;
use super::renames::Pairing;
use super::revisions::Revisions;
use super::similarity::Comparison;
use super::timeline::{Ending, Timeline, Whereabouts};
use crate::files::Files;
use crate::terragrunt::{Tree, Unit};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// How a unit came to a path.
enum Arrival {
    /// It had another path before.
    ByRename,
    /// It was added by the commit with this ID, or on the disk.
    Added {
        commit: Option<String>,
        whereabouts: Whereabouts,
    },
}

/// How one step changed which units are at which paths.
pub struct Moves<'a> {
    /// The ID of the commit before the step.
    pub parent: &'a str,
    /// The ID of the commit that made it, or `None` if it is not committed.
    pub commit: Option<&'a str>,
    /// The units before the step.
    pub old_units: &'a [Unit],
    /// What became of those that left their paths.
    pub pairings: &'a BTreeMap<String, Pairing>,
    /// The units that are at a path which had none, or whose unit left it.
    pub newcomers: Vec<Whereabouts>,
}

/// What is known of the units' comings and goings after the commit that the walk has reached.
pub struct Lineage<'a> {
    tree: &'a Tree,
    pub timeline: Timeline,
    /// The earliest arrival at each path that has been seen so far.
    next_arrivals: FxHashMap<String, Arrival>,
    /// The live units that were runners-up in the renames which lead to each fate.
    runners_up: FxHashMap<Fate, Vec<String>>,
}

impl<'a> Lineage<'a> {
    /// Starts at the disk.
    pub fn new(tree: &'a Tree) -> Self {
        Self {
            tree,
            timeline: Timeline::default(),
            next_arrivals: FxHashMap::default(),
            runners_up: FxHashMap::default(),
        }
    }

    /// Takes a line from after a step to before it.
    pub fn step_back(&mut self, revisions: &Revisions, line: &mut Line, moves: Moves<'_>) {
        // One unit's new path may be another's old one, so no fate is set until all are known.
        let mut fates = Vec::new();
        for unit in moves.old_units.iter().filter(|unit| !unit.is_whole_stack) {
            let fate = match moves.pairings.get(&unit.path) {
                Some(Pairing::Renamed { to, runners_up }) => {
                    self.follow_rename(line, unit, to, runners_up)
                }
                Some(Pairing::Deleted { tied }) => {
                    Some(self.follow_removal(revisions, line, &moves, unit, tied))
                }
                None => continue,
            };
            let fate = fate.unwrap_or_else(|| self.end(unit, moves.parent, Vec::new()));
            fates.push((unit.path.clone(), fate));
        }
        self.note_newcomers(line, moves);
        for (path, fate) in fates {
            line.set(path, fate);
        }
    }

    /// Records that a unit has no successor. `tied` are the live units that it may have become.
    pub fn end(&mut self, unit: &Unit, last_commit: &str, mut tied: Vec<String>) -> Fate {
        tied.sort();
        tied.dedup();
        let ending = Ending {
            unit: unit.clone(),
            last_commit: last_commit.into(),
            age: self.timeline.age(),
            tied,
        };
        self.timeline.endings.push(ending);
        Fate::Ends(self.timeline.endings.len() - 1)
    }

    /// Returns the live units that were runners-up in the renames on the way from here to a fate.
    pub fn runners_up(&self, fate: &Fate) -> Vec<String> {
        self.runners_up.get(fate).cloned().unwrap_or_default()
    }

    /// Whether a unit went from a deployed folder to one under `ignore_units`, such as an archive.
    ///
    /// A unit whose state we cannot find may be ignored for that reason, and still be deployed.
    fn is_retired(&self, unit: &Unit, fate: &Fate) -> bool {
        let is_ignored = |unit: &Unit| unit.is_ignored_by(&self.tree.settings, &self.tree.root);
        let live = fate.live_path().and_then(|path| self.tree.unit(path));
        live.is_some_and(|live| is_ignored(live) && live.state().is_some()) && !is_ignored(unit)
    }

    /// Returns `None` if the rename leads to no unit that is deployed.
    fn follow_rename(
        &mut self,
        line: &Line,
        unit: &Unit,
        to: &str,
        runners_up: &[String],
    ) -> Option<Fate> {
        let fate = line.fate_of(self.tree, to)?;
        if self.is_retired(unit, &fate) {
            return None;
        }
        for path in runners_up {
            let live_paths = self.live_ends(line, path);
            self.runners_up
                .entry(fate.clone())
                .or_default()
                .extend(live_paths);
        }
        if let Some(live_path) = fate.live_path()
            && line.is_on_branch()
        {
            self.timeline
                .note_rename(live_path, Whereabouts::of(self.tree, unit));
        }
        Some(fate)
    }

    fn follow_removal(
        &mut self,
        revisions: &Revisions,
        line: &Line,
        moves: &Moves<'_>,
        unit: &Unit,
        tied: &[String],
    ) -> Fate {
        let mut tied: Vec<String> = tied
            .iter()
            .flat_map(|it| self.live_ends(line, it))
            .collect();
        let is_replaced = moves
            .newcomers
            .binary_search_by(|it| it.path.cmp(&unit.path))
            .is_ok();
        if !is_replaced && let Some(later_fate) = line.fate_of(self.tree, &unit.path) {
            match self.next_arrivals.get(&unit.path) {
                // A merge did not take the removal, or has shown it already.
                None => return later_fate,
                Some(Arrival::ByRename) => {}
                Some(Arrival::Added {
                    commit,
                    whereabouts,
                }) => {
                    let before = revisions.files_at(moves.parent);
                    let later: &dyn Files = match commit {
                        Some(commit) => &revisions.files_at(commit),
                        None => &self.tree.disk,
                    };
                    if self.comes_back(&before, unit, later, whereabouts) {
                        return later_fate;
                    }
                    tied.extend(later_fate.live_path().map(String::from));
                }
            }
        }
        self.end(unit, moves.parent, tied)
    }

    /// Whether the unit that is later added at a deleted one's path is the same, as in a revert.
    fn comes_back(
        &self,
        before: &dyn Files,
        unit: &Unit,
        later: &dyn Files,
        added: &Whereabouts,
    ) -> bool {
        let Some(added) = added.resolve(self.tree, later) else {
            return false;
        };
        let old = Profiler::new(self.tree, before).profile(unit);
        let new = Profiler::new(self.tree, later).profile(&added);
        old.text == new.text || Comparison::of(&old, &new, later, &Rarity(&[])).may_be_an_edit()
    }

    /// Returns the live units that the unit at a path becomes, or may become.
    fn live_ends(&self, line: &Line, path: &str) -> Vec<String> {
        match line.fate_of(self.tree, path) {
            Some(Fate::Lives(live_path)) => vec![live_path],
            Some(Fate::Ends(ending)) => self.timeline.endings[ending].tied.clone(),
            None => Vec::new(),
        }
    }

    fn note_newcomers(&mut self, line: &Line, moves: Moves<'_>) {
        let renamed_to: FxHashSet<&String> = moves
            .pairings
            .values()
            .filter_map(Pairing::target)
            .collect();
        for whereabouts in moves.newcomers {
            let path = whereabouts.path.clone();
            if line.is_on_branch() {
                self.timeline.note_arrival(&path);
            }
            if renamed_to.contains(&path) {
                self.next_arrivals.insert(path, Arrival::ByRename);
                continue;
            }
            if line.is_on_branch()
                && let Some(Fate::Lives(live_path)) = line.fate_of(self.tree, &path)
            {
                self.timeline.note_birth(&live_path, whereabouts.clone());
            }
            let commit = moves.commit.map(String::from);
            self.next_arrivals.insert(
                path,
                Arrival::Added {
                    commit,
                    whereabouts,
                },
            );
        }
    }
}
