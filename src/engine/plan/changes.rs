//! What a plan would do to the managed instances, however that was read.

use crate::tfstate::Instance;
use std::collections::BTreeSet;

/// The part of an [`EnginePlan`](super::EnginePlan) that is about instances.
pub struct Changes {
    pub planned: Vec<PlannedChange>,
    pub refreshed: Vec<Instance>,
    pub vanished: Vec<String>,
    pub remaining: BTreeSet<String>,
}

/// What a plan would do to one instance.
pub struct PlannedChange {
    /// The instance's address as the state has it, before any `moved` block.
    pub address: String,
    /// The engine's own words, such as `delete`, `forget` or `no-op`.
    pub actions: Vec<String>,
}

/// Data sources and ephemeral resources are read and never destroyed, so they are left out.
pub fn is_managed(mode: &str) -> bool {
    !matches!(mode, "data" | "ephemeral")
}
