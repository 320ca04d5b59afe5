//! Functions that change a value's type or its marks.

use super::function::{ALWAYS_KEEPS_HOLES, Function, Needs, unsupported};
use crate::hcl::convert;
use crate::hcl::value::{Gap, Outcome, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("nonsensitive", 1..=1, unchanged).needing(Needs::Outline),
    Function::new("sensitive", 1..=1, unchanged).needing(Needs::Outline),
    Function::new("tobool", 1..=1, tobool),
    Function::new("tolist", 1..=1, tolist),
    Function::new("tomap", 1..=1, tomap),
    Function::new("tonumber", 1..=1, tonumber),
    Function::new("toset", 1..=1, toset),
    Function::new("tostring", 1..=1, tostring).needing(ALWAYS_KEEPS_HOLES),
];

/// We do not track which values are marked as sensitive.
fn unchanged(args: &[Value]) -> Outcome {
    args[0].known()
}

/// This is stricter than the implicit conversion, which also takes `"1"` and `"0"`.
fn tobool(args: &[Value]) -> Outcome {
    let value = not_null(&args[0])?;
    if let Value::String(text) = value
        && !matches!(&**text, "true" | "false")
    {
        return Err(value.mismatch("a bool"));
    }
    value.to_bool().map(Value::Bool)
}

fn tolist(args: &[Value]) -> Outcome {
    let items = not_null(&args[0])?.items()?;
    convert::list(items.to_vec())
}

fn tomap(args: &[Value]) -> Outcome {
    let fields = not_null(&args[0])?.fields().map_err(Gap::opaque)?;
    convert::map(fields)
}

fn tonumber(args: &[Value]) -> Outcome {
    not_null(&args[0])?.to_number().map(Value::Number)
}

fn toset(args: &[Value]) -> Outcome {
    let items = not_null(&args[0])?.items()?;
    convert::set(items.to_vec())
}

fn tostring(args: &[Value]) -> Outcome {
    not_null(&args[0])?.to_text().map(Value::String)
}

/// In Terraform 0.15, what a null converts to depends on its type, which we do not track.
fn not_null(value: &Value) -> Result<&Value, Gap> {
    if value.is_null() {
        return unsupported("converting null");
    }
    Ok(value)
}
