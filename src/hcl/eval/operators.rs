//! The unary and binary operators.

use super::records;
use super::scope::Scope;
use crate::hcl::number::Arithmetic;
use crate::hcl::problem::Kind;
use crate::hcl::syntax::{Binary, BinaryOperator, Expr, UnaryOperator};
use crate::hcl::value::{Gap, MappingKind, Outcome, SequenceKind, Value};
use std::cmp::Ordering;

/// Evaluates `-operand` or `!operand`.
pub fn unary(scope: &mut Scope<'_>, operator: UnaryOperator, operand: &Expr) -> Outcome {
    let operand = scope.evaluate(operand)?;
    match operator {
        UnaryOperator::Neg => Ok(operand.to_number()?.negated().into()),
        UnaryOperator::Not => Ok(Value::Bool(!operand.to_bool()?)),
    }
}

/// Evaluates a binary operator. Only `&&` and `||` can have a value where an operand has none.
pub fn binary(scope: &mut Scope<'_>, binary: &Binary) -> Outcome {
    match binary.operator {
        BinaryOperator::And | BinaryOperator::Or => logical(scope, binary).map(Value::Bool),
        BinaryOperator::Eq => Ok(Value::Bool(are_equal(scope, binary)?)),
        BinaryOperator::NotEq => Ok(Value::Bool(!are_equal(scope, binary)?)),
        BinaryOperator::Less => Ok(compare(scope, binary)?.is_lt().into()),
        BinaryOperator::LessEq => Ok(compare(scope, binary)?.is_le().into()),
        BinaryOperator::Greater => Ok(compare(scope, binary)?.is_gt().into()),
        BinaryOperator::GreaterEq => Ok(compare(scope, binary)?.is_ge().into()),
        BinaryOperator::Plus => compute(scope, binary, Arithmetic::Add),
        BinaryOperator::Minus => compute(scope, binary, Arithmetic::Subtract),
        BinaryOperator::Mul => compute(scope, binary, Arithmetic::Multiply),
        BinaryOperator::Div => compute(scope, binary, Arithmetic::Divide),
        BinaryOperator::Mod => compute(scope, binary, Arithmetic::Remainder),
    }
}

/// Evaluates the right operand even if the left fails, so that the worse gap is reported.
fn operands(scope: &mut Scope<'_>, binary: &Binary) -> Result<(Value, Value), Gap> {
    let left = scope.evaluate(&binary.left);
    let right = scope.evaluate(&binary.right);
    match (left, right) {
        (Ok(left), Ok(right)) => Ok((left, right)),
        (Err(left), Err(right)) => Err(left.or_worse(right)),
        (Err(gap), Ok(_)) | (Ok(_), Err(gap)) => Err(gap),
    }
}

fn compare(scope: &mut Scope<'_>, binary: &Binary) -> Result<Ordering, Gap> {
    let (left, right) = operands(scope, binary)?;
    let left = left.to_number()?;
    let right = right.to_number()?;
    Ok(left.compare(&right)?)
}

fn compute(scope: &mut Scope<'_>, binary: &Binary, operation: Arithmetic) -> Outcome {
    let (left, right) = operands(scope, binary)?;
    let left = left.to_number()?;
    let right = right.to_number()?;
    Ok(left.apply(operation, &right)?.into())
}

/// Evaluates `&&` or `||`.
fn logical(scope: &mut Scope<'_>, binary: &Binary) -> Result<bool, Gap> {
    // An operand of this value settles the result: true for `||`, and false for `&&`.
    let decisive = binary.operator == BinaryOperator::Or;

    let left = truth_of(scope, &binary.left);
    if matches!(left, Ok(truth) if truth == decisive) {
        return Ok(decisive);
    }
    let right = truth_of(scope, &binary.right);
    let Err(left_gap) = left else {
        return right;
    };
    let right_is_decisive = matches!(right, Ok(truth) if truth == decisive);
    if !right_is_decisive {
        return Err(left_gap);
    }
    if left_gap.kind() == Kind::Unknown {
        return Ok(decisive);
    }
    // Whether this is an error depends on the version of HCL, so `try` must not count on it.
    Err(left_gap.escaped())
}

fn truth_of(scope: &mut Scope<'_>, expr: &Expr) -> Result<bool, Gap> {
    scope.evaluate(expr)?.to_bool()
}

/// Evaluates `==`, which converts nothing: `1` is not `"1"`, and a tuple is never a list.
fn are_equal(scope: &mut Scope<'_>, binary: &Binary) -> Result<bool, Gap> {
    let (left, right) = operands(scope, binary)?;
    // A collection is not null, whatever gaps it holds.
    if left.is_null() || right.is_null() {
        return Ok(left.is_null() && right.is_null());
    }
    let left = records::force(scope.host, &left)?;
    let right = records::force(scope.host, &right)?;
    scope.spend_bytes(left.bytes().min(right.bytes()))?;

    if let (Value::Number(left), Value::Number(right)) = (&left, &right) {
        return Ok(left.compare(right)?.is_eq());
    }
    let look_equal = left == right;
    if look_equal && has_untracked_element_type(&left) {
        return Err(Gap::unknown(
            "two empty collections are equal only if their element types are, which is not tracked",
        ));
    }
    Ok(look_equal)
}

/// An empty list, set or map has an element type in HCL, but no element from which we could tell.
fn has_untracked_element_type(value: &Value) -> bool {
    match value {
        Value::Sequence(SequenceKind::List | SequenceKind::Set, items) => items.content.is_empty(),
        Value::Mapping(MappingKind::Map, fields) => fields.content.is_empty(),
        _ => false,
    }
}
