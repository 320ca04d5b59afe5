//! `for` expressions, and the iteration that they share with a template's `for` directive.

use super::scope::{Binding, Scope};
use super::{conditional, records};
use crate::hcl::syntax::{Expr, For, Loop};
use crate::hcl::value::{Fields, Gap, Outcome, SequenceKind, Value};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Evaluates a `for` expression.
///
/// A gap in a value waits in the result. One in the collection, a key or a condition spoils it all.
pub fn evaluate(scope: &mut Scope<'_>, for_expr: &For) -> Outcome {
    match &for_expr.key {
        None => build_tuple(scope, for_expr),
        Some(key) => build_object(scope, for_expr, key),
    }
}

/// Runs `body` once for each element, with the loop's variables bound, until it fails.
pub fn for_each_element(
    scope: &mut Scope<'_>,
    header: &Loop,
    mut body: impl FnMut(&mut Scope<'_>) -> Result<(), Gap>,
) -> Result<(), Gap> {
    let collection = scope.evaluate(&header.collection)?;
    let collection = records::open(scope.host, collection)?;
    let keys = keys_of(&collection)?;
    let key_name: Option<Rc<str>> = header.key_name.as_deref().map(Rc::from);
    let value_name: Rc<str> = header.value_name.as_str().into();
    let outer_bindings = scope.bindings.len();

    for (key, element) in keys.zip(collection.elements()) {
        scope.host.budget().spend(1)?;
        if let Some(key_name) = &key_name {
            scope.bindings.push(Binding {
                name: key_name.clone(),
                value: key,
            });
        }
        scope.bindings.push(Binding {
            name: value_name.clone(),
            value: element.clone(),
        });
        let result = body(scope);
        scope.bindings.truncate(outer_bindings);
        result?;
    }
    Ok(())
}

/// Gives the key of each element: its name, its position, or in a set the element itself.
fn keys_of(collection: &Value) -> Result<Box<dyn Iterator<Item = Value> + '_>, Gap> {
    match collection {
        Value::Sequence(SequenceKind::Set, items) => Ok(Box::new(items.content.iter().cloned())),
        Value::Sequence(..) => Ok(Box::new((0usize..).map(Value::from))),
        Value::Mapping(_, fields) => {
            let names = fields.content.keys().cloned();
            Ok(Box::new(names.map(Value::String)))
        }
        other => Err(other.mismatch("a collection")),
    }
}

fn passes_condition(scope: &mut Scope<'_>, for_expr: &For) -> Result<bool, Gap> {
    match &for_expr.condition {
        Some(condition) => conditional::decide(scope, condition),
        None => Ok(true),
    }
}

fn build_tuple(scope: &mut Scope<'_>, for_expr: &For) -> Outcome {
    let mut items = Vec::new();
    for_each_element(scope, &for_expr.header, |scope| {
        if passes_condition(scope, for_expr)? {
            items.push(scope.evaluate_element(&for_expr.value)?);
        }
        Ok(())
    })?;
    Value::tuple(items)
}

fn build_object(scope: &mut Scope<'_>, for_expr: &For, key: &Expr) -> Outcome {
    let mut groups: BTreeMap<Rc<str>, Vec<Value>> = BTreeMap::new();
    for_each_element(scope, &for_expr.header, |scope| {
        if !passes_condition(scope, for_expr)? {
            return Ok(());
        }
        let name = scope.evaluate(key)?.to_text()?;
        let group = groups.entry(name).or_default();
        if !for_expr.groups_by_key && !group.is_empty() {
            return Err(Gap::error("two elements give the same key"));
        }
        group.push(scope.evaluate_element(&for_expr.value)?);
        Ok(())
    })?;

    let mut fields = Fields::new();
    for (name, mut group) in groups {
        let value = if for_expr.groups_by_key {
            Value::tuple(group)?
        } else {
            group.remove(0)
        };
        fields.insert(name, value);
    }
    Value::object(fields)
}
