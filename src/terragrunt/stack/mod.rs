//! Explicit stacks: the units that a stack file declares, found without generating them.
//!
//! Terragrunt copies each unit's source into a generated folder, and evaluates it there. We lay an
//! overlay over the files instead, which shows each source at that place.

mod autoinclude;
mod declaration;
mod expansion;
mod member;

pub use expansion::{Expanded, Visitor, expand};
pub use member::{Member, MemberKind};
