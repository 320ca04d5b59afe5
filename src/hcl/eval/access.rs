//! Attributes, indexes and splats.

use super::Evaluator;
use crate::hcl::syntax::Step;
use crate::hcl::value::SequenceKind;
use crate::hcl::{Gap, Kind, Outcome, Value};

impl Evaluator<'_> {
    pub(super) fn access(&mut self, mut current: Outcome, steps: &[Step]) -> Outcome {
        for step in steps {
            current = match (current, step) {
                (Err(gap), Step::Attribute(name)) if gap.fields().contains_key(name.as_str()) => {
                    gap.fields()[name.as_str()].known()
                }
                (Err(gap), _) => return Err(self.doubted(gap)),
                (Ok(value), Step::Attribute(name)) => self.attribute(&value, name),
                (Ok(value), Step::Index(key)) => match self.evaluate(key) {
                    Ok(key) => self.index(&value, &key),
                    Err(gap) => self.any_element(value, gap, None),
                },
                (Ok(value), Step::Splat(steps)) => self.splat(value, steps),
            };
        }
        current
    }

    /// An attribute of an object or a record, if it has one.
    pub fn find_attribute(&self, value: &Value, name: &str) -> Option<Outcome> {
        match value {
            Value::Record(record) => self.host.field(*record, name),
            Value::Mapping(_, measured) => measured.content.get(name).map(Value::known),
            other => Some(Err(other.mismatch(&format!("an object with `{name}`")))),
        }
    }

    fn attribute(&self, value: &Value, name: &str) -> Outcome {
        self.find_attribute(value, name)
            .unwrap_or_else(|| Err(Gap::error(format!("nothing here is named `{name}`"))))
    }

    fn index(&self, value: &Value, key: &Value) -> Outcome {
        match value {
            Value::Sequence(SequenceKind::Set, _) => Err(Gap::error("a set has no indexes")),
            Value::Sequence(_, measured) => {
                let element = usize::try_from(key.to_i64()?)
                    .ok()
                    .and_then(|index| measured.content.get(index));
                element
                    .ok_or_else(|| Gap::error("the index is out of range"))?
                    .known()
            }
            _ => self.attribute(value, &key.to_text()?),
        }
    }

    /// The element at a key that is not known.
    pub(super) fn any_element(
        &mut self,
        collection: Value,
        key: Gap,
        default: Option<&Value>,
    ) -> Outcome {
        if key.kind() != Kind::Unknown {
            return Err(key.opaque());
        }
        let collection = self.open(collection)?;
        let ways: Vec<&Value> = collection.elements().chain(default).collect();
        // Within a `try`, a key that is absent is one more way.
        let absent = usize::from(self.guarded && default.is_none());
        match self.choose(&key, ways.len() + absent) {
            Some(way) => ways
                .get(way)
                .ok_or_else(|| Gap::error("the key is absent"))?
                .known(),
            None => Err(self.doubted(key).shaped(crate::hcl::ANY_TEXT)),
        }
    }

    fn splat(&mut self, value: Value, steps: &[Step]) -> Outcome {
        let (kind, items) = match &value {
            Value::Null => (SequenceKind::Tuple, &[][..]),
            Value::Sequence(SequenceKind::Tuple, measured) => {
                (SequenceKind::Tuple, &measured.content[..])
            }
            Value::Sequence(_, measured) => (SequenceKind::List, &measured.content[..]),
            single => (SequenceKind::Tuple, std::slice::from_ref(single)),
        };
        self.host.budget().spend(items.len())?;
        let results = items
            .iter()
            .map(|item| match self.access(item.known(), steps) {
                Err(gap) if gap.kind() == Kind::Error => Err(gap),
                outcome => Ok(Value::deferred(outcome)),
            });
        Value::sequence(kind, results.collect::<Result<_, _>>()?)
    }
}
