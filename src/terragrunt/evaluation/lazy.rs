//! The objects whose attributes are computed one by one, when something asks for them.

use super::scope::{Scope, ScopeId};
use crate::hcl::{Record, Value};

/// The lazy objects that each scope has.
#[derive(Clone, Copy)]
pub enum LazyKind {
    /// `local`.
    Locals,
    /// `include`, with an attribute for each exposed include.
    Includes,
    /// `feature`.
    Features,
    /// The whole configuration, as `read_terragrunt_config` and an exposed include give it.
    Configuration,
}

impl LazyKind {
    /// Every kind, at the position of its discriminant.
    const ALL: [Self; 4] = [
        Self::Locals,
        Self::Includes,
        Self::Features,
        Self::Configuration,
    ];

    /// Returns one scope's object of this kind. It means something only within that scope's run.
    pub fn of(self, scope: &Scope) -> Value {
        Value::Record(Record(scope.id.0 * Self::ALL.len() + self as usize))
    }
}

/// One scope's lazy object. The evaluator carries it as a [`Record`], which is a single number.
pub struct LazyObject {
    pub kind: LazyKind,
    pub scope: ScopeId,
}

impl From<Record> for LazyObject {
    /// Undoes [`LazyKind::of`].
    fn from(Record(number): Record) -> Self {
        Self {
            kind: LazyKind::ALL[number % LazyKind::ALL.len()],
            scope: ScopeId(number / LazyKind::ALL.len()),
        }
    }
}
