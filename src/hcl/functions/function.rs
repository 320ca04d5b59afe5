//! What a function of the library is, and the two ways in which one fails.

use crate::hcl::value::{Gap, Outcome, Value};
use std::fmt::Display;
use std::ops::RangeInclusive;

/// The upper bound for a function that takes any number of arguments.
pub const MANY: usize = usize::MAX;

/// One entry in the library.
pub struct Function {
    pub name: &'static str,
    /// How many arguments it takes.
    arity: RangeInclusive<usize>,
    pub needs: Needs,
    /// The implementation. It indexes its arguments freely, so [`Self::check_arity`] comes first.
    pub run: fn(&[Value]) -> Outcome,
}

/// How much of its arguments a function must know.
#[derive(Clone, Copy)]
pub enum Needs {
    /// It is run only if there is no gap at any depth.
    Everything,
    /// It only picks or rearranges elements, so it is handed gaps and answers for them itself.
    Outline,
    /// It needs everything to give a value, but it can carry the known parts of a string through.
    Text {
        /// Tells whether, for these arguments, running the function on strings with holes gives the
        /// true shape of its result.
        keeps_holes: fn(&[Value]) -> bool,
    },
}

/// The needs of a function of text that leaves holes as they are, whatever its arguments.
pub const ALWAYS_KEEPS_HOLES: Needs = Needs::Text {
    keeps_holes: |_| true,
};

impl Function {
    /// Describes a function that needs [everything](Needs::Everything).
    pub const fn new(
        name: &'static str,
        arity: RangeInclusive<usize>,
        run: fn(&[Value]) -> Outcome,
    ) -> Self {
        Self {
            name,
            arity,
            needs: Needs::Everything,
            run,
        }
    }

    /// Says that the function can do with less than everything.
    pub const fn needing(self, needs: Needs) -> Self {
        Self { needs, ..self }
    }

    /// Fails unless the function takes this many arguments.
    pub fn check_arity(&self, count: usize) -> Result<(), Gap> {
        if self.arity.contains(&count) {
            return Ok(());
        }
        error(format_args!(
            "{}() does not take {count} arguments",
            self.name
        ))
    }
}

/// Fails as Terraform's function does, so `try` catches it.
pub fn error<T>(reason: impl Display) -> Result<T, Gap> {
    Err(Gap::error(reason.to_string()))
}

/// Gives an unknown, for a corner in which we cannot promise Terraform's answer.
pub fn unsupported<T>(what: &str) -> Result<T, Gap> {
    Err(Gap::unknown(format!("{what} is not supported")))
}
