//! `for` expressions.

use super::Evaluator;
use crate::hcl::syntax::{For, Loop};
use crate::hcl::value::SequenceKind;
use crate::hcl::{Fields, Gap, Outcome, Value};
use std::collections::BTreeMap;
use std::rc::Rc;

impl Evaluator<'_> {
    /// Runs `body` once for each element, with the loop's variables bound.
    pub(super) fn each(
        &mut self,
        over: &Loop,
        mut body: impl FnMut(&mut Self) -> Result<(), Gap>,
    ) -> Result<(), Gap> {
        let collection = self
            .evaluate(&over.collection)
            .and_then(|value| self.open(value))?;
        let keys: Box<dyn Iterator<Item = Value>> = match &collection {
            Value::Sequence(SequenceKind::Set, _) => Box::new(collection.elements().cloned()),
            Value::Sequence(..) => Box::new((0usize..).map(Value::from)),
            Value::Mapping(_, measured) => {
                Box::new(measured.content.keys().cloned().map(Value::String))
            }
            other => return Err(other.mismatch("a collection")),
        };
        let key_name: Option<Rc<str>> = over.key_name.as_deref().map(Rc::from);
        let value_name: Rc<str> = over.value_name.as_str().into();
        let outer = self.bindings.len();
        for (key, element) in keys.zip(collection.elements()) {
            self.host.budget().spend(1)?;
            self.bindings
                .extend(key_name.clone().map(|name| (name, key)));
            self.bindings.push((value_name.clone(), element.clone()));
            let result = body(self);
            self.bindings.truncate(outer);
            result?;
        }
        Ok(())
    }

    pub(super) fn for_expression(&mut self, each: &For) -> Outcome {
        let mut items = Vec::new();
        let mut groups: BTreeMap<Rc<str>, Vec<Value>> = BTreeMap::new();
        self.each(&each.over, |this| {
            if !each
                .condition
                .as_ref()
                .map_or(Ok(true), |condition| this.decide(condition))?
            {
                return Ok(());
            }
            let target = match &each.key {
                Some(key) => groups.entry(this.evaluate(key)?.to_text()?).or_default(),
                None => &mut items,
            };
            if each.key.is_some() && !each.grouping && !target.is_empty() {
                return Err(Gap::error("two elements give the same key"));
            }
            target.push(this.element(&each.value)?);
            Ok(())
        })?;
        if each.key.is_none() {
            return Value::tuple(items);
        }
        let fields = groups.into_iter().map(|(key, mut group)| {
            Ok((
                key,
                if each.grouping {
                    Value::tuple(group)?
                } else {
                    group.remove(0)
                },
            ))
        });
        Value::object(fields.collect::<Result<Fields, Gap>>()?)
    }
}
