//! Turns a request into a [`Plan`], and runs the guards. It can read buckets but not write them.

mod build;
mod bulk;
pub mod declared;
mod destroy;
mod destruction;
mod forget;
pub mod guards;
mod inspect;
mod keeping;
mod left_locks;
mod move_states;
mod narrowing;
mod objection;
pub mod preflight;
mod prune;
mod request;
mod restore;
mod steps;
mod target;
mod transfer;
mod unlock;

pub use build::build;
pub use destruction::{Destruction, environment_leading_to};
pub use guards::survey::Survey;
pub use inspect::{InspectedState, Inspection, inspect};
pub use keeping::Keeping;
pub use left_locks::left_locks;
pub use narrowing::Narrowing;
pub use request::{
    Approval, AskedBy, DestroyRequest, MoveOnlyRequest, MoveRequest, Request, Targets,
};
pub use restore::list_backups;
pub use steps::{
    Command, Destination, Extent, Involved, NewDigests, Operation, Plan, PlanSource, Protection,
    Step, StepId, Transfer, Treatment, Verification, aim_at_targets,
};
pub use target::Target;
