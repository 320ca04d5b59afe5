//! What can be wrong with blocks that are each well formed, in the words that the user reads.

use crate::base::text::{printable, some_of};
use crate::base::{Error, Notice};
use crate::config::{Moved, Origin, Source};
use std::fmt::Display;

const TIDY_HINT: &str = "If the block is done, `tgorphan declare --tidy` takes it out.";

/// A block that the tree or another block contradicts.
#[derive(Clone, Debug)]
pub struct Mistake {
    notice: Box<Notice>,
    /// The blocks at fault, starting with the one that the notice shows.
    blocks: Vec<Origin>,
    is_circle: bool,
}

impl Mistake {
    fn new(origin: &Origin, message: impl Display, hint: impl Display) -> Self {
        Self {
            notice: Box::new(origin.error(message).with_hint(hint)),
            blocks: vec![origin.clone()],
            is_circle: false,
        }
    }

    /// Counts some more blocks among those at fault.
    pub(super) fn shared_with<'a>(mut self, others: impl IntoIterator<Item = &'a Origin>) -> Self {
        self.blocks.extend(others.into_iter().cloned());
        self
    }

    /// Whether a block is one of those at fault.
    pub fn involves(&self, block: &Origin) -> bool {
        self.blocks.contains(block)
    }

    /// Returns it as a warning, for when `declare --tidy` has had to leave its blocks.
    pub fn that_outlasts_tidying(&self) -> Notice {
        let block = &self.blocks[0];
        Notice::warning(&self.notice.message)
            .at(&block.file, block.file_text(), block.span())
            .with_hint("The block may still have something to do, so correct it by hand.")
    }

    /// Whether it is that some blocks never reach an end.
    pub fn is_circle(&self) -> bool {
        self.is_circle
    }

    /// A block's `from` is, holds or names the state of the live unit at `unit`.
    pub fn live_source(origin: &Origin, from: &Source, unit: &str) -> Self {
        let name = printable(unit);
        let (fact, remedy) = match from.path() {
            Some(path) if path == unit => (
                format!("{from} is a live unit"),
                "Remove or rename the unit in the same change as its block.",
            ),
            Some(_) => (
                format!("{from} holds the live unit {name}"),
                "Name each former unit in it, or the address of its state.",
            ),
            None => (
                format!("{from} is the state of the live unit {name}"),
                "Remove or rename the unit in the same change as its block.",
            ),
        };
        let message = format!("{fact}, and a block takes only orphans");
        Self::new(origin, message, format!("{remedy} {TIDY_HINT}"))
    }

    /// A block's `to` leads to no live unit.
    pub fn no_destination(block: &Moved) -> Self {
        let to = printable(&block.to);
        let message = format!("{to} is no live unit, and no block leads from it to one");
        let hint = "Paths start at the block's own file, and `tgorphan units` lists the units. If \
            that one has gone since, add a `moved` or a `removed` block for it.";
        Self::new(&block.origin, message, hint)
    }

    /// A block with `only` names a folder.
    pub fn partial_move_of_folder(block: &Moved) -> Self {
        let message = format!("{} is a folder, and `only` needs one unit", block.from);
        Self::new(&block.origin, message, "Write a block for each unit.")
    }

    /// A chain of blocks comes back to `origin`, or never ends.
    pub fn circle(origin: &Origin, chain: &[&Origin]) -> Self {
        let blocks = some_of(chain.iter().map(ToString::to_string), 5);
        let message = format!("these blocks go round without reaching a live unit: {blocks}");
        let hint = format!("A swap of folders cannot be declared. {TIDY_HINT}");
        Self {
            is_circle: true,
            ..Self::new(origin, message, hint).shared_with(chain.iter().copied())
        }
    }

    /// Two blocks give different fates to one thing.
    pub fn disagreement(one: &Origin, other: &Origin, subject: impl Display) -> Self {
        let (first, second) = (one.min(other), one.max(other));
        let message = format!("this block and the one at {first} disagree about {subject}");
        let hint =
            format!("Correct one of them. A folder stands for every unit in it. {TIDY_HINT}");
        Self::new(second, message, hint).shared_with([first])
    }

    /// Two blocks move different units' states to one address.
    pub fn shared_destination(one: &Origin, other: &Origin, unit: &str) -> Self {
        let (first, second) = (one.min(other), one.max(other));
        let unit = printable(unit);
        let message = format!("this block and the one at {first} both move a state to {unit}");
        let hint = "A unit has one state. To merge two units, give one of the blocks `only`.";
        Self::new(second, message, hint).shared_with([first])
    }
}

impl From<Mistake> for Error {
    fn from(mistake: Mistake) -> Self {
        Self::new(*mistake.notice)
    }
}
