//! Gets at the content of records, which the host computes only when it is asked.

use super::host::Host;
use crate::hcl::value::{Fields, Gap, Outcome, Value};

/// Returns an attribute of an object, a map or a record, or `None` if it has none of this name. The
/// outcome for any other value is an error.
pub fn find_attribute(host: &dyn Host, value: &Value, name: &str) -> Option<Outcome> {
    match value {
        Value::Record(record) => host.field(*record, name),
        Value::Mapping(_, fields) => fields.content.get(name).map(Value::known),
        other => Some(Err(other.mismatch(&format!("an object with `{name}`")))),
    }
}

/// Turns a record into an object, in which an attribute that fails is a gap.
pub fn open(host: &dyn Host, value: Value) -> Outcome {
    let Value::Record(record) = value else {
        return value.known();
    };
    if let Some(whole) = host.whole(record) {
        return Ok(whole);
    }
    let mut fields = Fields::new();
    for name in host.field_names(record)? {
        if let Some(outcome) = host.field(record, &name) {
            fields.insert(name.into(), Value::deferred(outcome));
        }
    }
    Value::object(fields)
}

/// Turns the records at any depth into objects. Gaps stay where they are.
pub fn open_all(host: &dyn Host, value: &Value) -> Outcome {
    if value.is_plain() || matches!(value, Value::Gap(_)) {
        return Ok(value.clone());
    }
    // A record can hold itself, so only the budget is sure to end this recursion.
    host.budget().nested(|| {
        let opened = open(host, value.clone())?;
        opened.map_elements(|element| open_all(host, element))
    })
}

/// Returns the value with all records opened, or else the worst gap in it.
pub fn force(host: &dyn Host, value: &Value) -> Outcome {
    let opened = open_all(host, value)?;
    match opened.gaps().into_iter().reduce(Gap::or_worse) {
        Some(worst) => Err(worst),
        None => Ok(opened),
    }
}
