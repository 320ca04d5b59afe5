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
        Value::Record(Record(scope.id.0 * SLOTS + self as usize))
    }
}

/// A record's number has a slot for each kind, and a last one for the decoded files.
const SLOTS: usize = LazyKind::ALL.len() + 1;

/// A lazy object. The evaluator carries it as a [`Record`], which is a single number.
pub enum LazyObject {
    OfScope(LazyKind, ScopeId),
    /// The file at this position among those that the run has decoded.
    DecodedFile(usize),
}

impl LazyObject {
    /// Returns the object of a decoded file. It means something only within its run.
    pub fn of_decoded_file(position: usize) -> Value {
        Value::Record(Record(position * SLOTS + LazyKind::ALL.len()))
    }
}

impl From<Record> for LazyObject {
    /// Undoes [`LazyKind::of`] and [`Self::of_decoded_file`].
    fn from(Record(number): Record) -> Self {
        match LazyKind::ALL.get(number % SLOTS) {
            Some(kind) => Self::OfScope(*kind, ScopeId(number / SLOTS)),
            None => Self::DecodedFile(number / SLOTS),
        }
    }
}
