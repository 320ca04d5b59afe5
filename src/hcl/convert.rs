//! Type unification, which makes `true ? 1 : "a"` a string, and a tuple a list or a set.
//!
//! HCL unifies types and then converts the values. We keep no types apart from the values, so we do
//! both at once.

use super::value::{Fields, Gap, MappingKind, Outcome, SequenceKind, Value};

/// Makes a list, as `tolist` does. It fails if the items have no type in common.
pub fn list(mut items: Vec<Value>) -> Outcome {
    unify(&mut items)?;
    Value::sequence(SequenceKind::List, items)
}

/// Makes a map, as `tomap` does. It fails if the elements have no type in common.
pub fn map(fields: &Fields) -> Outcome {
    let mut elements: Vec<Value> = fields.values().cloned().collect();
    unify(&mut elements)?;
    let unified = fields.keys().cloned().zip(elements).collect();
    Value::mapping(MappingKind::Map, unified)
}

/// Makes a set in HCL's order, as `toset` does. It fails if the items have no type in common.
///
/// One gap spoils the whole set, since it could stand anywhere in the order, or be a repeat.
pub fn set(mut items: Vec<Value>) -> Outcome {
    if let Some(gap) = items.iter().flat_map(Value::gaps).next() {
        return Err(gap.opaque());
    }
    unify(&mut items)?;
    items.sort();
    items.dedup();
    if items.len() > 1 && (is_sequence(&items[0]) || is_mapping(&items[0])) {
        items = sort_by_set_key(items)?;
    }
    Value::sequence(SequenceKind::Set, items)
}

/// Converts the values to one type, in place. Nulls, gaps and records fit any type, and are left.
///
/// It fails if there is no such type, as for a bool and a number.
pub fn unify(values: &mut [Value]) -> Result<(), Gap> {
    let typed: Vec<Value> = values
        .iter()
        .filter(|value| has_type(value))
        .cloned()
        .collect();
    if typed.len() < 2 || typed.iter().all(is_bool) || typed.iter().all(is_number) {
        return Ok(());
    }
    let unified = if typed.iter().all(is_sequence) {
        unify_sequences(&typed)?
    } else if typed.iter().all(is_mapping) {
        unify_mappings(&typed)?
    } else if typed.iter().any(is_string) {
        convert_to_strings(&typed)?
    } else {
        return Err(Gap::error("these values have no type in common"));
    };
    let slots = values.iter_mut().filter(|value| has_type(value));
    for (slot, value) in slots.zip(unified) {
        *slot = value;
    }
    Ok(())
}

fn has_type(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Gap(_) | Value::Record(_))
}

fn is_bool(value: &Value) -> bool {
    matches!(value, Value::Bool(_))
}

fn is_number(value: &Value) -> bool {
    matches!(value, Value::Number(_))
}

fn is_string(value: &Value) -> bool {
    matches!(value, Value::String(_))
}

fn is_sequence(value: &Value) -> bool {
    matches!(value, Value::Sequence(..))
}

fn is_mapping(value: &Value) -> bool {
    matches!(value, Value::Mapping(..))
}

fn convert_to_strings(values: &[Value]) -> Result<Vec<Value>, Gap> {
    values
        .iter()
        .map(|value| value.to_text().map(Value::String))
        .collect()
}

fn unify_sequences(sequences: &[Value]) -> Result<Vec<Value>, Gap> {
    let kind = common_sequence_kind(sequences)?;
    let mut rows = rows_of(sequences);
    match kind {
        SequenceKind::Tuple => unify_each_column(&mut rows)?,
        SequenceKind::List | SequenceKind::Set => unify_all_cells(&mut rows)?,
    }
    rows.into_iter()
        .map(|row| match kind {
            SequenceKind::Set => set(row),
            SequenceKind::Tuple | SequenceKind::List => Value::sequence(kind, row),
        })
        .collect()
}

/// A list wins over a set, and a set over a tuple. Tuples of different lengths become lists.
fn common_sequence_kind(sequences: &[Value]) -> Result<SequenceKind, Gap> {
    for kind in [SequenceKind::List, SequenceKind::Set] {
        if sequences.iter().any(|it| it.sequence_kind() == Some(kind)) {
            return Ok(kind);
        }
    }
    let length = sequences[0].items()?.len();
    for tuple in sequences {
        if tuple.items()?.len() != length {
            return Ok(SequenceKind::List);
        }
    }
    Ok(SequenceKind::Tuple)
}

fn unify_mappings(mappings: &[Value]) -> Result<Vec<Value>, Gap> {
    let kind = common_mapping_kind(mappings)?;
    let mut rows = rows_of(mappings);
    match kind {
        MappingKind::Object => unify_each_column(&mut rows)?,
        MappingKind::Map => unify_all_cells(&mut rows)?,
    }
    mappings
        .iter()
        .zip(rows)
        .map(|(mapping, row)| {
            let keys = mapping.fields()?.keys().cloned();
            Value::mapping(kind, keys.zip(row).collect())
        })
        .collect()
}

/// Objects with the same attributes stay objects. Any other mappings become maps.
fn common_mapping_kind(mappings: &[Value]) -> Result<MappingKind, Gap> {
    let first = mappings[0].fields()?;
    for mapping in mappings {
        if mapping.is_map() || !mapping.fields()?.keys().eq(first.keys()) {
            return Ok(MappingKind::Map);
        }
    }
    Ok(MappingKind::Object)
}

/// Lays out the elements as a table, with a row for each collection.
fn rows_of(collections: &[Value]) -> Vec<Vec<Value>> {
    collections
        .iter()
        .map(|collection| collection.elements().cloned().collect())
        .collect()
}

/// Gives each position a type of its own, as in tuples and objects. The rows are equally long.
fn unify_each_column(rows: &mut [Vec<Value>]) -> Result<(), Gap> {
    for column in 0..rows[0].len() {
        let mut cells: Vec<Value> = rows.iter().map(|row| row[column].clone()).collect();
        unify(&mut cells)?;
        for (row, cell) in rows.iter_mut().zip(cells) {
            row[column] = cell;
        }
    }
    Ok(())
}

/// Gives all elements one type, as in lists, sets and maps.
fn unify_all_cells(rows: &mut [Vec<Value>]) -> Result<(), Gap> {
    let mut cells = rows.concat();
    unify(&mut cells)?;
    for (slot, cell) in rows.iter_mut().flatten().zip(cells) {
        *slot = cell;
    }
    Ok(())
}

fn sort_by_set_key(items: Vec<Value>) -> Result<Vec<Value>, Gap> {
    let mut keyed = items
        .into_iter()
        .map(|item| Ok((set_key(&item)?, item)))
        .collect::<Result<Vec<_>, Gap>>()?;
    keyed.sort();
    Ok(keyed.into_iter().map(|(_key, item)| item).collect())
}

/// Returns the text by which HCL orders the collections within a set.
///
/// It is unknown wherever we cannot promise Go's spelling: for maps, for long numbers, and for text
/// that is not printable ASCII.
fn set_key(value: &Value) -> Result<String, Gap> {
    /// HCL rounds a number in a key to this many digits.
    const KEY_DIGITS: usize = 10;
    match value {
        Value::Null => Ok("~".into()),
        Value::Bool(true) => Ok("T".into()),
        Value::Bool(false) => Ok("F".into()),
        Value::Number(number) if number.text()?.len() < KEY_DIGITS => Ok(number.text()?),
        Value::String(text) if is_printable_ascii(text) => {
            let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
            Ok(format!("\"{escaped}\""))
        }
        Value::Sequence(SequenceKind::List | SequenceKind::Set, _) => {
            Ok(format!("[{}]", element_keys(value)?))
        }
        Value::Sequence(SequenceKind::Tuple, _) | Value::Mapping(MappingKind::Object, _) => {
            Ok(format!("<{}>", element_keys(value)?))
        }
        _ => Err(Gap::unknown("the order of this set is not certain")),
    }
}

fn element_keys(collection: &Value) -> Result<String, Gap> {
    collection
        .elements()
        .map(|element| Ok(set_key(element)? + ";"))
        .collect()
}

/// Tells whether `text` is all printable ASCII, which Go quotes in a way that we can predict.
pub fn is_printable_ascii(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}
