//! What the formats are drawn from. It is owned data, and its text is raw: nothing is escaped.

mod blocks;
mod change;
mod declaration;
mod finding;
mod graph;
mod inspection;
mod resources;
mod review;
mod scan;
mod units;
mod verdict;
mod wording;

pub use blocks::{ApplyReport, BlockEntry, BlockPlace, effect_of};
pub use change::{BackupEntry, ChangeReport, ObjectionEntry, StepEntry};
pub use declaration::{AcknowledgementEntry, DeclarationEntry};
pub use finding::{FindingEntry, LockEntry};
pub use graph::{GraphReport, Node, NodeStatus};
pub use inspection::{InspectionReport, StateEntry, SuccessorEntry};
pub use scan::{Message, MovedSubtree, ScanReport};
pub use units::{UnitAddress, UnitsReport, UnresolvedEntry};

// These are plain names with no evidence behind them, so the model uses them as they are.
pub use crate::apply::{BlockOutcome, Outcome};
pub use crate::plan::Command;
pub use crate::plan::declared::Work;
pub use crate::scan::{Action, StatusKind};
