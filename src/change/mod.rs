//! Changing things: the guards, the gate, the one sequence, and a small file for each command.

mod destroy;
mod forget;
mod guard;
mod inspect;
mod move_states;
mod prune;
mod record;
mod restore;
mod sequence;
mod target;
mod unlock;

pub use destroy::{Destroy, DestroyRequest, Source};
pub use forget::Forget;
pub use guard::{Guard, Objection, Stop};
pub use inspect::{InspectedState, Inspection, inspect};
pub use move_states::Move;
pub use prune::Prune;
pub use record::{Command, Outcome, Record, Step};
pub use restore::{Restore, list_backups};
pub use sequence::{Change, Console, Sequence};
pub use unlock::unlock;
