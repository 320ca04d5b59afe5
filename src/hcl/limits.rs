//! Bounds on what one unit may cost. They are documented in docs/resolution.md.

use super::{Cause, Gap};
use std::cell::Cell;

/// The most `=` and `:` in one HCL file. The parser's time grows with the square of an object's size.
pub const ASSIGNMENTS: usize = 20_000;
/// The most bytes that one value may hold, counting [`ELEMENT_BYTES`] for each element.
pub const VALUE_BYTES: usize = 16 << 20;
pub const ELEMENT_BYTES: usize = 32;
/// How deeply collections may nest.
pub const VALUE_DEPTH: usize = 128;
/// How deeply expressions may nest, through locals, files and templates.
pub const EVALUATION_DEPTH: usize = 512;
/// Expression steps for one unit. Handling [`ELEMENT_BYTES`] of a value is a step too.
pub const STEPS: usize = 4_000_000;
/// A stack that holds [`EVALUATION_DEPTH`] frames, also in a debug build.
pub const STACK_BYTES: usize = 64 << 20;

pub fn exceeded(what: impl std::fmt::Display) -> Gap {
    Gap::unknown(format!("limit exceeded: {what}")).because(Cause::Limit)
}

pub fn check_size(bytes: usize) -> Result<(), Gap> {
    if bytes > VALUE_BYTES {
        return Err(exceeded(format_args!(
            "a value is larger than {} MiB",
            VALUE_BYTES >> 20
        )));
    }
    Ok(())
}

/// What one unit has used so far.
#[derive(Default)]
pub struct Budget {
    steps: Cell<usize>,
    depth: Cell<usize>,
}

impl Budget {
    pub fn spend(&self, steps: usize) -> Result<(), Gap> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > STEPS {
            return Err(exceeded(format_args!(
                "evaluation takes more than {STEPS} steps"
            )));
        }
        Ok(())
    }

    pub fn nested<T>(&self, work: impl FnOnce() -> Result<T, Gap>) -> Result<T, Gap> {
        self.spend(1)?;
        if self.depth.get() >= EVALUATION_DEPTH {
            return Err(exceeded(format_args!(
                "evaluation nests more than {EVALUATION_DEPTH} deep"
            )));
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        result
    }
}
