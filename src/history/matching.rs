//! Chooses pairs among the possible renames of one commit.
//!
//! Two units are a pair when each is the other's only best match.

use rustc_hash::{FxHashMap, FxHashSet};

/// Matches whose strengths are closer than this are equally good, and only their paths can tell.
const MARGIN: f64 = 0.1;

/// An older and a newer unit that could be one, as positions in the two sides' lists.
#[derive(Clone, Copy)]
pub struct Match {
    pub old: usize,
    pub new: usize,
    /// How alike they are, from 0 to 1.
    pub strength: f64,
    pub closeness: Closeness,
}

/// How alike two paths are. Greater is more alike, and each field only breaks ties in those above.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Closeness {
    /// Whether the older path went and the newer one came. Folders seldom take each other's places.
    pub is_plain_move: bool,
    /// How many folder names they share at the end: one for `dev/db` and `test/db`.
    common_end: usize,
    /// How many they share at the start: one for `dev/db` and `dev/sql`.
    common_start: usize,
}

impl Closeness {
    /// Compares the paths of a plain move.
    pub fn of(old: &str, new: &str) -> Self {
        Self {
            is_plain_move: true,
            common_end: common_length(old.rsplit('/'), new.rsplit('/')),
            common_start: common_length(old.split('/'), new.split('/')),
        }
    }
}

/// Returns the matches that are the only best one of both of their units.
pub fn mutual_best(matches: &[Match]) -> Vec<Match> {
    let best_for_new: FxHashSet<(usize, usize)> = only_best(matches, |it| it.new)
        .map(|it| (it.old, it.new))
        .collect();
    only_best(matches, |it| it.old)
        .filter(|it| best_for_new.contains(&(it.old, it.new)))
        .collect()
}

/// Returns the best match of each unit on one side, unless it has several that tie.
fn only_best(matches: &[Match], side: fn(&Match) -> usize) -> impl Iterator<Item = Match> {
    let mut by_unit = FxHashMap::<usize, Vec<Match>>::default();
    for each in matches {
        by_unit.entry(side(each)).or_default().push(*each);
    }
    by_unit.into_values().filter_map(|mut rivals| {
        let strongest = rivals.iter().map(|it| it.strength).fold(0.0, f64::max);
        rivals.retain(|it| it.strength > strongest - MARGIN);
        let closest = rivals.iter().map(|it| it.closeness).max()?;
        rivals.retain(|it| it.closeness == closest);
        (rivals.len() == 1).then(|| rivals[0])
    })
}

/// Counts the names that two sequences share before they first differ.
fn common_length<'a>(
    ours: impl Iterator<Item = &'a str>,
    theirs: impl Iterator<Item = &'a str>,
) -> usize {
    ours.zip(theirs).take_while(|(a, b)| a == b).count()
}

/// How the folders above the renamed units of one commit have moved.
#[derive(Default)]
pub struct FolderMoves {
    /// For each old folder, how many units went to each new one. Both end in a slash or are empty.
    targets: FxHashMap<String, FxHashMap<String, usize>>,
}

impl FolderMoves {
    /// Notes a rename. For `a/b/db` to `c/b/db`, that is a move of `a/b` and one of `a`.
    pub fn add(&mut self, old: &str, new: &str) {
        let kept = common_length(old.rsplit('/'), new.rsplit('/'));
        for (old_folder, new_folder) in folders_above(old).zip(folders_above(new)).take(kept) {
            let targets = self.targets.entry(old_folder.into()).or_default();
            *targets.entry(new_folder.into()).or_default() += 1;
        }
    }

    /// Returns where a path would be if it had moved like its nearest neighbours, and how many
    /// those are. It is `None` if none has moved, or if they went different ways.
    pub fn destination(&self, path: &str) -> Option<(String, usize)> {
        let (folder, targets) =
            folders_above(path).find_map(|it| self.targets.get_key_value(it))?;
        let (target, &neighbours) = targets.iter().next().filter(|_| targets.len() == 1)?;
        Some((format!("{target}{}", &path[folder.len()..]), neighbours))
    }
}

/// Returns `a/b/`, `a/` and the empty text for `a/b/c`.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    let folders = path.rmatch_indices('/').map(|(slash, _)| &path[..=slash]);
    folders.chain([""])
}
