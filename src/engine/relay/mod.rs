//! This program, standing in for the engine when Terragrunt starts it.
//!
//! From there it sees remote modules, dependency outputs and `extra_arguments` just as the engine
//! does. It can answer for a dependency whose state has moved, can apply a plan in the very
//! environment that made it, and can be interrupted without Terragrunt repeating the signal.
//!
//! Two processes take part. `control` runs in the one that starts Terragrunt, and `stand_in` in
//! the one that Terragrunt starts. They talk through the files that `protocol` describes.

mod captured;
mod control;
mod hold;
mod plan_arguments;
mod protocol;
mod records;
mod stand_in;
mod versions;

pub use captured::Captured;
pub use control::Relay;
pub use hold::Hold;
pub use plan_arguments::without_backend_flags;
pub use protocol::{Additions, NO_BACKEND_FLAG, Order};
pub use stand_in::StandIn;
pub use versions::KnownVersions;
