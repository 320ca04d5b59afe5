//! Writes blocks into `.tgorphan.hcl`, and takes out those that are done.
//!
//! `compose` chooses the blocks for a change, `acknowledge` those for today's orphans, and `tidy`
//! those that can go. `draft` spells a block, and `edit` changes a file without touching the rest
//! of it. `handovers` explains the swaps and shifts that no block can describe.

mod acknowledge;
mod compose;
mod draft;
mod edit;
mod handovers;
mod tidy;

pub use acknowledge::acknowledgements;
pub use compose::{Removal, compose, on_difference, on_heirs, on_unlisted};
pub use draft::Draft;
pub use edit::{append, take_out};
pub use handovers::on_handovers;
pub use tidy::blocks_that_are_done;
