//! Functions of numbers.

use super::function::{Function, MANY, error, unsupported};
use crate::hcl::number::{Arithmetic, Number};
use crate::hcl::value::{Gap, Outcome, SequenceKind, Value};
use bigdecimal::RoundingMode;
use bigdecimal::num_bigint::BigInt;
use std::cmp::Ordering;
use std::rc::Rc;

pub const FUNCTIONS: &[Function] = &[
    Function::new("abs", 1..=1, abs),
    Function::new("ceil", 1..=1, ceil),
    Function::new("floor", 1..=1, floor),
    Function::new("log", 2..=2, log),
    Function::new("max", 1..=MANY, max),
    Function::new("min", 1..=MANY, min),
    Function::new("parseint", 2..=2, parseint),
    Function::new("pow", 2..=2, pow),
    Function::new("range", 1..=3, range),
    Function::new("signum", 1..=1, signum),
    Function::new("sum", 1..=1, sum),
];

/// The most numbers that `range` gives. This limit is Terraform's own.
const LONGEST_RANGE: usize = 1024;
/// The most characters that `parseint` reads. This limit is ours.
const LONGEST_INTEGER: usize = 256;

fn abs(args: &[Value]) -> Outcome {
    let number = args[0].to_number()?;
    if number.is_negative() {
        Ok(number.negated().into())
    } else {
        Ok(Value::Number(number))
    }
}

fn ceil(args: &[Value]) -> Outcome {
    let number = args[0].to_number()?;
    Ok(number.rounded(RoundingMode::Ceiling)?.into())
}

fn floor(args: &[Value]) -> Outcome {
    let number = args[0].to_number()?;
    Ok(number.rounded(RoundingMode::Floor)?.into())
}

/// Terraform too computes this with 64-bit floats.
fn log(args: &[Value]) -> Outcome {
    let number = args[0].to_number()?.to_f64();
    let base = args[1].to_number()?.to_f64();
    Ok(Number::from_f64(number.ln() / base.ln())?.into())
}

/// Terraform too computes this with 64-bit floats.
fn pow(args: &[Value]) -> Outcome {
    let base = args[0].to_number()?.to_f64();
    let exponent = args[1].to_number()?.to_f64();
    Ok(Number::from_f64(base.powf(exponent))?.into())
}

fn max(args: &[Value]) -> Outcome {
    extreme(args, Ordering::Greater)
}

fn min(args: &[Value]) -> Outcome {
    extreme(args, Ordering::Less)
}

fn extreme(args: &[Value], better: Ordering) -> Outcome {
    let mut best = args[0].to_number()?;
    for arg in &args[1..] {
        let number = arg.to_number()?;
        if number.compare(&best)? == better {
            best = number;
        }
    }
    Ok(Value::Number(best))
}

fn parseint(args: &[Value]) -> Outcome {
    // Unlike other functions, this one does not take a number in place of a string.
    let Value::String(text) = &args[0] else {
        return Err(args[0].mismatch("a string"));
    };
    let base = args[1].to_i64()?;
    if !(2..=62).contains(&base) {
        return error("the base must be from 2 to 62");
    }
    if text.len() > LONGEST_INTEGER {
        return unsupported("so long a number");
    }
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let Some(mut integer) = parse_digits(digits, base) else {
        return error(format_args!("this is not a whole number in base {base}"));
    };
    if text.starts_with('-') {
        integer = -integer;
    }
    Ok(Number::from_integer(integer)?.into())
}

fn parse_digits(digits: &str, base: i64) -> Option<BigInt> {
    if digits.is_empty() {
        return None;
    }
    let mut total = BigInt::ZERO;
    for digit in digits.chars() {
        total = total * base + digit_value(digit, base)?;
    }
    Some(total)
}

/// In Go, case does not matter up to base 36. Above it, the capitals follow the small letters.
fn digit_value(digit: char, base: i64) -> Option<i64> {
    const LETTERS: i64 = 26;
    let mut value = i64::from(digit.to_digit(36)?);
    if base > 36 && digit.is_ascii_uppercase() {
        value += LETTERS;
    }
    (value < base).then_some(value)
}

/// Takes `range(end)`, `range(start, end)` or `range(start, end, step)`. The end is left out.
fn range(args: &[Value]) -> Outcome {
    let (start, end) = match args {
        [end] => (Number::from(0), owned_number(end)?),
        _ => (owned_number(&args[0])?, owned_number(&args[1])?),
    };
    let side_of_end = start.compare(&end)?;
    let counts_down = side_of_end.is_gt();
    let step = match args.get(2) {
        Some(step) => owned_number(step)?,
        None if counts_down => Number::from(-1),
        None => Number::from(1),
    };
    if side_of_end.is_eq() {
        return Value::sequence(SequenceKind::List, Vec::new());
    }
    if step.is_negative() != counts_down {
        return error("the step leads away from the end");
    }

    let mut numbers = Vec::new();
    let mut current = start;
    while current.compare(&end)? == side_of_end {
        if numbers.len() == LONGEST_RANGE {
            return error(format_args!(
                "a range holds at most {LONGEST_RANGE} numbers"
            ));
        }
        let next = current.apply(Arithmetic::Add, &step)?;
        numbers.push(Value::from(current));
        current = next;
    }
    Value::sequence(SequenceKind::List, numbers)
}

fn owned_number(value: &Value) -> Result<Number, Gap> {
    value.to_number().map(Rc::unwrap_or_clone)
}

/// Terraform takes only a whole number here.
fn signum(args: &[Value]) -> Outcome {
    let number = args[0].to_i64()?;
    Ok(Number::from(number.signum()).into())
}

fn sum(args: &[Value]) -> Outcome {
    let items = args[0].items()?;
    if items.is_empty() {
        return error("the list is empty");
    }
    let mut total = Number::from(0);
    for item in items {
        let Value::Number(number) = item else {
            return unsupported("a sum of anything but numbers");
        };
        total = total.apply(Arithmetic::Add, number)?;
    }
    Ok(total.into())
}
