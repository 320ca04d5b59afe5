//! Attributes, indexes and splats.

use super::records;
use super::scope::Scope;
use crate::hcl::problem::Kind;
use crate::hcl::syntax::{Expr, Step};
use crate::hcl::value::{Gap, Outcome, SequenceKind, Value};

/// Evaluates `base`, and follows the steps into it.
pub fn evaluate(scope: &mut Scope<'_>, base: &Expr, steps: &[Step]) -> Outcome {
    let start = scope.evaluate(base);
    follow_steps(scope, start, steps)
}

/// Returns the element at a key that is not known, as in `local.projects[get_env("ENV")]`.
///
/// The host may pick any of the elements, or the `default` of a `lookup`. If it picks nothing, the
/// result is unknown.
pub fn element_at_unknown_key(
    scope: &mut Scope<'_>,
    collection: Value,
    key: Gap,
    default: Option<&Value>,
) -> Outcome {
    if key.kind() != Kind::Unknown {
        return Err(key.opaque());
    }
    let collection = records::open(scope.host, collection)?;
    let candidates: Vec<&Value> = collection.elements().chain(default).collect();
    let mut ways = candidates.len();
    // Within a `try`, an absent key leads to the fallback, so it is one more way.
    if scope.is_guarded && default.is_none() {
        ways += 1;
    }
    let Some(way) = scope.choose(&key, ways) else {
        return Err(scope.undecided(key));
    };
    match candidates.get(way) {
        Some(element) => element.known(),
        None => Err(Gap::error("the key is absent")),
    }
}

fn follow_steps(scope: &mut Scope<'_>, start: Outcome, steps: &[Step]) -> Outcome {
    let mut current = start;
    for step in steps {
        current = match current {
            Ok(value) => follow_step(scope, value, step),
            Err(gap) => match certain_attribute(&gap, step) {
                Some(attribute) => attribute.known(),
                None => return Err(scope.doubted(gap)),
            },
        };
    }
    current
}

/// A gap may have attributes that are certain, as `merge(unknown, { a = 1 })` has `a`.
fn certain_attribute<'a>(gap: &'a Gap, step: &Step) -> Option<&'a Value> {
    match step {
        Step::Attribute(name) => gap.fields().get(name.as_str()),
        Step::Index(_) | Step::Splat(_) => None,
    }
}

fn follow_step(scope: &mut Scope<'_>, value: Value, step: &Step) -> Outcome {
    match step {
        Step::Attribute(name) => attribute(scope, &value, name),
        Step::Index(key) => match scope.evaluate(key) {
            Ok(key) => index(scope, &value, &key),
            Err(gap) => element_at_unknown_key(scope, value, gap, None),
        },
        Step::Splat(steps) => splat(scope, &value, steps),
    }
}

fn attribute(scope: &Scope<'_>, value: &Value, name: &str) -> Outcome {
    records::find_attribute(scope.host, value, name)
        .unwrap_or_else(|| Err(Gap::error(format!("nothing here is named `{name}`"))))
}

fn index(scope: &Scope<'_>, value: &Value, key: &Value) -> Outcome {
    match value {
        Value::Sequence(SequenceKind::Set, _) => Err(Gap::error("a set has no indexes")),
        Value::Sequence(_, items) => item_at(&items.content, key.to_i64()?),
        _ => attribute(scope, value, &key.to_text()?),
    }
}

fn item_at(items: &[Value], position: i64) -> Outcome {
    if let Ok(position) = usize::try_from(position)
        && let Some(item) = items.get(position)
    {
        return item.known();
    }
    Err(Gap::error("the index is out of range"))
}

/// Follows the steps into each element.
fn splat(scope: &mut Scope<'_>, value: &Value, steps: &[Step]) -> Outcome {
    // HCL takes null as no element, and any other value that is not a sequence as one element.
    let items: &[Value] = match value {
        Value::Null => &[],
        Value::Sequence(_, items) => &items.content,
        single => std::slice::from_ref(single),
    };
    let result_kind = match value.sequence_kind() {
        Some(SequenceKind::List | SequenceKind::Set) => SequenceKind::List,
        Some(SequenceKind::Tuple) | None => SequenceKind::Tuple,
    };
    scope.host.budget().spend(items.len())?;
    let mut results = Vec::new();
    for item in items {
        match follow_steps(scope, item.known(), steps) {
            Err(gap) if gap.kind() == Kind::Error => return Err(gap),
            outcome => results.push(Value::deferred(outcome)),
        }
    }
    Value::sequence(result_kind, results)
}
