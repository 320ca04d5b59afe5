use super::{Function, MANY};
use crate::hcl::value::SequenceKind;
use crate::hcl::{Gap, Outcome, Value, convert, limits};
use std::collections::BTreeSet;

pub const FUNCTIONS: &[Function] = &[
    Function::new("setintersection", 1..=MANY, |a| {
        combine(a, |left, right| left & right)
    }),
    Function::new("setproduct", 2..=MANY, product),
    Function::new("setsubtract", 2..=2, |a| {
        combine(a, |left, right| left - right)
    }),
    Function::new("setunion", 1..=MANY, |a| {
        convert::set(
            a.iter()
                .map(Value::items)
                .collect::<Result<Vec<_>, _>>()?
                .concat(),
        )
    }),
];

type Set = BTreeSet<Value>;

fn combine(args: &[Value], operation: fn(&Set, &Set) -> Set) -> Outcome {
    let mut sets = args
        .iter()
        .map(|arg| convert::set(arg.items()?.to_vec()))
        .collect::<Result<Vec<_>, Gap>>()?;
    convert::unify(&mut sets)?;
    let sets = sets
        .iter()
        .map(|set| set.elements().cloned().collect::<Set>());
    convert::set(
        sets.reduce(|left, right| operation(&left, &right))
            .unwrap_or_default()
            .into_iter()
            .collect(),
    )
}

fn product(args: &[Value]) -> Outcome {
    let lists = args
        .iter()
        .map(|arg| convert::list(arg.items()?.to_vec()))
        .collect::<Result<Vec<_>, Gap>>()?;
    let lists = lists
        .iter()
        .map(Value::items)
        .collect::<Result<Vec<_>, _>>()?;
    let count = lists
        .iter()
        .fold(1usize, |count, list| count.saturating_mul(list.len()));
    limits::check_size(count.saturating_mul((lists.len() + 1) * limits::ELEMENT_BYTES))?;
    let row = |mut number: usize| {
        let mut pick = |list: &&[Value]| {
            let item = list[number % list.len()].clone();
            number /= list.len();
            item
        };
        let mut row: Vec<Value> = lists.iter().rev().map(&mut pick).collect();
        row.reverse();
        Value::tuple(row)
    };
    let rows = (0..count).map(row).collect::<Result<_, _>>()?;
    if args
        .iter()
        .any(|arg| matches!(arg, Value::Sequence(SequenceKind::Set, _)))
    {
        return convert::set(rows);
    }
    Value::sequence(SequenceKind::List, rows)
}
