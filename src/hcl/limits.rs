//! Bounds on what one unit may cost. They are documented in docs/resolution.md.

use super::problem::Problem;
use super::size;
use super::value::Gap;
use std::cell::Cell;
use std::fmt::Display;

pub use super::size::{ELEMENT_BYTES, VALUE_DEPTH};

/// The most `=` and `:` in one HCL file. The parser's time grows with the square of an object's
/// size.
pub const ASSIGNMENTS: usize = 20_000;
/// How deeply expressions may nest, through locals, files and templates.
pub const EVALUATION_DEPTH: usize = 512;
/// The most steps for one unit. Each expression is a step, and so is handling [`ELEMENT_BYTES`] of
/// a value.
pub const STEPS: usize = 4_000_000;
/// The size of a stack that holds [`EVALUATION_DEPTH`] frames, also in a debug build. Every thread
/// that evaluates needs one.
pub const STACK_BYTES: usize = 64 << 20;

/// Makes the gap for an exceeded limit. It is an unknown, so `try` does not catch it.
pub fn exceeded(what: impl Display) -> Gap {
    Problem::limit_exceeded(what).into()
}

/// Fails if a value of this many bytes would be too large. Call it before building such a value.
pub fn check_size(bytes: usize) -> Result<(), Gap> {
    Ok(size::check_bytes(bytes)?)
}

/// What the evaluation of one unit has used so far.
#[derive(Default)]
pub struct Budget {
    steps: Cell<usize>,
    depth: Cell<usize>,
}

impl Budget {
    /// Counts some steps. Once the total is above [`STEPS`], this and every later call fails.
    pub fn spend(&self, steps: usize) -> Result<(), Gap> {
        let total = self.steps.get().saturating_add(steps);
        self.steps.set(total);
        if total > STEPS {
            return Err(exceeded(format_args!(
                "evaluation takes more than {STEPS} steps"
            )));
        }
        Ok(())
    }

    /// Runs `work` one level deeper, for the price of one step.
    ///
    /// It fails without running it if the steps are used up, or at [`EVALUATION_DEPTH`]. Recursion
    /// that a file controls must pass through here, or the file could overflow the stack.
    pub fn nested<T>(&self, work: impl FnOnce() -> Result<T, Gap>) -> Result<T, Gap> {
        self.spend(1)?;
        let depth = self.depth.get();
        if depth >= EVALUATION_DEPTH {
            return Err(exceeded(format_args!(
                "evaluation nests more than {EVALUATION_DEPTH} deep"
            )));
        }
        self.depth.set(depth + 1);
        let result = work();
        self.depth.set(depth);
        result
    }
}
