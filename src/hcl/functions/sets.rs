//! Functions of sets. Each also takes lists and tuples.

use super::function::{Function, MANY};
use crate::hcl::convert;
use crate::hcl::limits::{self, ELEMENT_BYTES};
use crate::hcl::value::{Gap, Outcome, SequenceKind, Value};
use std::collections::BTreeSet;

pub const FUNCTIONS: &[Function] = &[
    Function::new("setintersection", 1..=MANY, setintersection),
    Function::new("setproduct", 2..=MANY, setproduct),
    Function::new("setsubtract", 2..=2, setsubtract),
    Function::new("setunion", 1..=MANY, setunion),
];

type Set = BTreeSet<Value>;

fn setintersection(args: &[Value]) -> Outcome {
    combine(args, |left, right| left & right)
}

fn setsubtract(args: &[Value]) -> Outcome {
    combine(args, |left, right| left - right)
}

fn setunion(args: &[Value]) -> Outcome {
    convert::set(items_of_each(args)?.concat())
}

/// Folds the arguments from the left. They get one element type first, so `1` matches `"1"`.
fn combine(args: &[Value], operation: fn(&Set, &Set) -> Set) -> Outcome {
    let mut sets = convert_each(args, convert::set)?;
    convert::unify(&mut sets)?;
    let combined = sets
        .iter()
        .map(|set| set.elements().cloned().collect::<Set>())
        .reduce(|left, right| operation(&left, &right))
        .unwrap_or_default();
    convert::set(combined.into_iter().collect())
}

/// Gives every combination of one element from each argument. The result is a set if any argument
/// is one, and otherwise a list.
fn setproduct(args: &[Value]) -> Outcome {
    let lists = convert_each(args, convert::list)?;
    let lists = items_of_each(&lists)?;
    let lengths = lists.iter().map(|list| list.len());
    let count = lengths.fold(1, usize::saturating_mul);
    let bytes_per_combination = (lists.len() + 1) * ELEMENT_BYTES;
    limits::check_size(count.saturating_mul(bytes_per_combination))?;

    let combinations = (0..count)
        .map(|number| nth_combination(&lists, number))
        .collect::<Result<_, _>>()?;
    let is_set = |arg: &Value| arg.sequence_kind() == Some(SequenceKind::Set);
    if args.iter().any(is_set) {
        convert::set(combinations)
    } else {
        Value::sequence(SequenceKind::List, combinations)
    }
}

/// Reads `number` as an odometer with a wheel for each list, of which the last turns fastest.
fn nth_combination(lists: &[&[Value]], mut number: usize) -> Outcome {
    let mut combination = Vec::with_capacity(lists.len());
    for list in lists.iter().rev() {
        combination.push(list[number % list.len()].clone());
        number /= list.len();
    }
    combination.reverse();
    Value::tuple(combination)
}

fn items_of_each(sequences: &[Value]) -> Result<Vec<&[Value]>, Gap> {
    sequences.iter().map(Value::items).collect()
}

fn convert_each(args: &[Value], convert: fn(Vec<Value>) -> Outcome) -> Result<Vec<Value>, Gap> {
    args.iter()
        .map(|arg| convert(arg.items()?.to_vec()))
        .collect()
}
