//! `try` and `can`.
//!
//! Both catch only what certainly fails in Terragrunt too. To take the fallback for an unknown
//! would give a wrong value, and so perhaps the address of the wrong state.

use super::scope::Scope;
use crate::hcl::problem::Kind;
use crate::hcl::syntax::Expr;
use crate::hcl::value::{Gap, Outcome, Value};
use std::mem;

/// How an argument of `try` or `can` fares in Terragrunt.
enum Attempt {
    /// It gives this value, which may hold gaps.
    Succeeds(Value),
    /// It fails with an error that is caught.
    Fails(Gap),
    /// We cannot tell, or it fails in a way that is not caught.
    Unsettled(Gap),
}

/// Evaluates `try`, which gives the value of the first expression that succeeds, or else the error
/// of the last.
pub fn first_success(scope: &mut Scope<'_>, exprs: &[Expr]) -> Outcome {
    let mut last_error = Gap::error("no expression succeeded");
    for (index, expr) in exprs.iter().enumerate() {
        let has_fallback = index + 1 < exprs.len();
        match attempt(scope, expr) {
            Attempt::Succeeds(value) => return value.known(),
            Attempt::Fails(error) => last_error = error,
            // A variable that could be set otherwise makes both ways possible.
            Attempt::Unsettled(gap) if has_fallback => {
                let Some(is_taken) = scope.choose_truth(&gap) else {
                    return Err(scope.undecided(gap));
                };
                if is_taken {
                    return scope.evaluate(expr);
                }
            }
            // If there is a value at all then it is this one, so its known parts still hold.
            Attempt::Unsettled(gap) => {
                scope.note_doubt(&gap);
                return Err(gap);
            }
        }
    }
    Err(last_error)
}

/// Evaluates `can`. It fails if we cannot tell whether the expression succeeds.
pub fn succeeds(scope: &mut Scope<'_>, expr: &Expr) -> Outcome {
    match attempt(scope, expr) {
        Attempt::Succeeds(_) => Ok(Value::Bool(true)),
        Attempt::Fails(_) => Ok(Value::Bool(false)),
        Attempt::Unsettled(gap) => Err(scope.doubted(gap)),
    }
}

fn attempt(scope: &mut Scope<'_>, expr: &Expr) -> Attempt {
    // Attempts nest, and each has its own doubt.
    let was_guarded = mem::replace(&mut scope.is_guarded, true);
    let outer_doubt = scope.doubt.take();
    let outcome = scope.evaluate(expr);
    let doubt = mem::replace(&mut scope.doubt, outer_doubt);
    scope.is_guarded = was_guarded;

    match (outcome, doubt) {
        (Ok(value), None) => Attempt::Succeeds(value),
        (Ok(_), Some(doubt)) => Attempt::Unsettled(doubt.opaque()),
        (Err(gap), _) if gap.kind() == Kind::Error => Attempt::Fails(gap),
        (Err(gap), _) => Attempt::Unsettled(gap),
    }
}
