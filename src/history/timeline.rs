//! When units came, moved and ended, in the order in which that reached the branch.

use super::revisions::resolve_units;
use crate::base::paths::relative_name;
use crate::files::Files;
use crate::git::Commit;
use crate::terragrunt::{Site, Tree, Unit};
use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashMap;

/// How many commits may lie between an addition and a removal that are one change.
pub const ADJACENT_COMMITS: usize = 2;
/// How long a move that takes several commits is expected to take at most.
pub const LONGEST_MOVE: SignedDuration = SignedDuration::from_hours(30 * 24);

/// A version of the branch, counted backwards: 0 is the disk, 1 is HEAD, 2 is its first parent. A
/// change has the age of the first version that shows it.
pub type Age = usize;

/// Says how to find a unit in some commit.
#[derive(Clone)]
pub struct Whereabouts {
    pub site: Site,
    pub path: String,
}

impl Whereabouts {
    /// Returns where a unit is declared.
    pub fn of(tree: &Tree, unit: &Unit) -> Self {
        let file = relative_name(&tree.root, &unit.declared_in);
        let site = Site::at(&tree.root, &file, &tree.environments);
        Self {
            site: site.unwrap_or_else(|| Site::of_unit(unit.source_folder.clone())),
            path: unit.path.clone(),
        }
    }

    /// Evaluates the unit in one version of the files, if it is there.
    pub fn resolve(&self, tree: &Tree, files: &dyn Files) -> Option<Unit> {
        let units = resolve_units(tree, files, std::slice::from_ref(&self.site));
        units.into_iter().find(|unit| unit.path == self.path)
    }
}

/// The removal with which a chain of renames ends, if it does not end at a live unit.
pub struct Ending {
    /// The unit, as evaluated at `last_commit`.
    pub unit: Unit,
    pub last_commit: String,
    pub age: Age,
    /// The paths of the live units that it may equally have become.
    pub tied: Vec<String>,
}

/// When and where a live unit was first added.
pub struct Birth {
    pub age: Age,
    pub whereabouts: Whereabouts,
}

/// The history of the branch itself. A merged commit has the age of its merge.
#[derive(Default)]
pub struct Timeline {
    /// The branch's commits by ID and time, from HEAD backwards.
    commits: Vec<(String, Timestamp)>,
    pub endings: Vec<Ending>,
    /// The births of the live units by their paths. One that the first commit has is not here.
    pub births: FxHashMap<String, Birth>,
    /// For each live unit, where it was before each of its renames, the latest first.
    renames: FxHashMap<String, Vec<(Age, Whereabouts)>>,
    /// For each path, when a unit came to it, the latest first.
    arrivals: FxHashMap<String, Vec<Age>>,
}

impl Timeline {
    /// Goes back to the next commit of the branch.
    pub fn reach(&mut self, commit: &Commit) {
        self.commits.push((commit.id.clone(), commit.time));
    }

    /// Returns the age of the changes that the walk is looking at.
    pub fn age(&self) -> Age {
        self.commits.len()
    }

    /// Notes that some unit came to a path.
    pub fn note_arrival(&mut self, path: &str) {
        let age = self.age();
        self.arrivals.entry(path.into()).or_default().push(age);
    }

    /// Notes that the unit which lives on at `live_path` was added.
    pub fn note_birth(&mut self, live_path: &str, whereabouts: Whereabouts) {
        let age = self.age();
        self.births
            .insert(live_path.into(), Birth { age, whereabouts });
    }

    /// Notes that the unit which lives on at `live_path` left an earlier path.
    pub fn note_rename(&mut self, live_path: &str, from: Whereabouts) {
        let age = self.age();
        self.renames
            .entry(live_path.into())
            .or_default()
            .push((age, from));
    }

    /// Returns the ID of the commit with some age, or `None` for the disk.
    pub fn commit_at(&self, age: Age) -> Option<&str> {
        let (id, _) = self.commits.get(age.checked_sub(1)?)?;
        Some(id)
    }

    /// Returns the age of the last version before a move that ended a unit could have begun.
    ///
    /// The unit itself is in that version. So is any unit that has stood beside it for long, or for
    /// all of its life.
    pub fn baseline(&self, ending: &Ending) -> Age {
        let removed = self.time_at(ending.age);
        let older = self.commits.get(ending.age..).unwrap_or_default();
        let recent =
            older.partition_point(|(_, time)| removed.duration_since(*time) < LONGEST_MOVE);
        let before_move = ending.age + recent + 1;

        let mut arrivals = self.arrivals.get(&ending.unit.path).into_iter().flatten();
        let arrival = arrivals.find(|&&age| age > ending.age);
        before_move.min(arrival.copied().unwrap_or(self.commits.len()))
    }

    /// Whether two changes are close enough in time to be parts of one move.
    pub fn are_close(&self, one: Age, other: Age) -> bool {
        self.time_at(one).duration_since(self.time_at(other)).abs() < LONGEST_MOVE
    }

    /// Returns the birth of a live unit, if the version with some age does not have it yet.
    pub fn birth_since(&self, live_path: &str, age: Age) -> Option<&Birth> {
        self.births.get(live_path).filter(|birth| birth.age < age)
    }

    /// Whether a unit came to a path, by birth or by a rename, after the version with some age.
    pub fn has_arrival_since(&self, path: &str, age: Age) -> bool {
        let latest = self.arrivals.get(path).and_then(|ages| ages.first());
        latest.is_some_and(|&arrival| arrival < age)
    }

    /// Returns where a live unit was in the version with some age, if it was there at all.
    pub fn whereabouts_at(&self, tree: &Tree, live_path: &str, age: Age) -> Option<Whereabouts> {
        if self.birth_since(live_path, age).is_some() {
            return None;
        }
        let renames = self.renames.get(live_path).into_iter().flatten();
        match renames.take_while(|(renamed, _)| *renamed < age).last() {
            Some((_, from)) => Some(from.clone()),
            None => Some(Whereabouts::of(tree, tree.unit(live_path)?)),
        }
    }

    fn time_at(&self, age: Age) -> Timestamp {
        let commit = age.checked_sub(1).and_then(|index| self.commits.get(index));
        commit.map_or_else(Timestamp::now, |(_, time)| *time)
    }
}
