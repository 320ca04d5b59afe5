//! Functions of maps and objects.

use super::function::{Function, MANY, Needs, error};
use super::lists::ordered_items;
use crate::hcl::value::{Fields, Gap, MappingKind, Outcome, SequenceKind, Value};
use std::collections::BTreeMap;
use std::mem::discriminant;
use std::rc::Rc;

pub const FUNCTIONS: &[Function] = &[
    Function::new("keys", 1..=1, keys).needing(Needs::Outline),
    Function::new("lookup", 2..=3, lookup).needing(Needs::Outline),
    Function::new("map", 0..=MANY, map),
    Function::new("merge", 0..=MANY, merge).needing(Needs::Outline),
    Function::new("transpose", 1..=1, transpose),
    Function::new("values", 1..=1, values).needing(Needs::Outline),
    Function::new("zipmap", 2..=2, zipmap).needing(Needs::Outline),
];

fn keys(args: &[Value]) -> Outcome {
    let mapping = &args[0];
    let fields = mapping.fields().map_err(Gap::opaque)?;
    let keys = fields.keys().cloned().map(Value::String).collect();
    Value::sequence(kind_for_parts_of(mapping), keys)
}

fn values(args: &[Value]) -> Outcome {
    let mapping = &args[0];
    let fields = mapping.fields().map_err(Gap::opaque)?;
    let values = fields.values().cloned().collect();
    Value::sequence(kind_for_parts_of(mapping), values)
}

/// The keys and the values of a map make a list, and those of an object make a tuple.
fn kind_for_parts_of(mapping: &Value) -> SequenceKind {
    if mapping.is_map() {
        SequenceKind::List
    } else {
        SequenceKind::Tuple
    }
}

/// The evaluator has already answered the calls with an unknown key, which need the host.
fn lookup(args: &[Value]) -> Outcome {
    let mapping = &args[0];
    let key = args[1].to_text().map_err(Gap::opaque)?;
    if let Value::Gap(gap) = mapping {
        // The unknown part may have the key, so the default is never certain.
        return match gap.fields().get(&key) {
            Some(certain) => certain.known(),
            None => Err(gap.clone().opaque()),
        };
    }
    let fields = mapping.fields()?;
    if let Some(found) = fields.get(&key) {
        return found.known();
    }
    let Some(default) = args.get(2) else {
        return error(format_args!("the map has no key `{key}`"));
    };
    // A map's default takes the type of its elements, and an object's stays as it is.
    match fields.values().next() {
        Some(element) if mapping.is_map() => convert_to_type_of(element, default),
        _ => default.known(),
    }
}

fn convert_to_type_of(example: &Value, value: &Value) -> Outcome {
    if value.is_null() {
        return Ok(Value::Null);
    }
    match example {
        Value::String(_) => value.to_text().map(Value::String),
        Value::Number(_) => value.to_number().map(Value::Number),
        Value::Bool(_) => value.to_bool().map(Value::Bool),
        _ => value.known(),
    }
}

/// Terraform keeps this name only to fail with advice.
fn map(_args: &[Value]) -> Outcome {
    error("map() was removed; write tomap({...})")
}

/// An unknown argument could override anything before it, but what comes after it is certain, and
/// is kept in the gap's fields.
fn merge(args: &[Value]) -> Outcome {
    let mut merged = Fields::new();
    let mut last_gap = None;
    for arg in args {
        match arg {
            Value::Null => {}
            Value::Gap(gap) => {
                merged = gap.fields().clone();
                last_gap = Some(gap);
            }
            other => merged.extend(other.fields()?.clone()),
        }
    }
    if let Some(gap) = last_gap {
        return Err(gap.clone().opaque().with_fields(merged));
    }
    let all_are_maps = !args.is_empty() && args.iter().all(Value::is_map);
    if all_are_maps && elements_have_one_type(&merged) {
        Value::mapping(MappingKind::Map, merged)
    } else {
        Value::object(merged)
    }
}

/// Compares only the outermost type of each element.
fn elements_have_one_type(fields: &Fields) -> bool {
    let mut types = fields.values().map(discriminant);
    match types.next() {
        Some(first) => types.all(|other| other == first),
        None => true,
    }
}

/// Swaps the keys and values of a map of lists: `{ a = ["x"] }` becomes `{ x = ["a"] }`.
fn transpose(args: &[Value]) -> Outcome {
    let mut keys_by_item: BTreeMap<Rc<str>, Vec<Value>> = BTreeMap::new();
    for (key, list) in args[0].fields()? {
        for item in list.texts()? {
            let keys = keys_by_item.entry(item).or_default();
            keys.push(Value::String(key.clone()));
        }
    }
    let mut transposed = Fields::new();
    for (item, keys) in keys_by_item {
        transposed.insert(item, Value::string_list(keys)?);
    }
    Value::mapping(MappingKind::Map, transposed)
}

/// Gives a map if the values are in a list, and an object if they are in a tuple.
fn zipmap(args: &[Value]) -> Outcome {
    let keys = args[0].texts().map_err(Gap::wholly_opaque)?;
    let values = ordered_items(&args[1])?;
    if keys.len() != values.len() {
        return error("the keys and values have different lengths");
    }
    let kind = match args[1].sequence_kind() {
        Some(SequenceKind::List) => MappingKind::Map,
        _ => MappingKind::Object,
    };
    let fields = keys.into_iter().zip(values.iter().cloned()).collect();
    Value::mapping(kind, fields)
}
