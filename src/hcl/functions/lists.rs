//! Functions of lists and tuples.

use super::function::{Function, MANY, Needs, error, unsupported};
use crate::hcl::holes::ANY_SEGMENT;
use crate::hcl::value::{Gap, Outcome, SequenceKind, Value};
use crate::hcl::{convert, limits};
use std::collections::BTreeSet;
use unicode_segmentation::UnicodeSegmentation;

pub const FUNCTIONS: &[Function] = &[
    Function::new("alltrue", 1..=1, alltrue),
    Function::new("anytrue", 1..=1, anytrue),
    Function::new("chunklist", 2..=2, chunklist),
    Function::new("coalesce", 1..=MANY, coalesce).needing(Needs::Outline),
    Function::new("coalescelist", 1..=MANY, coalescelist).needing(Needs::Outline),
    Function::new("compact", 1..=1, compact).needing(Needs::Outline),
    Function::new("concat", 1..=MANY, concat).needing(Needs::Outline),
    Function::new("contains", 2..=2, contains),
    Function::new("distinct", 1..=1, distinct),
    Function::new("element", 2..=2, element).needing(Needs::Outline),
    Function::new("flatten", 1..=1, flatten),
    Function::new("index", 2..=2, index),
    Function::new("length", 1..=1, length).needing(Needs::Outline),
    Function::new("list", 0..=MANY, list),
    Function::new("matchkeys", 3..=3, matchkeys),
    Function::new("one", 1..=1, one),
    Function::new("reverse", 1..=1, reverse),
    Function::new("slice", 3..=3, slice).needing(Needs::Outline),
    Function::new("sort", 1..=1, sort),
];

/// The most bytes of non-ASCII text whose graphemes `length` counts. The budget does not charge an
/// [outline](Needs::Outline) function for the size of its arguments.
const LONGEST_COUNTED_TEXT: usize = 1 << 16;

/// Returns the elements of a tuple or a list. It fails for a set, whose elements have no positions.
pub fn ordered_items(value: &Value) -> Result<&[Value], Gap> {
    match value {
        Value::Sequence(SequenceKind::Tuple | SequenceKind::List, items) => Ok(&items.content),
        other => Err(other.mismatch("a list").opaque()),
    }
}

/// Reads a position. If it is not known, it could pick any element, and so any text.
fn position(value: &Value) -> Result<i64, Gap> {
    value.to_i64().map_err(Gap::wholly_opaque)
}

/// The elements of a tuple stay in a tuple. Those of a list or a set make a list.
fn kind_for_elements_of(sequence: &Value) -> SequenceKind {
    match sequence.sequence_kind() {
        Some(SequenceKind::Tuple) => SequenceKind::Tuple,
        _ => SequenceKind::List,
    }
}

fn alltrue(args: &[Value]) -> Outcome {
    let has_false = truths(&args[0])?.contains(&false);
    Ok(Value::Bool(!has_false))
}

fn anytrue(args: &[Value]) -> Outcome {
    let has_true = truths(&args[0])?.contains(&true);
    Ok(Value::Bool(has_true))
}

/// Null counts as false. All are converted first, so a bad one fails even if the answer is clear.
fn truths(list: &Value) -> Result<Vec<bool>, Gap> {
    let truth = |item: &Value| match item {
        Value::Null => Ok(false),
        other => other.to_bool(),
    };
    list.items()?.iter().map(truth).collect()
}

fn chunklist(args: &[Value]) -> Outcome {
    let list = convert::list(args[0].items()?.to_vec())?;
    let chunk_length = match usize::try_from(args[1].to_i64()?) {
        // Zero asks for everything in one chunk.
        Ok(0) => usize::MAX,
        Ok(length) => length,
        Err(_) => return error("the size is negative"),
    };
    let chunks = list
        .items()?
        .chunks(chunk_length)
        .map(|chunk| Value::sequence(SequenceKind::List, chunk.to_vec()))
        .collect::<Result<_, _>>()?;
    Value::sequence(SequenceKind::List, chunks)
}

/// Gives the first argument that is neither null nor the empty string.
fn coalesce(args: &[Value]) -> Outcome {
    let mut args = args.to_vec();
    convert::unify(&mut args)?;
    let Some(first) = args.iter().find(|arg| !is_null_or_empty(arg)) else {
        return error("every argument is null or empty");
    };
    // A gap may turn out to be empty, so its hole must be wide enough for every other argument.
    if let Value::Gap(gap) = first
        && !args.iter().all(fits_one_segment)
    {
        return Err(gap.clone().wholly_opaque());
    }
    first.known()
}

fn is_null_or_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        _ => false,
    }
}

/// Tells whether the value is null, or text that [`ANY_SEGMENT`] can stand for.
fn fits_one_segment(value: &Value) -> bool {
    if value.is_null() {
        return true;
    }
    match value.to_text() {
        Ok(text) => !text.contains('/'),
        Err(gap) => gap.shape().chars().eq([ANY_SEGMENT]),
    }
}

fn coalescelist(args: &[Value]) -> Outcome {
    for arg in args {
        if !arg.is_null() && !ordered_items(arg)?.is_empty() {
            return Ok(arg.clone());
        }
    }
    error("every argument is empty")
}

fn compact(args: &[Value]) -> Outcome {
    let items = args[0].items().map_err(Gap::opaque)?;
    let mut kept = Vec::new();
    for item in items {
        if is_null_or_empty(item) {
            continue;
        }
        // A gap may or may not be dropped, so no position after it is known.
        let text = item.to_text().map_err(Gap::wholly_opaque)?;
        kept.push(Value::String(text));
    }
    Value::string_list(kept)
}

/// Gives a list if all arguments are lists with a type in common, and otherwise a tuple.
fn concat(args: &[Value]) -> Outcome {
    limits::check_size(args.iter().map(Value::bytes).sum())?;
    let mut items = Vec::new();
    for arg in args {
        items.extend_from_slice(ordered_items(arg).map_err(Gap::wholly_opaque)?);
    }
    let is_list = |arg: &Value| arg.sequence_kind() == Some(SequenceKind::List);
    if args.iter().all(is_list)
        && let Ok(list) = convert::list(items.clone())
    {
        return Ok(list);
    }
    Value::tuple(items)
}

fn contains(args: &[Value]) -> Outcome {
    let items = args[0].items()?;
    Ok(Value::Bool(items.contains(&args[1])))
}

fn distinct(args: &[Value]) -> Outcome {
    let list = convert::list(args[0].items()?.to_vec())?;
    let mut seen = BTreeSet::new();
    let mut kept = Vec::new();
    for item in list.items()? {
        let is_new = seen.insert(item);
        if is_new {
            kept.push(item.clone());
        }
    }
    Value::sequence(SequenceKind::List, kept)
}

/// Unlike an index in brackets, this wraps around at both ends.
fn element(args: &[Value]) -> Outcome {
    let items = ordered_items(&args[0])?;
    if items.is_empty() {
        return error("the list is empty");
    }
    let wrapped = position(&args[1])?.rem_euclid(items.len() as i64);
    items[wrapped as usize].known()
}

fn flatten(args: &[Value]) -> Outcome {
    let mut flat = Vec::new();
    flatten_into(args[0].items()?, &mut flat);
    Value::tuple(flat)
}

fn flatten_into(items: &[Value], flat: &mut Vec<Value>) {
    for item in items {
        match item {
            Value::Sequence(_, inner) => flatten_into(&inner.content, flat),
            other => flat.push(other.clone()),
        }
    }
}

fn index(args: &[Value]) -> Outcome {
    let items = ordered_items(&args[0])?;
    let wanted = &args[1];
    match items.iter().position(|item| item == wanted) {
        Some(position) => Ok(position.into()),
        None => error("no such item"),
    }
}

/// The length of a string is the number of its graphemes, the characters that a reader sees.
fn length(args: &[Value]) -> Outcome {
    match &args[0] {
        Value::String(text) if text.len() > LONGEST_COUNTED_TEXT && !text.is_ascii() => {
            unsupported("the length of a very long text")
        }
        Value::String(text) => Ok(text.graphemes(true).count().into()),
        Value::Sequence(_, items) => Ok(items.content.len().into()),
        Value::Mapping(_, fields) => Ok(fields.content.len().into()),
        other => Err(other.mismatch("a collection or a string").opaque()),
    }
}

/// Terraform keeps this name only to fail with advice.
fn list(_args: &[Value]) -> Outcome {
    error("list() was removed; write tolist([...])")
}

/// `matchkeys(values, keys, wanted)` keeps each value whose key, at the same position, is wanted.
fn matchkeys(args: &[Value]) -> Outcome {
    let values = args[0].items()?;
    let keys = args[1].items()?;
    if values.len() != keys.len() {
        return error("the keys and values have different lengths");
    }
    // Both lists of keys get one type, so that `1` matches `"1"`.
    let mut all_keys = [keys, args[2].items()?].concat();
    convert::unify(&mut all_keys)?;
    let (keys, wanted) = all_keys.split_at(keys.len());
    let wanted: BTreeSet<&Value> = wanted.iter().collect();

    let values = convert::list(values.to_vec())?;
    let mut matched = Vec::new();
    for (value, key) in values.items()?.iter().zip(keys) {
        if wanted.contains(key) {
            matched.push(value.clone());
        }
    }
    Value::sequence(SequenceKind::List, matched)
}

fn one(args: &[Value]) -> Outcome {
    match args[0].items()? {
        [] => Ok(Value::Null),
        [only] => Ok(only.clone()),
        _ => error("the list has more than one element"),
    }
}

fn reverse(args: &[Value]) -> Outcome {
    let sequence = &args[0];
    let reversed = sequence.items()?.iter().rev().cloned().collect();
    Value::sequence(kind_for_elements_of(sequence), reversed)
}

fn slice(args: &[Value]) -> Outcome {
    let sequence = &args[0];
    let items = ordered_items(sequence)?;
    let start = position(&args[1])?;
    let end = position(&args[2])?;
    if let Ok(start) = usize::try_from(start)
        && let Ok(end) = usize::try_from(end)
        && let Some(part) = items.get(start..end)
    {
        return Value::sequence(kind_for_elements_of(sequence), part.to_vec());
    }
    error("the slice is out of range")
}

/// Numbers too are sorted as strings, so `10` comes before `9`.
fn sort(args: &[Value]) -> Outcome {
    let mut texts = args[0].texts()?;
    texts.sort();
    Value::string_list(texts.into_iter().map(Value::String))
}
