use super::{Function, MANY, error, unsupported};
use crate::hcl::number::{Arithmetic, Number};
use crate::hcl::value::SequenceKind;
use crate::hcl::{Outcome, Value};
use bigdecimal::RoundingMode;
use bigdecimal::num_bigint::BigInt;
use std::cmp::Ordering;

/// The library's own limit.
const LONGEST_RANGE: usize = 1024;

pub const FUNCTIONS: &[Function] = &[
    Function::new("abs", 1..=1, |a| {
        let number = a[0].to_number()?;
        Ok(if number.is_negative() {
            number.negated().into()
        } else {
            Value::Number(number)
        })
    }),
    Function::new("ceil", 1..=1, |a| {
        Ok(a[0].to_number()?.rounded(RoundingMode::Ceiling)?.into())
    }),
    Function::new("floor", 1..=1, |a| {
        Ok(a[0].to_number()?.rounded(RoundingMode::Floor)?.into())
    }),
    Function::new("log", 2..=2, |a| {
        let (number, base) = (a[0].to_number()?.to_f64(), a[1].to_number()?.to_f64());
        Ok(Number::from_f64(number.ln() / base.ln())?.into())
    }),
    Function::new("max", 1..=MANY, |a| extreme(a, Ordering::Greater)),
    Function::new("min", 1..=MANY, |a| extreme(a, Ordering::Less)),
    Function::new("parseint", 2..=2, parse_integer),
    Function::new("pow", 2..=2, |a| {
        Ok(Number::from_f64(a[0].to_number()?.to_f64().powf(a[1].to_number()?.to_f64()))?.into())
    }),
    Function::new("range", 1..=3, range),
    Function::new("signum", 1..=1, |a| {
        Ok(Number::from(a[0].to_i64()?.signum()).into())
    }),
    Function::new("sum", 1..=1, sum),
];

fn extreme(args: &[Value], wanted: Ordering) -> Outcome {
    let mut best = args[0].to_number()?;
    for arg in &args[1..] {
        let number = arg.to_number()?;
        if number.compare(&best)? == wanted {
            best = number;
        }
    }
    Ok(Value::Number(best))
}

fn parse_integer(args: &[Value]) -> Outcome {
    let Value::String(text) = &args[0] else {
        return Err(args[0].mismatch("a string"));
    };
    let base @ 2..=62 = args[1].to_i64()? else {
        return error("the base must be from 2 to 62");
    };
    if text.len() > 256 {
        return unsupported("so long a number");
    }
    let digit = |letter: char| {
        let beyond_lower_case = if base > 36 && letter.is_ascii_uppercase() {
            26
        } else {
            0
        };
        letter
            .to_digit(36)
            .map(|digit| i64::from(digit) + beyond_lower_case)
            .filter(|digit| *digit < base)
    };
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    match digits.chars().try_fold(BigInt::ZERO, |total, letter| {
        Some(total * base + digit(letter)?)
    }) {
        Some(size) if !digits.is_empty() => {
            Ok(Number::from_integer(if text.starts_with('-') { -size } else { size })?.into())
        }
        _ => error(format_args!("this is not a whole number in base {base}")),
    }
}

fn range(args: &[Value]) -> Outcome {
    let number = |index: usize| args[index].to_number().map(|number| (*number).clone());
    let (mut next, end) = if args.len() == 1 {
        (Number::from(0), number(0)?)
    } else {
        (number(0)?, number(1)?)
    };
    let direction = next.compare(&end)?;
    let step = if args.len() == 3 {
        number(2)?
    } else {
        Number::from(if direction.is_gt() { -1 } else { 1 })
    };
    if direction.is_ne() && step.is_negative() != direction.is_gt() {
        return error("the step leads away from the end");
    }
    let mut numbers = Vec::new();
    while direction.is_ne() && next.compare(&end)? == direction {
        if numbers.len() == LONGEST_RANGE {
            return error(format_args!(
                "a range holds at most {LONGEST_RANGE} numbers"
            ));
        }
        let following = next.apply(Arithmetic::Add, &step)?;
        numbers.push(std::mem::replace(&mut next, following).into());
    }
    Value::sequence(SequenceKind::List, numbers)
}

fn sum(args: &[Value]) -> Outcome {
    let items = args[0].items()?;
    if items.is_empty() {
        return error("the list is empty");
    }
    let add = |total: Number, item: &Value| match item {
        Value::Number(number) => total.apply(Arithmetic::Add, number),
        _ => unsupported("a sum of anything but numbers"),
    };
    Ok(items.iter().try_fold(Number::from(0), add)?.into())
}
