//! Follows the blocks from a name to a live unit, or to its removal.

use super::mistake::Mistake;
use crate::backend::StateRef;
use crate::config::{Blocks, Moved, Origin, Removed, Source};
use crate::history::Former;
use crate::terragrunt::{Role, Unit, is_within};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::iter;

/// No unit is renamed this often. The limit keeps a longer chain from exhausting the stack.
const LONGEST_CHAIN: usize = 100;

/// A block that speaks for whole states.
#[derive(Clone, Copy)]
pub enum Whole<'a> {
    Moved(&'a Moved),
    Removed(&'a Removed),
}

impl<'a> Whole<'a> {
    /// Returns every such block, with the `moved` ones first.
    pub fn all(blocks: &'a Blocks) -> impl Iterator<Item = Self> {
        let moved = blocks.moved.iter().filter(|block| !block.is_partial());
        let removed = blocks.removed.iter().map(|block| Self::Removed(block));
        moved.map(|block| Self::Moved(block)).chain(removed)
    }

    /// Returns where it is written.
    pub fn origin(self) -> &'a Origin {
        match self {
            Self::Moved(block) => &block.origin,
            Self::Removed(block) => &block.origin,
        }
    }

    /// Returns its `from`.
    pub fn source(self) -> &'a Source {
        match self {
            Self::Moved(block) => &block.from,
            Self::Removed(block) => &block.from,
        }
    }

    /// Whether it only says that some units have changed their addresses.
    pub fn keeps_path(self) -> bool {
        matches!(self, Self::Moved(block) if block.keeps_path())
    }
}

/// Where a route ends.
#[derive(Clone, PartialEq, Eq)]
pub enum End {
    /// At the live unit with this path.
    Unit(String),
    Destroyed,
    Forgotten,
}

/// The blocks that lead from a name to one end.
pub struct Route<'a> {
    pub end: End,
    /// The first one names where the route starts.
    pub blocks: Vec<Whole<'a>>,
    /// The paths that the unit has had on the way, without the first.
    pub paths: Vec<String>,
}

/// Says whether a block counts for the orphan whose route is being followed.
pub type Counts<'c> = &'c dyn Fn(&Origin) -> bool;

/// A tree's blocks for whole states, indexed by their `from`.
pub struct Routes<'a> {
    units: &'a [Unit],
    former_paths: FxHashSet<&'a str>,
    by_path: FxHashMap<&'a str, Vec<Whole<'a>>>,
    by_address: Vec<Whole<'a>>,
}

impl<'a> Routes<'a> {
    /// `units` are the live ones, sorted by path.
    pub fn new(blocks: &'a Blocks, units: &'a [Unit], formers: &'a [Former]) -> Self {
        let mut by_path = FxHashMap::<&str, Vec<Whole<'a>>>::default();
        let mut by_address = Vec::new();
        for block in Whole::all(blocks) {
            match block.source() {
                Source::Path(path) => by_path.entry(path).or_default().push(block),
                Source::Address(_) => by_address.push(block),
            }
        }
        Self {
            units,
            former_paths: formers.iter().map(|each| &*each.unit.path).collect(),
            by_path,
            by_address,
        }
    }

    /// Returns the live unit at a path, unless it is only a parent or a template.
    pub fn live_unit(&self, path: &str) -> Option<&'a Unit> {
        let position = self.units.partition_point(|unit| *unit.path < *path);
        let unit = self.units.get(position).filter(|unit| unit.path == path)?;
        (unit.may_be_deployed() || unit.role == Role::Ignored).then_some(unit)
    }

    /// Returns the blocks whose `from` is a path, or a folder around it. The nearest come first.
    pub fn around(&self, path: &str) -> Vec<Whole<'a>> {
        let named = path_and_folders(path).filter_map(|each| self.by_path.get(each));
        named.flatten().copied().collect()
    }

    /// Returns the blocks that name an orphan, by its address or by the path of its former unit.
    pub fn naming(&self, state: Option<&StateRef>, former: Option<&Former>) -> Vec<Whole<'a>> {
        let has_address =
            |block: &Whole<'_>| state.is_some_and(|it| block.source().is_address_of(it));
        let mut blocks: Vec<_> = self
            .by_address
            .iter()
            .copied()
            .filter(has_address)
            .collect();
        let Some(former) = former else {
            return blocks;
        };
        let path = &former.unit.path;
        for block in self.around(path) {
            // An old unit's path may have passed to a stranger, which a folder does not speak for.
            let is_same_unit =
                former.successor.as_ref() == Some(path) || block.source().path() == Some(path);
            if !block.keeps_path() || (is_same_unit && self.live_unit(path).is_some()) {
                blocks.push(block);
            }
        }
        blocks
    }

    /// Follows the blocks that name an orphan. `path` is that of its former unit, if it has one.
    ///
    /// It fails if they disagree, go round in a circle, or move this very unit to no live one. A
    /// block for a folder merely passes over a unit that has no counterpart in the other folder.
    pub fn follow(
        &self,
        first: &[Whole<'a>],
        path: Option<&str>,
        counts: Counts<'_>,
    ) -> Result<Option<Route<'a>>, Mistake> {
        let route = self.follow_each(first, path, counts, &[])?;
        let names_it_exactly = |block: &Moved| block.from.path().is_none_or(|it| Some(it) == path);
        for block in first {
            if let Whole::Moved(moved) = block
                && names_it_exactly(moved)
                && self.onwards(&moved.to, counts)?.is_none()
            {
                return Err(Mistake::no_destination(moved));
            }
        }
        Ok(route)
    }

    /// Returns the route from a block's `to`. That of a live unit has no blocks.
    pub fn onwards(&self, path: &str, counts: Counts<'_>) -> Result<Option<Route<'a>>, Mistake> {
        self.arrive_at(path, counts, &[])
    }

    /// `behind` are the blocks that have led to `path`.
    fn arrive_at(
        &self,
        path: &str,
        counts: Counts<'_>,
        behind: &[&'a Origin],
    ) -> Result<Option<Route<'a>>, Mistake> {
        if self.live_unit(path).is_some() {
            return Ok(Some(Route::ending(End::Unit(path.into()))));
        }
        // A folder's removal says nothing of a unit that was gone before the folder got its name.
        let may_have_been_there = |block: &Whole<'_>| match block {
            Whole::Moved(_) => true,
            Whole::Removed(removed) => {
                removed.from.path() == Some(path) || self.former_paths.contains(path)
            }
        };
        let mut next = self.around(path);
        next.retain(|it| !it.keeps_path() && may_have_been_there(it) && counts(it.origin()));
        self.follow_each(&next, Some(path), counts, behind)
    }

    fn follow_each(
        &self,
        blocks: &[Whole<'a>],
        path: Option<&str>,
        counts: Counts<'_>,
        behind: &[&'a Origin],
    ) -> Result<Option<Route<'a>>, Mistake> {
        let mut routes = Vec::new();
        // Several blocks may lead to one path, which is then followed only once.
        let mut by_next_path = BTreeMap::<String, Vec<Whole<'a>>>::new();
        for &block in blocks {
            if behind.contains(&block.origin()) || behind.len() >= LONGEST_CHAIN {
                return Err(Mistake::circle(block.origin(), behind));
            }
            match block {
                Whole::Moved(moved) => {
                    let next = next_path(moved, path);
                    by_next_path.entry(next).or_default().push(block);
                }
                Whole::Removed(removed) => {
                    let end = if removed.destroy {
                        End::Destroyed
                    } else {
                        End::Forgotten
                    };
                    routes.push(Route::ending(end).after(&[block]));
                }
            }
        }
        for (next, leading) in by_next_path {
            let behind = [behind, &[leading[0].origin()]].concat();
            if let Some(mut route) = self.arrive_at(&next, counts, &behind)? {
                route.paths.insert(0, next);
                routes.push(route.after(&leading));
            }
        }
        Route::agreed(routes, path)
    }
}

impl<'a> Route<'a> {
    fn ending(end: End) -> Self {
        Self {
            end,
            blocks: Vec::new(),
            paths: Vec::new(),
        }
    }

    fn after(mut self, earlier: &[Whole<'a>]) -> Self {
        self.blocks.splice(..0, earlier.iter().copied());
        self
    }

    /// Joins the routes from one name. It fails unless they all have the same end.
    fn agreed(routes: Vec<Self>, path: Option<&str>) -> Result<Option<Self>, Mistake> {
        let mut routes = routes.into_iter();
        let Some(mut joined) = routes.next() else {
            return Ok(None);
        };
        for route in routes {
            if route.end != joined.end {
                let (one, other) = (joined.blocks[0], route.blocks[0]);
                let subject =
                    path.map_or_else(|| one.source().clone(), |it| Source::Path(it.into()));
                return Err(Mistake::disagreement(one.origin(), other.origin(), subject));
            }
            joined.blocks.extend(route.blocks);
            joined.paths.extend(route.paths);
        }
        Ok(Some(joined))
    }

    /// Returns where its blocks are written, each once.
    pub fn origins(&self) -> Vec<Origin> {
        let mut origins = Vec::new();
        for block in &self.blocks {
            if !origins.contains(block.origin()) {
                origins.push(block.origin().clone());
            }
        }
        origins
    }
}

/// Returns the path that a block gives to the unit at `path`, which its `from` names or holds.
fn next_path(block: &Moved, path: Option<&str>) -> String {
    match (block.from.path(), path) {
        (Some(from), Some(path)) => rebased(path, from, &block.to),
        _ => block.to.clone(),
    }
}

/// Returns where a path in the folder `from` lies once that folder is `to`.
pub fn rebased(path: &str, from: &str, to: &str) -> String {
    debug_assert!(is_within(path, from));
    let below = match from {
        _ if from == path => return to.into(),
        "." => path,
        _ => &path[from.len() + 1..],
    };
    match to {
        "." => below.into(),
        _ => format!("{to}/{below}"),
    }
}

/// Returns `a/b`, `a` and `.` for `a/b`.
pub fn path_and_folders(path: &str) -> impl Iterator<Item = &str> {
    iter::successors(Some(path), |path| match path.rsplit_once('/') {
        Some((folder, _)) => Some(folder),
        None => (*path != ".").then_some("."),
    })
}
