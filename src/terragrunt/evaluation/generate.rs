//! The files that a configuration generates, from `generate` blocks and the `generate` attribute.

use super::block::ScopedBlock;
use super::configuration::Configuration;
use super::objects::field;
use super::run::Run;
use super::scope::{MergeStrategy, Scope};
use crate::hcl::{Gap, Outcome, Value};
use crate::terragrunt::trace::{GENERATED_CONTENTS, Level};
use std::collections::BTreeMap;
use std::rc::Rc;

/// The arguments that describe one generated file.
pub enum Generated {
    /// A `generate` block, by its position among its file's blocks. Nothing of it is evaluated yet.
    Block { scope: Rc<Scope>, position: usize },
    /// An object of arguments, such as one entry of the `generate` attribute.
    Object(Value),
}

impl Generated {
    /// Evaluates an argument. It returns `None` if that is absent or null.
    pub fn argument(&self, run: &Run<'_>, name: &str) -> Option<Outcome> {
        match self {
            Self::Block { scope, position } => {
                let block = block_at(run, scope, *position);
                if name == GENERATED_CONTENTS {
                    trace_contents(block);
                }
                block.argument(name)
            }
            Self::Object(object) => field(object, name).map(|value| value.known()),
        }
    }

    /// Evaluates an argument that must be a string. One that is not set counts as empty.
    pub fn text(&self, run: &Run<'_>, name: &str) -> Result<Rc<str>, Gap> {
        match self.argument(run, name) {
            Some(outcome) => outcome?.to_text(),
            None => Ok(Rc::default()),
        }
    }

    /// Evaluates every argument into an object.
    pub(super) fn into_value(self, run: &Run<'_>) -> Value {
        match self {
            Self::Block { scope, position } => {
                let block = block_at(run, &scope, position);
                trace_contents(block);
                Value::deferred(block.evaluate_all())
            }
            Self::Object(object) => object,
        }
    }
}

fn block_at<'a>(run: &'a Run<'a>, scope: &'a Scope, position: usize) -> ScopedBlock<'a> {
    let syntax = &scope.document.body.blocks[position];
    ScopedBlock { run, scope, syntax }
}

fn trace_contents(block: ScopedBlock<'_>) {
    let file = block.scope.traced_as;
    block
        .run
        .note(file.item(Level::GeneratedContents, block.label()));
}

/// Returns what a configuration generates, by label.
///
/// Under a deep merge, the stronger file wins a label that two files use. Under a shallow merge
/// Terragrunt refuses that, so this fails too.
pub fn generated_files(config: Configuration<'_>) -> Result<BTreeMap<Rc<str>, Generated>, Gap> {
    let mut merged = BTreeMap::new();
    for layer in config.layers()? {
        let refuses_duplicates =
            layer.scope.is_included() && layer.strategy == MergeStrategy::Shallow;
        for (label, generated) in declared_in(config.run, &layer.scope)? {
            if refuses_duplicates && merged.contains_key(&label) {
                return Err(duplicate_label(&layer.scope, &label));
            }
            merged.entry(label).or_insert(generated);
        }
    }
    Ok(merged)
}

/// Returns what one file generates, with the labels: the attribute's entries, and then the blocks.
fn declared_in(run: &Run<'_>, scope: &Rc<Scope>) -> Result<Vec<(Rc<str>, Generated)>, Gap> {
    let mut declared = Vec::new();
    // Looking for the attribute traces the blocks too, but for their contents.
    if let Some(expr) = run.expression(scope, Level::Top, "generate") {
        let entries = run.detach(&run.evaluate(scope, expr)?)?;
        if !entries.is_null() {
            for (label, arguments) in entries.fields()? {
                declared.push((label.clone(), Generated::Object(arguments.clone())));
            }
        }
    }
    for (position, block) in scope.document.body.blocks.iter().enumerate() {
        if block.kind == "generate" {
            let scope = scope.clone();
            declared.push((block.label().into(), Generated::Block { scope, position }));
        }
    }
    Ok(declared)
}

fn duplicate_label(scope: &Scope, label: &str) -> Gap {
    let gap = Gap::error(format!(
        "two generate blocks are named `{label}`, and the merge is not deep"
    ));
    let mut blocks = scope.document.body.blocks_of("generate");
    match blocks.find(|block| block.label() == label) {
        Some(block) => gap.at(|| scope.place(&block.span)),
        None => gap,
    }
}
