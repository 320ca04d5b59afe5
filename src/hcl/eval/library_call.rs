//! Calls a function of the library, with arguments that may not be wholly known.

use super::records;
use super::scope::Scope;
use crate::hcl::functions::function::{Function, Needs};
use crate::hcl::holes::{self, ANY_SEGMENT, ANY_TEXT};
use crate::hcl::limits::ELEMENT_BYTES;
use crate::hcl::value::{Gap, Outcome, Value};
use std::rc::Rc;

/// Calls the function as its [`Needs`] allow, and charges the budget for the work.
pub fn call(scope: &Scope<'_>, function: &Function, args: Vec<Value>) -> Outcome {
    function.check_arity(args.len())?;
    match function.needs {
        Needs::Outline => call_with_outlines(scope, function, args),
        Needs::Everything | Needs::Text { .. } => call_with_whole_values(scope, function, args),
    }
}

/// The function does not look into elements, so only the top level is opened and paid for.
fn call_with_outlines(scope: &Scope<'_>, function: &Function, args: Vec<Value>) -> Outcome {
    let args: Vec<Value> = args
        .into_iter()
        .map(|arg| records::open(scope.host, arg).unwrap_or_else(Value::Gap))
        .collect();
    let outcome = (function.run)(&args).and_then(|value| value.known());
    let element_count = match &outcome {
        Ok(Value::Sequence(_, items)) => items.content.len(),
        Ok(Value::Mapping(_, fields)) => fields.content.len(),
        _ => 0,
    };
    scope.host.budget().spend(element_count)?;
    outcome
}

fn call_with_whole_values(scope: &Scope<'_>, function: &Function, args: Vec<Value>) -> Outcome {
    let args: Vec<Value> = args
        .into_iter()
        .map(|arg| records::open_all(scope.host, &arg).unwrap_or_else(Value::Gap))
        .collect();
    let argument_bytes: usize = args.iter().map(Value::bytes).sum();
    scope.host.budget().spend(argument_bytes / ELEMENT_BYTES)?;

    let worst_gap = args.iter().flat_map(Value::gaps).reduce(Gap::or_worse);
    if let Some(gap) = worst_gap {
        return Err(gap_of_result(function, &args, gap));
    }
    let result = (function.run)(&args)?;
    scope.spend_bytes(result.bytes())?;
    scope.host.review_result(function.name, &args, result)
}

/// Says what can be said of a call whose arguments hold gaps, of which `worst` is reported.
fn gap_of_result(function: &Function, args: &[Value], worst: Gap) -> Gap {
    let gap = worst.opaque();
    if let Some(shape) = shape_of_result(function, args) {
        gap.shaped(&*shape)
    } else if args.iter().any(may_hold_slash) {
        gap.shaped(ANY_TEXT)
    } else {
        gap.shaped(ANY_SEGMENT)
    }
}

/// Runs a function of text on the shapes of its arguments, if that gives the shape of its result.
fn shape_of_result(function: &Function, args: &[Value]) -> Option<Rc<str>> {
    let Needs::Text { keeps_holes } = function.needs else {
        return None;
    };
    if !keeps_holes(args) {
        return None;
    }
    let shapes: Result<Vec<Value>, Gap> = args.iter().map(with_shapes_for_gaps).collect();
    match (function.run)(&shapes.ok()?) {
        Ok(Value::String(shape)) if holes::has_holes(&shape) => Some(shape),
        _ => None,
    }
}

fn with_shapes_for_gaps(value: &Value) -> Outcome {
    match value {
        Value::Gap(gap) => Ok(gap.shape().into()),
        other => other.map_elements(with_shapes_for_gaps),
    }
}

fn may_hold_slash(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains('/'),
        Value::Gap(gap) => holes::may_hold_slash(gap.shape()),
        other => other.elements().any(may_hold_slash),
    }
}
