//! Evaluates the arguments of a call, and finds out whose function it is.

use super::scope::Scope;
use super::{access, files, library_call, records, try_can};
use crate::hcl::decoder::Decoder;
use crate::hcl::functions::library;
use crate::hcl::problem::Kind;
use crate::hcl::syntax::{Call, Node};
use crate::hcl::value::{Gap, Outcome, Value};

/// Evaluates a call. A function that neither we nor the host have gives an unknown, and not an
/// error, since Terragrunt may have it.
pub fn evaluate(scope: &mut Scope<'_>, call: &Call) -> Outcome {
    // These two take their arguments unevaluated.
    if !call.expands_last {
        match (call.name.as_str(), call.args.as_slice()) {
            ("try", attempts @ [_, ..]) => return try_can::first_success(scope, attempts),
            ("can", [attempt]) => return try_can::succeeds(scope, attempt),
            _ => {}
        }
    }
    if let Some((decoder, reading)) = decoding_of_file(call) {
        return decode_file(scope, &call.name, decoder, reading);
    }
    let args = evaluate_arguments(scope, call)?;
    call_noting_doubt(scope, &call.name, args)
}

/// Returns the decoder and the inner call of something like `yamldecode(file(PATH))`.
fn decoding_of_file(call: &Call) -> Option<(Decoder, &Call)> {
    let ([argument], false) = (call.args.as_slice(), call.expands_last) else {
        return None;
    };
    match &argument.node {
        Node::Call(inner) if inner.name == "file" => Some((Decoder::named(&call.name)?, inner)),
        _ => None,
    }
}

/// The host may share such a file between units, and note which of its entries each has read.
fn decode_file(scope: &mut Scope<'_>, name: &str, decoder: Decoder, reading: &Call) -> Outcome {
    let args = evaluate_arguments(scope, reading);
    if let Ok([path]) = args.as_deref()
        && let Some(value) = files::decoded(scope, decoder, path)
    {
        return Ok(value);
    }
    let text = args.and_then(|args| call_noting_doubt(scope, &reading.name, args));
    call_noting_doubt(scope, name, vec![text.unwrap_or_else(Value::Gap)])
}

fn call_noting_doubt(scope: &mut Scope<'_>, name: &str, args: Vec<Value>) -> Outcome {
    let outcome = call_by_name(scope, name, args);
    if let Err(gap) = &outcome {
        scope.note_doubt(gap);
    }
    outcome
}

/// An argument that has no value is passed as a gap, since the function may not need it.
fn evaluate_arguments(scope: &mut Scope<'_>, call: &Call) -> Result<Vec<Value>, Gap> {
    let mut args: Vec<Value> = call
        .args
        .iter()
        .map(|arg| scope.evaluate(arg).unwrap_or_else(Value::Gap))
        .collect();
    // Terragrunt fails on any argument that does, needed or not, and `try` must see that.
    if scope.is_guarded
        && let Some(error) = args.iter().find_map(as_error)
    {
        return Err(error.clone().opaque());
    }
    if call.expands_last
        && let Some(last) = args.pop()
    {
        let expanded = last.items().map_err(|gap| scope.doubted(gap))?;
        args.extend_from_slice(expanded);
    }
    Ok(args)
}

fn as_error(arg: &Value) -> Option<&Gap> {
    match arg {
        Value::Gap(gap) if gap.kind() == Kind::Error => Some(gap),
        _ => None,
    }
}

fn call_by_name(scope: &mut Scope<'_>, name: &str, args: Vec<Value>) -> Outcome {
    if name == "lookup"
        && let Some(outcome) = lookup_through_host(scope, &args)
    {
        return outcome;
    }
    if let Some(function) = library::find(name) {
        return library_call::call(scope, function, args);
    }
    if let Some(outcome) = files::call(scope, name, &args) {
        return outcome;
    }
    if let Some(outcome) = scope.host.call(name, &args, scope.is_guarded) {
        return outcome;
    }
    Err(Gap::unknown(format!(
        "the function `{name}` is not supported"
    )))
}

/// Answers the calls of `lookup` that need the host, and leaves the others to the library.
fn lookup_through_host(scope: &mut Scope<'_>, args: &[Value]) -> Option<Outcome> {
    let [collection, key, rest @ ..] = args else {
        return None;
    };
    match (collection, key, rest) {
        (Value::Record(_) | Value::Mapping(..), Value::Gap(key), _) => Some(
            access::element_at_unknown_key(scope, collection.clone(), key.clone(), rest.first()),
        ),
        (Value::Record(_), _, [default]) => Some(lookup_in_record(scope, collection, key, default)),
        _ => None,
    }
}

/// Evaluates only the attribute that is asked for, where the library would open the whole record.
fn lookup_in_record(scope: &Scope<'_>, record: &Value, key: &Value, default: &Value) -> Outcome {
    let name = key.to_text()?;
    records::find_attribute(scope.host, record, &name).unwrap_or_else(|| default.known())
}
