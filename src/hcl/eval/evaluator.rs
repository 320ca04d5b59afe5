//! The evaluator's entry points, and the dispatch on the form of an expression.

use super::host::Host;
use super::scope::Scope;
use super::{access, call, conditional, loops, operators, records, template};
use crate::hcl::limits::Budget;
use crate::hcl::number::Number;
use crate::hcl::source::Source;
use crate::hcl::syntax::{Expr, Node, ObjectItem};
use crate::hcl::value::{Fields, Outcome, Value};
use std::sync::Arc;

/// Evaluates an expression that needs no variables and no files, with a budget of its own.
pub fn evaluate_constant(source: &Arc<Source>, expr: &Expr) -> Outcome {
    Evaluator::new(&Budget::default(), source).evaluate(expr)
}

/// Evaluates the expressions of one file. It caches nothing, so it is cheap to make one for each.
pub struct Evaluator<'a> {
    scope: Scope<'a>,
}

impl<'a> Evaluator<'a> {
    /// Makes an evaluator for expressions that were parsed from `source`.
    pub fn new(host: &'a dyn Host, source: &'a Arc<Source>) -> Self {
        Self {
            scope: Scope::new(host, source, evaluate_node),
        }
    }

    /// Evaluates an expression. The value may still hold gaps and records.
    pub fn evaluate(&mut self, expr: &Expr) -> Outcome {
        self.scope.evaluate(expr)
    }

    /// Turns a record into an object, and fails for a gap. Any other value is returned as it is.
    pub fn open(&self, value: Value) -> Outcome {
        records::open(self.scope.host, value)
    }

    /// Turns the records at any depth into objects. Gaps stay where they are.
    pub fn open_all(&self, value: &Value) -> Outcome {
        records::open_all(self.scope.host, value)
    }
}

fn evaluate_node(scope: &mut Scope<'_>, node: &Node) -> Outcome {
    match node {
        Node::Null => Ok(Value::Null),
        Node::Bool(value) => Ok(Value::Bool(*value)),
        Node::Number(text) => Ok(Number::parse(text)?.into()),
        Node::String(text) => {
            scope.spend_bytes(text.len())?;
            Ok(text.as_str().into())
        }
        Node::Template(parts) => template::evaluate(scope, parts),
        Node::Tuple(items) => tuple(scope, items),
        Node::Object(items) => object(scope, items),
        Node::Variable(name) => scope.variable(name),
        Node::Access(base, steps) => access::evaluate(scope, base, steps),
        Node::Call(call) => call::evaluate(scope, call),
        Node::Conditional(choice) => conditional::evaluate(scope, choice),
        // What is known of an operand says nothing of the result of these three.
        Node::Unary(operator, operand) => {
            operators::unary(scope, *operator, operand).map_err(|gap| scope.doubted(gap))
        }
        Node::Binary(binary) => operators::binary(scope, binary).map_err(|gap| scope.doubted(gap)),
        Node::For(for_expr) => loops::evaluate(scope, for_expr).map_err(|gap| scope.doubted(gap)),
    }
}

fn tuple(scope: &mut Scope<'_>, items: &[Expr]) -> Outcome {
    let elements = items
        .iter()
        .map(|item| scope.evaluate_element(item))
        .collect::<Result<_, _>>()?;
    Value::tuple(elements)
}

/// A gap in a value waits there, but a gap in a key spoils the object: it could replace any other.
fn object(scope: &mut Scope<'_>, items: &[ObjectItem]) -> Outcome {
    let mut fields = Fields::new();
    for item in items {
        let key = scope
            .evaluate(&item.key)
            .and_then(|key| key.to_text())
            .map_err(|gap| scope.doubted(gap))?;
        let value = scope.evaluate_element(&item.value)?;
        fields.insert(key, value);
    }
    Value::object(fields)
}
