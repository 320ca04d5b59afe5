//! Collects all that the blocks say of one orphan.

use super::declaration::{Declaration, Fate, Ruling, Transfer};
use super::mistake::Mistake;
use super::routes::{Counts, End, Route, Routes, Whole};
use crate::backend::StateRef;
use crate::config::{Acknowledged, Guard, Moved, Origin};
use crate::history::Former;
use crate::scan::doubt::Doubt;
use crate::scan::inventory::Inventory;
use crate::scan::status::Expiry;
use crate::terragrunt::is_within;
use jiff::civil::Date;
use std::sync::Arc;

/// A state that no live unit owns, or would not once a change is merged.
#[derive(Clone, Copy)]
pub struct Orphan<'a> {
    /// It is `None` for a former unit whose address is not known.
    pub state: Option<&'a StateRef>,
    pub former: Option<&'a Former>,
}

/// What git knows about the blocks.
pub trait Dates {
    /// Whether an orphan was removed no later than the merge that brought a block.
    fn covers(&self, block: &Origin, orphan: Orphan<'_>) -> bool;

    /// Says why a block may not be carried out yet, or returns `None` if it is on the trunk.
    fn unmerged(&self, block: &Origin) -> Option<Doubt>;

    /// Returns the day in UTC.
    fn today(&self) -> Date;
}

/// Applies a tree's blocks to its orphans.
pub struct Ruler<'i, 'a> {
    pub inventory: &'i Inventory<'a>,
    pub routes: &'i Routes<'a>,
    pub dates: &'i dyn Dates,
}

impl<'a> Ruler<'_, 'a> {
    /// Returns what the blocks say of an orphan. It fails if they contradict each other about it,
    /// or send it to no live unit.
    pub fn rule_on(&self, orphan: Orphan<'_>) -> Result<Ruling, Mistake> {
        let counts = |block: &Origin| self.dates.covers(block, orphan);
        let path = orphan.former.map(|former| former.unit.path.as_str());
        let mut naming = self.routes.naming(orphan.state, orphan.former);
        naming.retain(|block| self.is_within_reach(block.origin(), path));
        let (first, outdated): (Vec<Whole<'a>>, Vec<Whole<'a>>) =
            naming.into_iter().partition(|it| counts(it.origin()));
        let route = self.routes.follow(&first, path, &counts)?;

        let mut transfers = Vec::new();
        for block in self.partial_blocks() {
            let is_at_address = orphan.state.is_some_and(|it| block.from.is_address_of(it));
            let names_it = is_at_address || (path.is_some() && block.from.path() == path);
            let mut later_paths = route.iter().flat_map(|route| &route.paths);
            let applies = (names_it && self.is_within_reach(&block.origin, path))
                || later_paths.any(|later| block.from.path() == Some(later));
            if applies && counts(&block.origin) {
                let transfer = self.transfer(block, &counts)?;
                transfers.extend(transfer);
            }
        }

        let declaration = route.map(|route| self.declaration(&route));
        let is_undeclared = declaration.is_none();
        Ok(Ruling {
            declaration,
            transfers,
            acknowledgement: self.acknowledgement(orphan).filter(|_| is_undeclared),
            outdated: outdated.iter().map(|it| it.origin().clone()).collect(),
            has_mistake: false,
        })
    }

    /// Returns what the blocks say of an expired preview of the unit at `path`. A block that names
    /// the state outranks the `expire` block, so one preview can be kept or forgotten.
    pub fn rule_on_expired(
        &self,
        state: &StateRef,
        path: &str,
        expiry: &Expiry,
    ) -> Result<Ruling, Mistake> {
        let mut ruling = self.rule_on(Orphan {
            state: Some(state),
            former: None,
        })?;
        if ruling.declaration.is_some() {
            return Ok(ruling);
        }
        let is_in_reach = |block: &&Arc<Acknowledged>| is_within(path, block.origin.folder());
        let acknowledging = self.acknowledging(state).filter(is_in_reach);
        ruling.acknowledgement = acknowledging.max_by_key(|it| it.until).cloned();
        let block = &expiry.block;
        ruling.declaration = ruling.acknowledgement.is_none().then(|| Declaration {
            fate: Fate::Destroy {
                keep: block.keep.clone(),
            },
            origins: vec![block.origin.clone()],
            allow: block.allow.clone(),
            unmerged: self.dates.unmerged(&block.origin),
        });
        Ok(ruling)
    }

    /// Returns the `moved` blocks that have `only`.
    pub fn partial_blocks(&self) -> impl Iterator<Item = &'a Arc<Moved>> + use<'a> {
        let settings = self.inventory.settings;
        settings.blocks.moved.iter().filter(|it| it.is_partial())
    }

    /// Follows a block with `only` to the live unit that gets the resources. It is `None` if that
    /// unit has been removed since, or has become the source itself.
    pub fn transfer(
        &self,
        block: &Arc<Moved>,
        counts: Counts<'_>,
    ) -> Result<Option<Transfer>, Mistake> {
        let Some(route) = self.routes.onwards(&block.to, counts)? else {
            let mut formers = self.inventory.formers.iter();
            let has_gone = formers.any(|former| former.unit.path == block.to);
            let may_have_gone = has_gone || !self.inventory.limits_of_history.is_empty();
            if may_have_gone {
                return Ok(None);
            }
            return Err(Mistake::no_destination(block));
        };
        let origins = [vec![block.origin.clone()], route.origins()].concat();
        Ok(match route.end {
            End::Unit(to) if block.from.path() != Some(&to) => Some(Transfer {
                block: block.clone(),
                to,
                states: Vec::new(),
                unmerged: self.first_unmerged(&origins),
                origins,
            }),
            End::Unit(_) | End::Destroyed | End::Forgotten => None,
        })
    }

    /// A block in a subfolder takes only the orphans beneath it. A state with no former unit lies
    /// beneath a folder only if that holds the whole tree.
    fn is_within_reach(&self, block: &Origin, former_path: Option<&str>) -> bool {
        let folder = block.folder();
        match former_path {
            Some(path) => is_within(path, folder),
            None => self.inventory.is_all_within(folder),
        }
    }

    fn declaration(&self, route: &Route<'_>) -> Declaration {
        let mut verify = false;
        let mut keep = Vec::new();
        let mut allowed_for_move = Vec::new();
        let mut allowed_for_removal = Vec::new();
        for block in &route.blocks {
            match block {
                Whole::Moved(moved) => {
                    verify |= moved.verify;
                    allowed_for_move.extend_from_slice(&moved.allow);
                }
                Whole::Removed(removed) => {
                    keep.extend_from_slice(&removed.keep);
                    allowed_for_removal.extend_from_slice(&removed.allow);
                }
            }
        }
        // What a reviewer has allowed for a move does not carry over to a later destroy.
        let (fate, allow): (Fate, Vec<Guard>) = match route.end.clone() {
            End::Unit(to) => (Fate::Move { to, verify }, allowed_for_move),
            End::Destroyed => (Fate::Destroy { keep }, allowed_for_removal),
            End::Forgotten => (Fate::Forget, allowed_for_removal),
        };
        let origins = route.origins();
        Declaration {
            fate,
            unmerged: self.first_unmerged(&origins),
            origins,
            allow,
        }
    }

    /// Of several blocks, the one that lasts longest counts.
    fn acknowledgement(&self, orphan: Orphan<'_>) -> Option<Arc<Acknowledged>> {
        let state = orphan.state?;
        let path = orphan.former.map(|former| former.unit.path.as_str());
        let applies = |block: &&Arc<Acknowledged>| {
            self.is_within_reach(&block.origin, path)
                // Nobody knows when an unclaimed state was left, and it may well still be written.
                && (path.is_none() || self.dates.covers(&block.origin, orphan))
        };
        let blocks = self.acknowledging(state);
        blocks.filter(applies).max_by_key(|it| it.until).cloned()
    }

    /// Returns the `acknowledged` blocks that name a state, and whose day has not come.
    fn acknowledging(&self, state: &StateRef) -> impl Iterator<Item = &'a Arc<Acknowledged>> {
        let today = self.dates.today();
        let blocks = self.inventory.settings.blocks.acknowledged.iter();
        blocks.filter(move |block| today < block.until && block.names(state))
    }

    fn first_unmerged(&self, blocks: &[Origin]) -> Option<Doubt> {
        blocks.iter().find_map(|block| self.dates.unmerged(block))
    }
}
