//! The parts of a configuration, merged over its includes as Terragrunt merges each.

use super::includes::Merge;
use super::names::Lazy;
use super::{Run, Scope, field};
use crate::hcl::syntax::Block;
use crate::hcl::{Cause, Fields, Gap, Outcome, Value};
use crate::terragrunt::trace;
use std::collections::BTreeMap;
use std::rc::Rc;

/// What `read_terragrunt_config` returns, when it is used whole.
pub const NAMES: [&str; 6] = [
    "dependency",
    "generate",
    "inputs",
    "locals",
    "remote_state",
    "terraform",
];

/// One `generate` block, or one entry of the attribute.
pub enum Generated {
    Block(Rc<Scope>, usize),
    Object(Value),
}

impl Run<'_> {
    pub(super) fn section(&self, scope: &Scope, name: &str) -> Option<Outcome> {
        let partly = |known: Fields| {
            Err(Gap::unknown(format!("only part of `{name}` is supported")).with_fields(known))
        };
        let outcome = self.budget.nested(|| match name {
            "locals"
                if self
                    .bodies(scope, "locals", trace::LISTING)
                    .next()
                    .is_none() =>
            {
                Ok(Value::Null)
            }
            "locals" => Ok(Lazy::Locals.of(scope)),
            "feature" => Ok(Lazy::Features.of(scope)),
            "inputs" => self.inputs(scope),
            "remote_state" => self.remote_state(scope),
            "generate" => {
                let object = |generated: Generated| match generated {
                    Generated::Block(scope, index) => Value::deferred(
                        self.object(&scope, &scope.document.body.blocks[index].body),
                    ),
                    Generated::Object(value) => value,
                };
                Value::object(
                    self.generated(scope)?
                        .into_iter()
                        .map(|(label, each)| (label, object(each)))
                        .collect(),
                )
            }
            "terraform" => {
                let source = self.attribute(scope, "terraform", "source");
                partly(Fields::from([("source".into(), Value::deferred(source))]))
            }
            "dependency" => {
                Err(Gap::unknown("it needs a dependency's outputs").because(Cause::Impure))
            }
            _ => match self.attribute(scope, "", name)? {
                Value::Null => partly(Fields::new()),
                value => Ok(value),
            },
        });
        Some(outcome.map_err(Gap::escaped))
    }

    /// An attribute from the winning file that sets it, or null.
    pub fn attribute(&self, scope: &Scope, within: &str, name: &str) -> Outcome {
        for (layer, _) in self.layers(scope)? {
            match self
                .expression(&layer, within, name)
                .map(|expr| self.evaluate(&layer, expr))
            {
                None | Some(Ok(Value::Null)) => {}
                Some(outcome) => return outcome,
            }
        }
        Ok(Value::Null)
    }

    /// Calls `visit` with the blocks of one kind from every file, the weakest file first. Of the blocks that share a
    /// label, only the winner counts.
    pub fn each_block(
        &self,
        scope: &Scope,
        within: &str,
        kind: &str,
        mut visit: impl FnMut(&Scope, &Block),
    ) -> Result<(), Gap> {
        let layers = self.layers(scope)?;
        let mut merged: Vec<(&Scope, &Block)> = Vec::new();
        for (layer, _) in layers.iter().rev() {
            for block in self.blocks(layer, within, kind) {
                let replaced = |(other, old): &&mut (&Scope, &Block)| {
                    other.index != layer.index
                        && !block.labels.is_empty()
                        && old.labels == block.labels
                };
                match merged.iter_mut().find(replaced) {
                    // A deep merge keeps the included block's path where the unit gives only mock outputs.
                    Some(_)
                        if kind == "dependency"
                            && block.body.attribute("config_path").is_none() => {}
                    Some(slot) => *slot = (layer, block),
                    None => merged.push((layer, block)),
                }
            }
        }
        merged
            .into_iter()
            .for_each(|(layer, block)| visit(layer, block));
        Ok(())
    }

    /// The winning file's, whole, or null.
    pub fn remote_state(&self, scope: &Scope) -> Outcome {
        for (layer, _) in self.layers(scope)? {
            if let Some(block) = self.blocks(&layer, "", "remote_state").next() {
                return self.object(&layer, &block.body);
            }
            match self
                .expression(&layer, "", "remote_state")
                .map(|expr| self.evaluate(&layer, expr))
            {
                None | Some(Ok(Value::Null)) => {}
                Some(outcome) => return outcome,
            }
        }
        Ok(Value::Null)
    }

    pub fn inputs(&self, scope: &Scope) -> Outcome {
        let mut merged = Value::Null;
        for (layer, merge) in self.layers(scope)? {
            if let Some(expr) = self.expression(&layer, "", "inputs") {
                let weaker = self
                    .evaluate(&layer, expr)
                    .and_then(|value| self.detach(&value));
                merged = merge_values(&Value::deferred(weaker), &merged, merge == Merge::Deep);
            }
        }
        merged.known()
    }

    pub fn generated(&self, scope: &Scope) -> Result<BTreeMap<Rc<str>, Generated>, Gap> {
        let mut merged = BTreeMap::new();
        for (layer, merge) in self.layers(scope)? {
            let mut own: Vec<(Rc<str>, Generated)> = Vec::new();
            if let Some(expr) = self.expression(&layer, "", "generate") {
                let entries = self.detach(&self.evaluate(&layer, expr)?)?;
                let entries = if entries.is_null() {
                    None
                } else {
                    Some(entries.fields()?)
                }
                .into_iter()
                .flatten();
                own.extend(
                    entries.map(|(label, value)| (label.clone(), Generated::Object(value.clone()))),
                );
            }
            let blocks = layer
                .document
                .body
                .blocks
                .iter()
                .enumerate()
                .filter(|(_, block)| block.kind == "generate");
            own.extend(blocks.map(|(index, block)| {
                (block.label().into(), Generated::Block(layer.clone(), index))
            }));
            for (label, generated) in own {
                if merged.contains_key(&label)
                    && merge == Merge::Shallow
                    && layer.includer.is_some()
                {
                    let clash = Gap::error(format!(
                        "two generate blocks are named `{label}`, and the merge is not deep"
                    ));
                    let block = layer
                        .document
                        .body
                        .blocks_of("generate")
                        .find(|block| block.label() == &*label);
                    return Err(block
                        .into_iter()
                        .fold(clash, |gap, block| gap.at(|| layer.place(&block.span))));
                }
                merged.entry(label).or_insert(generated);
            }
        }
        Ok(merged)
    }

    /// An argument of a `generate` block, unless it is absent or null.
    pub fn generated_argument(&self, generated: &Generated, name: &str) -> Option<Outcome> {
        match generated {
            Generated::Block(scope, index) => {
                self.argument(scope, &scope.document.body.blocks[*index].body, name)
            }
            Generated::Object(object) => field(object, name).map(|value| value.known()),
        }
    }
}

/// Lays one value over another. A deep merge joins lists, and merges maps at every level.
pub fn merge_values(weaker: &Value, stronger: &Value, deep: bool) -> Value {
    match (weaker, stronger) {
        (only, Value::Null) | (Value::Null, only) => only.clone(),
        (Value::Mapping(_, under), Value::Mapping(_, over)) => {
            let mut fields = under.content.clone();
            for (name, value) in &over.content {
                let below = fields.get(name).filter(|_| deep);
                fields.insert(
                    name.clone(),
                    below.map_or(value.clone(), |below| merge_values(below, value, deep)),
                );
            }
            Value::deferred(Value::object(fields))
        }
        (Value::Sequence(_, under), Value::Sequence(_, over)) => Value::deferred(Value::tuple(
            [&under.content[..], &over.content[..]].concat(),
        )),
        (Value::Gap(gap), Value::Mapping(_, over)) if !deep => {
            Value::Gap(gap.clone().opaque().with_fields(over.content.clone()))
        }
        (Value::Gap(gap), Value::Mapping(..) | Value::Sequence(..)) | (_, Value::Gap(gap)) => {
            Value::Gap(gap.clone().opaque())
        }
        _ => stronger.clone(),
    }
}
