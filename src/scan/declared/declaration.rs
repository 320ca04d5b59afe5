//! What the blocks say of an orphan, as plain data.

use crate::backend::StateRef;
use crate::config::{Acknowledged, Guard, Moved, Origin};
use crate::scan::doubt::Doubt;
use crate::tfstate::{Selector, State};
use std::sync::Arc;

/// What is to become of an orphan as a whole.
#[derive(Clone, Debug)]
pub enum Fate {
    /// It goes to the live unit at the path `to`.
    Move { to: String, verify: bool },
    /// Its resources are destroyed, but for those in `keep`.
    Destroy { keep: Vec<Selector> },
    /// Its resources are left running.
    Forget,
    /// Blocks with `only` take all the resources that it still has.
    Split,
}

/// The fate of an orphan, with the blocks that give it.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub fate: Fate,
    /// The blocks that lead to the fate, starting with one that names the orphan. It is never
    /// empty.
    pub origins: Vec<Origin>,
    /// The guards that those blocks lift.
    pub allow: Vec<Guard>,
    /// Why it may not be carried out yet, if one of the blocks is not on the trunk.
    pub unmerged: Option<Doubt>,
}

impl Declaration {
    /// Returns the block that names the orphan.
    pub fn origin(&self) -> &Origin {
        &self.origins[0]
    }
}

/// A `moved` block with `only`, and the states that it takes resources from.
#[derive(Clone, Debug)]
pub struct Transfer {
    pub block: Arc<Moved>,
    /// The path of the live unit that gets the resources, after any later renames.
    pub to: String,
    /// The listed workspaces of a live `from`, which may have nothing left to give, and the orphans
    /// that may still hold something that the block selects.
    pub states: Vec<StateRef>,
    /// The block itself, and then any that lead from its `to` to a live unit.
    pub origins: Vec<Origin>,
    /// Why it may not be carried out yet, if one of those blocks is not on the trunk.
    pub unmerged: Option<Doubt>,
}

impl Transfer {
    /// Whether a state may hold something that the block selects. `None` is one that cannot be
    /// read.
    pub fn may_take_from(&self, state: Option<&State>) -> bool {
        state.is_none_or(|state| {
            let mut instances = state.instances.iter();
            instances.any(|instance| self.block.selects(&instance.address))
        })
    }
}

/// All that the blocks say of one orphan. The default is that of an orphan which no block names.
#[derive(Clone, Debug, Default)]
pub struct Ruling {
    pub declaration: Option<Declaration>,
    /// The blocks with `only` that cover it, also those that are done. Their `states` are empty.
    pub transfers: Vec<Transfer>,
    /// The block that lets it wait, if no other block declares it and the day has not come.
    pub acknowledgement: Option<Arc<Acknowledged>>,
    /// The blocks that name it, but were merged before it was removed.
    pub outdated: Vec<Origin>,
    /// Whether a mistake in its blocks keeps them from saying anything.
    pub has_mistake: bool,
}

impl Ruling {
    /// Returns what is to become of the orphan as a whole, if the blocks say.
    pub fn fate(&self) -> Option<&Fate> {
        Some(&self.declaration.as_ref()?.fate)
    }

    /// Returns the paths of the live units that get the orphan, or a part of it.
    pub fn destinations(&self) -> impl Iterator<Item = &str> {
        let of_whole = match self.fate() {
            Some(Fate::Move { to, .. }) => Some(to.as_str()),
            Some(Fate::Destroy { .. } | Fate::Forget | Fate::Split) | None => None,
        };
        let of_parts = self.transfers.iter().map(|part| part.to.as_str());
        of_whole.into_iter().chain(of_parts)
    }

    /// Returns every `moved` and `removed` block that has a say in what becomes of the orphan.
    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        let of_whole = self.declaration.iter().flat_map(|whole| &whole.origins);
        of_whole.chain(self.transfers.iter().flat_map(|part| &part.origins))
    }

    /// Returns the blocks with `only` that may still have something to take from the orphan.
    pub fn pending<'a>(&'a self, state: Option<&'a State>) -> impl Iterator<Item = &'a Transfer> {
        let transfers = self.transfers.iter();
        transfers.filter(move |transfer| transfer.may_take_from(state))
    }
}
