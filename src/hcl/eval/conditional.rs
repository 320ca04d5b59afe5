//! Conditions, and the `? :` expression.

use super::scope::Scope;
use crate::hcl::convert;
use crate::hcl::syntax::{Conditional, Expr};
use crate::hcl::value::{Gap, Outcome, Value};

/// Returns the truth of a condition. Where that is unknown, it fails unless the host picks a way.
pub fn decide(scope: &mut Scope<'_>, condition: &Expr) -> Result<bool, Gap> {
    let gap = match scope.evaluate(condition).and_then(|value| value.to_bool()) {
        Ok(truth) => return Ok(truth),
        Err(gap) => gap,
    };
    match scope.choose_truth(&gap) {
        Some(truth) => Ok(truth),
        None => Err(scope.undecided(gap)),
    }
}

/// Evaluates `condition ? then : otherwise`.
///
/// HCL converts the result to a type that both branches have in common, so `true ? 1 : "a"` is
/// `"1"`. It fails if there is no such type.
pub fn evaluate(scope: &mut Scope<'_>, conditional: &Conditional) -> Outcome {
    let (taken, not_taken) = if decide(scope, &conditional.condition)? {
        (&conditional.then, &conditional.otherwise)
    } else {
        (&conditional.otherwise, &conditional.then)
    };
    let taken = scope.evaluate(taken)?;
    let not_taken = evaluate_for_type_only(scope, not_taken);
    scope.spend_bytes(taken.bytes().max(not_taken.bytes()))?;

    let mut branches = [taken, not_taken];
    convert::unify(&mut branches)?;
    let [result, _] = branches;
    Ok(result)
}

/// HCL ignores errors in the branch that is not taken. So it raises no doubt, and if it fails it
/// counts as null, which fits any type.
fn evaluate_for_type_only(scope: &mut Scope<'_>, branch: &Expr) -> Value {
    let earlier_doubt = scope.doubt.take();
    let value = scope.evaluate(branch).unwrap_or(Value::Null);
    scope.doubt = earlier_doubt;
    value
}
