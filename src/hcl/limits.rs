//! Bounds on what one unit may cost. They are documented in docs/resolution.md.

use super::problem::Problem;
use super::size;
use super::syntax::Body;
use super::value::Gap;
use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

pub use super::size::{ELEMENT_BYTES, VALUE_DEPTH};

/// The most `=` and `:` in one HCL file. The parser's time grows with the square of an object's
/// size.
pub const ASSIGNMENTS: usize = 20_000;
/// The most attributes and blocks side by side, in any syntax. They are found by searching.
pub const ITEMS: usize = 20_000;
/// The longest key, stack path or glob. That is twice what the clouds allow an object's name.
pub const NAME_BYTES: usize = 2_048;
/// How deeply expressions may nest, through locals, files and templates.
pub const EVALUATION_DEPTH: usize = 512;
/// The most steps for one unit. Each expression is a step, and so is handling [`ELEMENT_BYTES`] of
/// a value.
pub const STEPS: usize = 4_000_000;

/// Makes the gap for an exceeded limit. It is an unknown, so `try` does not catch it.
pub fn exceeded(what: impl Display) -> Gap {
    Problem::limit_exceeded(what).into()
}

/// Fails if a value of this many bytes would be too large. Call it before building such a value.
pub fn check_size(bytes: usize) -> Result<(), Gap> {
    Ok(size::check_bytes(bytes)?)
}

/// Fails if a name is longer than [`NAME_BYTES`]. `what` starts the message, as in "the key".
pub fn check_name(what: &str, name: &str) -> Result<(), Gap> {
    if name.len() > NAME_BYTES {
        return Err(exceeded(format_args!(
            "{what} is longer than {NAME_BYTES} bytes"
        )));
    }
    Ok(())
}

/// Fails if a file, or any block in it, has more than [`ITEMS`].
pub fn check_items(body: &Body) -> Result<(), Gap> {
    if body.attributes.len() + body.blocks.len() > ITEMS {
        return Err(exceeded(format_args!(
            "a file has more than {ITEMS} attributes and blocks side by side"
        )));
    }
    body.blocks
        .iter()
        .try_for_each(|block| check_items(&block.body))
}

/// Runs `work` on someone's file, and makes an unknown of a panic.
///
/// Parsing and evaluating pass odd input to many libraries. A fault in one of them must cost the
/// unit that met it, and not the whole scan.
pub fn contained<T>(work: impl FnOnce() -> Result<T, Gap>) -> Result<T, Gap> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    outcome.unwrap_or_else(|_| Err(Gap::unknown("it meets a fault in tgorphan itself")))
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
