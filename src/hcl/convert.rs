//! Type unification: what makes `true ? 1 : "a"` a string, and a tuple a list or a set.

use super::value::{MappingKind, SequenceKind};
use super::{Fields, Gap, Outcome, Value};

/// Converts the values to one type. Nulls, gaps and records fit any.
pub fn unify(values: &mut [Value]) -> Result<(), Gap> {
    let typed = |value: &Value| !matches!(value, Value::Null | Value::Gap(_) | Value::Record(_));
    let mut unified: Vec<Value> = values
        .iter()
        .filter(|value| typed(value))
        .cloned()
        .collect();
    let all = |test: fn(&Value) -> bool| unified.iter().all(test);
    if unified.len() < 2
        || all(|v| matches!(v, Value::Bool(_)))
        || all(|v| matches!(v, Value::Number(_)))
    {
        return Ok(());
    }
    if all(|value| matches!(value, Value::Sequence(..))) {
        unified = unify_sequences(&unified)?;
    } else if all(|value| matches!(value, Value::Mapping(..))) {
        unified = unify_mappings(&unified)?;
    } else if unified
        .iter()
        .any(|value| matches!(value, Value::String(_)))
    {
        unified = unified
            .iter()
            .map(|value| value.to_text().map(Value::String))
            .collect::<Result<_, _>>()?;
    } else {
        return Err(Gap::error("these values have no type in common"));
    }
    values
        .iter_mut()
        .filter(|value| typed(value))
        .zip(unified)
        .for_each(|(slot, value)| *slot = value);
    Ok(())
}

/// Unifies the elements of several collections: position by position, or all of them together.
fn unify_elements(collections: &[Value], by_position: bool) -> Result<Vec<Vec<Value>>, Gap> {
    let mut rows: Vec<Vec<Value>> = collections
        .iter()
        .map(|each| each.elements().cloned().collect())
        .collect();
    let width = if by_position { rows[0].len() } else { 1 };
    for column in 0..width {
        let mut slots: Vec<&mut Value> = if by_position {
            rows.iter_mut().map(|row| &mut row[column]).collect()
        } else {
            rows.iter_mut().flatten().collect()
        };
        let mut cells: Vec<Value> = slots.iter().map(|slot| (**slot).clone()).collect();
        unify(&mut cells)?;
        slots
            .iter_mut()
            .zip(cells)
            .for_each(|(slot, cell)| **slot = cell);
    }
    Ok(rows)
}

fn unify_sequences(values: &[Value]) -> Result<Vec<Value>, Gap> {
    let has = |wanted| {
        values
            .iter()
            .any(|value| matches!(value, Value::Sequence(kind, _) if *kind == wanted))
    };
    let length = values[0].items()?.len();
    let kind = if has(SequenceKind::List) {
        SequenceKind::List
    } else if has(SequenceKind::Set) {
        SequenceKind::Set
    } else if values
        .iter()
        .all(|value| value.items().is_ok_and(|items| items.len() == length))
    {
        SequenceKind::Tuple
    } else {
        SequenceKind::List
    };
    let rows = unify_elements(values, kind == SequenceKind::Tuple)?.into_iter();
    rows.map(|row| {
        if kind == SequenceKind::Set {
            set(row)
        } else {
            Value::sequence(kind, row)
        }
    })
    .collect()
}

fn unify_mappings(values: &[Value]) -> Result<Vec<Value>, Gap> {
    let first = values[0].fields()?;
    let alike = values.iter().all(
        |value| matches!(value, Value::Mapping(MappingKind::Object, other) if other.content.keys().eq(first.keys())),
    );
    let kind = if alike {
        MappingKind::Object
    } else {
        MappingKind::Map
    };
    let rows = values.iter().zip(unify_elements(values, alike)?);
    rows.map(|(value, row)| {
        Value::mapping(kind, value.fields()?.keys().cloned().zip(row).collect())
    })
    .collect()
}

pub fn list(mut items: Vec<Value>) -> Outcome {
    unify(&mut items)?;
    Value::sequence(SequenceKind::List, items)
}

pub fn map(fields: &Fields) -> Outcome {
    let mut elements: Vec<Value> = fields.values().cloned().collect();
    unify(&mut elements)?;
    Value::mapping(
        MappingKind::Map,
        fields.keys().cloned().zip(elements).collect(),
    )
}

pub fn set(mut items: Vec<Value>) -> Outcome {
    if let Some(gap) = items.iter().flat_map(Value::gaps).next() {
        return Err(gap.opaque());
    }
    unify(&mut items)?;
    items.sort();
    items.dedup();
    if items.len() > 1 && matches!(items[0], Value::Sequence(..) | Value::Mapping(..)) {
        let mut keyed = items
            .into_iter()
            .map(|item| Ok((set_key(&item)?, item)))
            .collect::<Result<Vec<_>, Gap>>()?;
        keyed.sort();
        items = keyed.into_iter().map(|(_, item)| item).collect();
    }
    Value::sequence(SequenceKind::Set, items)
}

/// The text by which HCL orders collections within a set.
fn set_key(value: &Value) -> Result<String, Gap> {
    let simple = |text: &str| text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    Ok(match value {
        Value::Null => "~".into(),
        Value::Bool(value) => if *value { "T" } else { "F" }.into(),
        Value::Number(number) if number.text()?.len() < 10 => number.text()?,
        Value::String(text) if simple(text) => {
            format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
        }
        Value::Sequence(kind, _) if *kind != SequenceKind::Tuple => {
            format!("[{}]", element_keys(value)?)
        }
        Value::Sequence(..) | Value::Mapping(MappingKind::Object, _) => {
            format!("<{}>", element_keys(value)?)
        }
        _ => return Err(Gap::unknown("the order of this set is not certain")),
    })
}

fn element_keys(collection: &Value) -> Result<String, Gap> {
    collection
        .elements()
        .map(|element| Ok(set_key(element)? + ";"))
        .collect()
}
