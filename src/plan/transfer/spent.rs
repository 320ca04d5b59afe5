//! Tells a new resource from the one that a `moved` block was written for.
//!
//! A block stays in its file after it is done, and its source may later get another resource at
//! the same address. Taking that one too would be wrong. So would passing over one that the source
//! has let go of, since the source's next apply destroys it.

use super::declares::Declares;
use super::pair::{Counterpart, Pair, counterpart};
use crate::plan::restore::list_backups;
use crate::scan::Scan;
use crate::store::{Backup, Stores, UndoRecord};
use crate::tfstate::{Detail, Selector};
use std::cell::OnceCell;
use std::collections::BTreeSet;

/// What shows that a merged block has been carried out.
pub struct Traces<'a> {
    scan: &'a Scan,
    stores: &'a Stores,
    pair: &'a Pair<'a>,
    /// The addresses that earlier moves took from the source to the destination, for good. The
    /// backups are listed only once this is needed.
    recorded: OnceCell<BTreeSet<String>>,
}

impl<'a> Traces<'a> {
    /// Reads nothing yet.
    pub fn new(scan: &'a Scan, stores: &'a Stores, pair: &'a Pair<'a>) -> Self {
        Self {
            scan,
            stores,
            pair,
            recorded: OnceCell::new(),
        }
    }

    /// Whether the instance at an address came to the source after `selector` had done its work.
    /// `declared` is what the source's configuration says of it.
    pub fn show_it_is_new(&self, address: &str, declared: Declares, selector: &Selector) -> bool {
        let there = self.pair.counterpart(address);
        if there == Counterpart::SameResource {
            return false;
        }
        match declared {
            Declares::Yes => self.is_delivered(selector) || self.is_recorded(selector),
            // The destination may have made a resource of its own before the block ever ran.
            Declares::Perhaps => self.is_delivered(selector) && self.is_recorded(selector),
            // The source is about to destroy it, so its very address must be settled.
            Declares::No => {
                there == Counterpart::AnotherResource && self.recorded().contains(address)
            }
        }
    }

    /// Whether the destination has something under a selector that the source does not have too.
    fn is_delivered(&self, selector: &Selector) -> bool {
        let is_only_there = |address: &str| {
            self.pair.source.contents.objects_at(address).is_empty()
                || self.pair.counterpart(address) == Counterpart::AnotherResource
        };
        let mut theirs = self.pair.addresses_there().into_iter();
        theirs.any(|address| selector.selects(address) && is_only_there(address))
    }

    fn is_recorded(&self, selector: &Selector) -> bool {
        self.recorded().iter().any(|it| selector.selects(it))
    }

    fn recorded(&self) -> &BTreeSet<String> {
        self.recorded.get_or_init(|| {
            let backups = list_backups(self.scan, self.stores).backups;
            let source = &self.pair.source.state().address;
            let own = backups.iter().filter(|it| it.state.address == *source);
            own.filter_map(|backup| self.given_away(backup))
                .flatten()
                .collect()
        })
    }

    /// Returns what the move that made a backup gave to the destination. What the source still has
    /// is left out, because that move failed or was undone. A backup that cannot be read shows
    /// nothing.
    fn given_away(&self, backup: &Backup) -> Option<Vec<String>> {
        let record = UndoRecord::read(self.stores, &backup.object.address).ok()??;
        let UndoRecord::Gave(mut gift) = record else {
            return None;
        };
        if gift.to != self.pair.to.address.url() {
            return None;
        }
        let then = self
            .stores
            .read_version(&backup.object, Detail::Full)
            .ok()?;
        let now = &self.pair.source.contents;
        gift.instances
            .retain(|address| counterpart(&then.state, now, address) != Counterpart::SameResource);
        Some(gift.instances)
    }
}
