//! Says which units have each mark, and so how much it means that two units share one.

use super::module::Mark;
use super::profile::{Profile, Profiler};
use crate::terragrunt::{Tree, Unit};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// A mark that no more units than this have is rare. A unit may have been copied or split in two.
const RARE: usize = 2;
/// What a mark still weighs when every unit has it.
const LEAST_WEIGHT: f64 = 0.01;
/// How many of a mark's holders are looked at. This keeps a search from growing with the tree.
const MAX_HOLDERS: usize = 32;
/// How many units a search returns.
const MAX_FOUND: usize = 24;

/// The holders of each mark, as positions in some list.
#[derive(Default)]
pub struct Census {
    holders: FxHashMap<Mark, Vec<usize>>,
}

impl Census {
    /// Counts the marks of each item of a list.
    pub fn of<M: IntoIterator<Item = Mark>>(items: impl IntoIterator<Item = M>) -> Self {
        let mut census = Self::default();
        for (position, marks) in items.into_iter().enumerate() {
            for mark in marks {
                let holders = census.holders.entry(mark).or_default();
                if holders.last() != Some(&position) {
                    holders.push(position);
                }
            }
        }
        census
    }

    /// Returns the positions of the items that have a mark, in order.
    pub fn holders(&self, mark: Mark) -> &[usize] {
        self.holders.get(&mark).map_or(&[], Vec::as_slice)
    }

    /// Returns the few `wanted` items that share the most, and the rarest, of some marks.
    ///
    /// A common mark leads only to its first holders, since it does not tell them apart.
    pub fn search(
        &self,
        marks: impl IntoIterator<Item = Mark>,
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut scores = FxHashMap::<usize, f64>::default();
        for mark in marks {
            let holders = self.holders(mark);
            for &position in holders.iter().take(MAX_HOLDERS) {
                *scores.entry(position).or_default() += 1.0 / holders.len() as f64;
            }
        }
        let mut ranked: Vec<(usize, f64)> = scores.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let positions = ranked.into_iter().map(|(position, _)| position);
        positions.filter(|&it| wanted(it)).take(MAX_FOUND).collect()
    }
}

/// How common each mark is, going by whichever of several groups of units has it most often.
pub struct Rarity<'a>(pub &'a [&'a Census]);

impl Rarity<'_> {
    /// Returns how many units have a mark.
    pub fn count(&self, mark: Mark) -> usize {
        let counts = self.0.iter().map(|census| census.holders(mark).len());
        counts.max().unwrap_or_default()
    }

    /// Whether a mark is particular to a unit or two.
    pub fn is_rare(&self, mark: Mark) -> bool {
        self.count(mark) <= RARE
    }

    /// Returns 1 for a rare mark, and ever less for a more common one.
    pub fn weight(&self, mark: Mark) -> f64 {
        let share = RARE as f64 / self.count(mark).max(RARE) as f64;
        share.powi(2).max(LEAST_WEIGHT)
    }
}

/// The profiles of the live units that are deployed.
pub struct LiveUnits {
    /// They are sorted by path.
    pub profiles: Vec<Profile>,
    /// The marks of `profiles`.
    pub census: Census,
    /// Their [`Profile::resource_names`].
    pub names: Census,
    /// Their [`Profile::entries`].
    pub entries: Census,
}

/// Reads [`LiveUnits`] when they are first needed. A scan with nothing in doubt never does.
#[derive(Default)]
pub struct LazyLiveUnits(OnceLock<LiveUnits>);

impl LazyLiveUnits {
    /// Returns the live units of `tree`, which must be the same tree on every call.
    pub fn of(&self, tree: &Tree) -> &LiveUnits {
        self.0.get_or_init(|| {
            let is_deployed = |unit: &&Unit| unit.may_be_deployed() && !unit.is_whole_stack;
            let units: Vec<&Unit> = tree.units.iter().filter(is_deployed).collect();
            let profiles = Profiler::new(tree, &tree.disk).profiles(&units);
            let (census, entries) = rayon::join(
                || Census::of(profiles.iter().map(Profile::marks)),
                || Census::of(profiles.iter().map(Profile::entries)),
            );
            let names = Census::of(profiles.iter().map(|it| it.resource_names.iter().copied()));
            LiveUnits {
                profiles,
                census,
                names,
                entries,
            }
        })
    }
}
