//! A unit on another branch, and why it has a claim to a state.

use crate::terragrunt::Unit;

/// Why a unit on another branch has a claim to a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// The branch is deployed, or is the trunk of another tree. That outranks history.
    Deployed,
    /// The branch has the unit's removal behind it, and has the unit again. So does that.
    BroughtBack,
    /// The branch adds or changes the unit. A branch that is merely behind looks the same, so
    /// this counts only for a state that no former unit explains.
    Added,
}

/// A unit as another branch has it.
#[derive(Clone)]
pub struct BranchUnit {
    /// The branch's name as git shows it.
    pub branch: String,
    pub unit: Unit,
    pub tie: Tie,
}
