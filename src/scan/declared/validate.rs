//! Holds the blocks against the tree, its history and each other. It needs no bucket.

use super::mistake::Mistake;
use super::routes::{Routes, Whole, path_and_folders};
use crate::base::Notice;
use crate::config::{Moved, Origin, Source};
use crate::scan::inventory::Inventory;
use crate::terragrunt::{Unit, is_within};
use rustc_hash::{FxHashMap, FxHashSet};

/// The paths that a block may name.
pub struct Validator<'i, 'a> {
    inventory: &'i Inventory<'a>,
    routes: &'i Routes<'a>,
    /// A deployed unit for each path that is one or holds one.
    live: FxHashMap<&'a str, &'a Unit>,
    /// The paths of all units, live and former, and the folders around them.
    known: FxHashSet<&'a str>,
}

impl<'i, 'a> Validator<'i, 'a> {
    /// Indexes the paths of the live and former units.
    pub fn new(inventory: &'i Inventory<'a>, routes: &'i Routes<'a>) -> Self {
        let mut live = FxHashMap::default();
        for unit in inventory.units.iter().filter(|unit| unit.may_be_deployed()) {
            for path in path_and_folders(&unit.path) {
                live.entry(path).or_insert(unit);
            }
        }
        let formers = inventory.formers.iter().map(|former| &former.unit);
        let units = inventory.units.iter().chain(formers);
        Self {
            inventory,
            routes,
            live,
            known: units.flat_map(|it| path_and_folders(&it.path)).collect(),
        }
    }

    /// Returns what is wrong with the blocks, whatever states there are.
    pub fn mistakes(&self) -> Vec<Mistake> {
        let blocks = &self.inventory.settings.blocks;
        let mut mistakes = Vec::new();
        let mut first_by_source = FxHashMap::default();
        for block in Whole::all(blocks).filter(|block| !block.keeps_path()) {
            mistakes.extend(self.live_source(block));
            let first = *first_by_source.entry(block.source()).or_insert(block);
            if !says_the_same(first, block) {
                let (one, other) = (first.origin(), block.origin());
                mistakes.push(Mistake::disagreement(one, other, block.source()));
            }
        }
        for block in &blocks.moved {
            mistakes.extend(self.unreachable_destination(block));
        }
        let partial: Vec<&Moved> = self.moved().filter(|it| it.is_partial()).collect();
        for (position, block) in partial.iter().enumerate() {
            mistakes.extend(self.partial_move_of_folder(block));
            let earlier = partial[..position].iter();
            mistakes.extend(earlier.filter_map(|other| contested_resource(other, block)));
        }
        mistakes
    }

    /// Returns the blocks whose `from` no unit is known to have had, and no other block leads to.
    ///
    /// That is no error, since history may be cut short or may have been rewritten.
    pub fn with_unknown_source(&self) -> Vec<(&'a Origin, &'a Source)> {
        let blocks = &self.inventory.settings.blocks;
        let moved = blocks.moved.iter().map(|it| (&it.origin, &it.from));
        let removed = blocks.removed.iter().map(|it| (&it.origin, &it.from));
        let is_unknown = |path: &str| {
            let leads_there = |block: &Moved| overlap(&block.to, path);
            !self.may_have_been_unit(path) && !self.moved().any(leads_there)
        };
        let all = moved.chain(removed);
        all.filter(|(_, from)| from.path().is_some_and(is_unknown))
            .collect()
    }

    fn moved(&self) -> impl Iterator<Item = &'a Moved> + use<'a> {
        let settings = self.inventory.settings;
        settings.blocks.moved.iter().map(|block| &**block)
    }

    fn live_source(&self, block: Whole<'_>) -> Option<Mistake> {
        let from = block.source();
        let unit = match from.path() {
            Some(path) => *self.live.get(path)?,
            None => {
                let mut owners = self.inventory.owners.iter().copied();
                owners.find(|unit| unit.states().any(|state| from.is_address_of(state)))?
            }
        };
        Some(Mistake::live_source(block.origin(), from, &unit.path))
    }

    /// A `to` that was a unit once is no mistake here. The block may be done, and must be safe to
    /// leave in the file.
    fn unreachable_destination(&self, block: &Moved) -> Option<Mistake> {
        if let Err(mistake) = self.routes.onwards(&block.to, &|_| true)
            && mistake.is_circle()
        {
            return Some(mistake);
        }
        let is_history_whole = self.inventory.limits_of_history.is_empty();
        let leads_on = || {
            let mut blocks = Whole::all(&self.inventory.settings.blocks);
            blocks.any(|next| {
                let from = next.source().path().filter(|_| !next.keeps_path());
                from.is_some_and(|from| overlap(from, &block.to))
            })
        };
        let is_unknown = is_history_whole && !self.may_have_been_unit(&block.to) && !leads_on();
        is_unknown.then(|| Mistake::no_destination(block))
    }

    fn partial_move_of_folder(&self, block: &Moved) -> Option<Mistake> {
        let path = block.from.path()?;
        let mut formers = self.inventory.formers.iter();
        let is_unit = self.inventory.unit(path).is_some() || formers.any(|it| it.unit.path == path);
        let is_folder = self.known.contains(path) && !is_unit;
        is_folder.then(|| Mistake::partial_move_of_folder(block))
    }

    /// Whether a path is or was a unit or a folder of them, or lies where we cannot see.
    fn may_have_been_unit(&self, path: &str) -> bool {
        let is_out_of_sight = || {
            let unseen = self.inventory.unseen.iter().map(|folder| &folder.path);
            let stacks = self.inventory.units.iter().filter(|it| it.is_whole_stack);
            let mut hidden = unseen.chain(stacks.map(|stack| &stack.path));
            hidden.any(|folder| overlap(folder, path))
        };
        self.known.contains(path) || is_out_of_sight()
    }
}

/// Warns of a block whose `from` is probably mistyped.
pub fn on_unknown_source(origin: &Origin, from: &Source) -> Notice {
    let message = format!("this tree has never had a unit at {from}, so the block takes nothing");
    let hint = "Paths start at the block's own file, and are no globs. If the file has moved with \
        its folder, the block no longer takes what it was written for. Write it in a file above \
        both folders, with the unit's former path.";
    origin.warning(message).with_hint(hint)
}

/// Whether one of two paths is the other, or holds it.
pub fn overlap(one: &str, other: &str) -> bool {
    is_within(one, other) || is_within(other, one)
}

fn says_the_same(one: Whole<'_>, other: Whole<'_>) -> bool {
    match (one, other) {
        (Whole::Moved(one), Whole::Moved(other)) => one.to == other.to,
        (Whole::Removed(one), Whole::Removed(other)) => one.destroy == other.destroy,
        _ => false,
    }
}

/// Finds a resource that two blocks with `only` send from one unit to different ones.
fn contested_resource(one: &Moved, other: &Moved) -> Option<Mistake> {
    if one.from != other.from || one.to == other.to {
        return None;
    }
    let mut spelled = one.only.iter().chain(&other.only).map(|each| &each.text);
    let resource = spelled.find(|text| one.selects(text) && other.selects(text))?;
    Some(Mistake::disagreement(&one.origin, &other.origin, resource))
}
