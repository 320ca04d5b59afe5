//! Operators and the conditional.

use super::Evaluator;
use crate::hcl::number::Arithmetic;
use crate::hcl::syntax::{BinaryOperator, Expr, UnaryOperator};
use crate::hcl::value::{MappingKind, SequenceKind};
use crate::hcl::{ANY_TEXT, Gap, Kind, Outcome, Value, convert};

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: &Expr) -> Outcome {
        let operand = self.evaluate(operand)?;
        Ok(match operator {
            UnaryOperator::Neg => operand.to_number()?.negated().into(),
            UnaryOperator::Not => (!operand.to_bool()?).into(),
        })
    }

    pub(super) fn binary(
        &mut self,
        operator: BinaryOperator,
        [left, right]: &[Expr; 2],
    ) -> Outcome {
        if matches!(operator, BinaryOperator::And | BinaryOperator::Or) {
            return self.logical(operator == BinaryOperator::Or, left, right);
        }
        let (left, right) = match (self.evaluate(left), self.evaluate(right)) {
            (Ok(left), Ok(right)) => (left, right),
            (Err(left), Err(right)) => return Err(left.or_worse(right)),
            (Err(gap), _) | (_, Err(gap)) => return Err(gap),
        };
        let compare = || left.to_number()?.compare(&*right.to_number()?);
        let compute = |operation| {
            Ok(left
                .to_number()?
                .apply(operation, &*right.to_number()?)?
                .into())
        };
        match operator {
            BinaryOperator::Eq => Ok(self.equal(&left, &right)?.into()),
            BinaryOperator::NotEq => Ok((!self.equal(&left, &right)?).into()),
            BinaryOperator::Less => Ok(compare()?.is_lt().into()),
            BinaryOperator::LessEq => Ok(compare()?.is_le().into()),
            BinaryOperator::Greater => Ok(compare()?.is_gt().into()),
            BinaryOperator::GreaterEq => Ok(compare()?.is_ge().into()),
            BinaryOperator::Plus => compute(Arithmetic::Add),
            BinaryOperator::Minus => compute(Arithmetic::Subtract),
            BinaryOperator::Mul => compute(Arithmetic::Multiply),
            BinaryOperator::Div => compute(Arithmetic::Divide),
            _ => compute(Arithmetic::Remainder),
        }
    }

    /// `&&` and `||`: an operand that has the `deciding` value settles it, whatever the other is.
    fn logical(&mut self, deciding: bool, left: &Expr, right: &Expr) -> Outcome {
        let left = self.evaluate(left).and_then(|value| value.to_bool());
        if left.as_ref().is_ok_and(|value| *value == deciding) {
            return Ok(deciding.into());
        }
        match (left, self.evaluate(right).and_then(|value| value.to_bool())) {
            (Ok(_), right) => right.map(Value::from),
            (Err(gap), Ok(right)) if right == deciding && gap.kind() == Kind::Unknown => {
                Ok(deciding.into())
            }
            // Whether this is an error depends on the version of HCL.
            (Err(gap), Ok(right)) if right == deciding => Err(gap.escaped()),
            (Err(gap), _) => Err(gap),
        }
    }

    fn equal(&self, left: &Value, right: &Value) -> Result<bool, Gap> {
        if left.is_null() || right.is_null() {
            return Ok(left.is_null() && right.is_null());
        }
        let (left, right) = (self.force(left)?, self.force(right)?);
        self.spend_bytes(left.bytes().min(right.bytes()))?;
        match &left {
            Value::Number(left) if matches!(right, Value::Number(_)) => {
                Ok(left.compare(&*right.to_number()?)?.is_eq())
            }
            Value::Sequence(SequenceKind::List | SequenceKind::Set, _)
            | Value::Mapping(MappingKind::Map, _)
                if left == right && left.elements().next().is_none() =>
            {
                Err(Gap::unknown(
                    "two empty collections are equal only if their element types are, which is not tracked",
                ))
            }
            _ => Ok(left == right),
        }
    }

    /// The truth of a condition, or the host's pick where it is unknown.
    pub(super) fn decide(&mut self, condition: &Expr) -> Result<bool, Gap> {
        match self.evaluate(condition).and_then(|value| value.to_bool()) {
            Ok(truth) => Ok(truth),
            Err(gap) => match self.choose(&gap, 2) {
                Some(way) => Ok(way == 0),
                None => Err(self.doubted(gap).shaped(ANY_TEXT)),
            },
        }
    }

    pub(super) fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3]) -> Outcome {
        let (taken, other) = if self.decide(condition)? {
            (then, otherwise)
        } else {
            (otherwise, then)
        };
        let taken = self.evaluate(taken)?;
        // The other branch has a say in the type, and in nothing else.
        let doubt = self.doubt.take();
        let other = self.evaluate(other).unwrap_or(Value::Null);
        self.doubt = doubt;
        self.spend_bytes(taken.bytes().max(other.bytes()))?;
        let mut results = [taken, other];
        convert::unify(&mut results)?;
        let [taken, _] = results;
        Ok(taken)
    }
}
