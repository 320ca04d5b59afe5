//! Builds, reads and merges objects of which parts may be unknown.

use super::scope::MergeStrategy;
use crate::hcl::{Fields, Outcome, Value};

/// Returns an object with one attribute. It fails only if the value is past the limits on size.
pub fn object_of(name: &str, value: Value) -> Outcome {
    Value::object(Fields::from([(name.into(), value)]))
}

/// Returns an attribute of an object, or `None` if that is absent or null, or the object is null.
///
/// If the object is a gap, or is no object, the attribute is a gap too, since it may well be set.
pub fn field(object: &Value, name: &str) -> Option<Value> {
    let value = match object {
        Value::Null => return None,
        Value::Gap(gap) => match gap.fields().get(name) {
            Some(known) => known.clone(),
            None => Value::Gap(gap.clone().opaque()),
        },
        _ => match object.fields() {
            Ok(fields) => fields.get(name)?.clone(),
            Err(not_an_object) => Value::Gap(not_an_object),
        },
    };
    (!value.is_null()).then_some(value)
}

/// Lays one value over another, as Terragrunt merges `inputs`.
///
/// A shallow merge replaces each attribute whole. A deep merge joins lists, and merges maps at
/// every level.
pub fn merge(weaker: &Value, stronger: &Value, strategy: MergeStrategy) -> Value {
    let is_deep = strategy == MergeStrategy::Deep;
    match (weaker, stronger) {
        (only, Value::Null) | (Value::Null, only) => only.clone(),
        (Value::Mapping(_, under), Value::Mapping(_, over)) => {
            let mut fields = under.content.clone();
            for (name, value) in &over.content {
                let merged = match fields.get(name) {
                    Some(below) if is_deep => merge(below, value, strategy),
                    _ => value.clone(),
                };
                fields.insert(name.clone(), merged);
            }
            Value::deferred(Value::object(fields))
        }
        (Value::Sequence(_, under), Value::Sequence(_, over)) => {
            let joined = [&under.content[..], &over.content[..]].concat();
            Value::deferred(Value::tuple(joined))
        }
        // Whatever else the unknown map holds, a shallow merge gives it these attributes.
        (Value::Gap(gap), Value::Mapping(_, over)) if !is_deep => {
            Value::Gap(gap.clone().opaque().with_fields(over.content.clone()))
        }
        (Value::Gap(gap), Value::Mapping(..) | Value::Sequence(..)) | (_, Value::Gap(gap)) => {
            Value::Gap(gap.clone().opaque())
        }
        _ => stronger.clone(),
    }
}
