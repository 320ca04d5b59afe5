use super::{Function, Needs, unsupported};
use crate::hcl::{Gap, Outcome, Value, convert};

pub const FUNCTIONS: &[Function] = &[
    Function::new("nonsensitive", 1..=1, |a| a[0].known()).needing(Needs::Outline),
    Function::new("sensitive", 1..=1, |a| a[0].known()).needing(Needs::Outline),
    Function::new("tobool", 1..=1, |a| {
        unless_null(&a[0], |value| match value {
            Value::String(text) if !matches!(&**text, "true" | "false") => {
                Err(value.mismatch("a bool"))
            }
            _ => value.to_bool().map(Value::Bool),
        })
    }),
    Function::new("tolist", 1..=1, |a| {
        unless_null(&a[0], |value| convert::list(value.items()?.to_vec()))
    }),
    Function::new("tomap", 1..=1, |a| {
        unless_null(&a[0], |value| {
            convert::map(value.fields().map_err(Gap::opaque)?)
        })
    }),
    Function::new("tonumber", 1..=1, |a| {
        unless_null(&a[0], |value| value.to_number().map(Value::Number))
    }),
    Function::new("toset", 1..=1, |a| {
        unless_null(&a[0], |value| convert::set(value.items()?.to_vec()))
    }),
    Function::new("tostring", 1..=1, |a| {
        unless_null(&a[0], |value| value.to_text().map(Value::String))
    })
    .needing(Needs::Text(|_| true)),
];

/// In this library the result depends on the null's type, which we do not track.
fn unless_null(value: &Value, convert: fn(&Value) -> Outcome) -> Outcome {
    if value.is_null() {
        unsupported("converting null")
    } else {
        convert(value)
    }
}
