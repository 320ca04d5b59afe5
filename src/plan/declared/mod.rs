//! Plans what the `moved` and `removed` blocks ask for. docs/apply.md has the rules.
//!
//! `task` divides the work by block, and `agenda` plans it in rounds, with `moves` and `removals`.
//! `review` judges an agenda for a pull request, and `approved` holds one to an earlier yes.

mod agenda;
mod approved;
mod keeps;
mod last_commits;
mod moves;
mod named;
mod progress;
mod remarks;
mod remedies;
mod removals;
mod review;
mod round;
mod task;
mod unreviewed;

pub use agenda::{Agenda, breadth_for};
pub use approved::Approved;
pub use named::{has_waiting_blocks, on_states_that_are_no_orphans};
pub use progress::{Ended, Progress};
pub use review::Review;
pub use round::Round;
pub use task::{Hindrance, Task, Work, refuse_those_concerned};
