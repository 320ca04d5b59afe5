//! A file merged with its includes. Terragrunt has a rule of its own for merging each part.

use super::block::ScopedBlock;
use super::includes::includes_of;
use super::lazy::LazyKind;
use super::objects::merge;
use super::run::Run;
use super::scope::{MergeStrategy, Scope};
use super::stack_files::AUTOINCLUDE_FILE;
use crate::base::paths::folder_of;
use crate::files::Entry;
use crate::hcl::{Gap, Outcome, Value};
use crate::terragrunt::trace::Level;
use std::path::Path;
use std::rc::Rc;

/// A view of one file together with all that is merged into it.
///
/// Each method evaluates only what it needs, and fails if an include cannot be read.
#[derive(Clone, Copy)]
pub struct Configuration<'a> {
    pub run: &'a Run<'a>,
    pub scope: &'a Scope,
}

/// One of the files that make up a configuration.
pub struct Layer {
    pub scope: Rc<Scope>,
    /// How the stronger layers are laid over this one.
    pub strategy: MergeStrategy,
}

impl Layer {
    fn shallow(scope: Rc<Scope>) -> Self {
        Self {
            scope,
            strategy: MergeStrategy::Shallow,
        }
    }
}

impl<'a> Configuration<'a> {
    /// Returns the configuration of the file with which a run was started.
    pub fn of(run: &'a Run<'a>) -> Self {
        Self {
            run,
            scope: run.own_scope(),
        }
    }

    /// Returns the folder at which the configuration's relative paths start.
    pub fn folder(self) -> &'a Path {
        &self.scope.folder
    }

    /// Returns the files to merge, the strongest first: the autoinclude file, the file itself, and
    /// then its includes from the last to the first.
    pub(super) fn layers(self) -> Result<Vec<Layer>, Gap> {
        let mut layers = Vec::with_capacity(3);
        if let Some(autoinclude) = self.autoinclude()? {
            layers.push(Layer::shallow(autoinclude));
        }
        layers.push(Layer::shallow(self.run.scope(self.scope.id)));
        for include in includes_of(self.run, self.scope)?.iter().rev() {
            if include.strategy != MergeStrategy::NoMerge {
                layers.push(Layer {
                    scope: include.scope.clone(),
                    strategy: include.strategy,
                });
            }
        }
        Ok(layers)
    }

    fn autoinclude(self) -> Result<Option<Rc<Scope>>, Gap> {
        if self.scope.is_included() {
            return Ok(None);
        }
        let file = || folder_of(&self.scope.file).join(AUTOINCLUDE_FILE);
        let look = || {
            let is_this_file = self.scope.file.ends_with(AUTOINCLUDE_FILE);
            !is_this_file && self.run.entry(&file()) == Some(Entry::File)
        };
        if !self.scope.has_autoinclude_file.get_or_init(look) {
            return Ok(None);
        }
        self.run.open(&file()).map(Some)
    }

    /// Returns an attribute from the strongest file that sets it, or null if none does.
    pub fn attribute(self, level: Level, name: &str) -> Outcome {
        for layer in self.layers()? {
            if let Some(outcome) = self.attribute_in(&layer, level, name) {
                return outcome;
            }
        }
        Ok(Value::Null)
    }

    fn attribute_in(self, layer: &Layer, level: Level, name: &str) -> Option<Outcome> {
        let expr = self.run.expression(&layer.scope, level, name)?;
        self.run.evaluate_if_set(&layer.scope, expr)
    }

    /// Returns `remote_state` from the strongest file that has it, as a block or as an attribute,
    /// or null if none does. Terragrunt replaces it whole, even under a deep merge.
    pub fn remote_state(self) -> Outcome {
        for layer in self.layers()? {
            let mut blocks =
                ScopedBlock::all_in(self.run, &layer.scope, Level::Top, "remote_state");
            if let Some(block) = blocks.next() {
                return block.evaluate_all();
            }
            if let Some(outcome) = self.attribute_in(&layer, Level::Top, "remote_state") {
                return outcome;
            }
        }
        Ok(Value::Null)
    }

    /// Returns the merged `inputs` with nothing lazy left in them, or null if no file has any.
    pub fn inputs(self) -> Outcome {
        let mut merged = Value::Null;
        for layer in self.layers()? {
            let Some(expr) = self.run.expression(&layer.scope, Level::Top, "inputs") else {
                continue;
            };
            let outcome = self.run.evaluate(&layer.scope, expr);
            let weaker = Value::deferred(outcome.and_then(|inputs| self.run.detach(&inputs)));
            merged = merge(&weaker, &merged, layer.strategy);
        }
        merged.known()
    }

    /// Returns a tuple with the locals of each file. Locals are never merged.
    pub fn all_locals(self) -> Outcome {
        let mut locals_by_file = Vec::new();
        for layer in self.layers()? {
            let locals = self.run.detach(&LazyKind::Locals.of(&layer.scope));
            locals_by_file.push(Value::deferred(locals));
        }
        Value::tuple(locals_by_file)
    }

    /// Calls `visit` with the blocks of one kind from every file, the weakest file's first.
    ///
    /// Where several files have a block with the same label, only the strongest file's is visited.
    pub fn for_each_block(
        self,
        level: Level,
        kind: &str,
        mut visit: impl FnMut(ScopedBlock<'_>),
    ) -> Result<(), Gap> {
        let layers = self.layers()?;
        let mut merged: Vec<ScopedBlock<'_>> = Vec::new();
        for layer in layers.iter().rev() {
            for block in ScopedBlock::all_in(self.run, &layer.scope, level, kind) {
                match merged.iter_mut().find(|weaker| overrides(&block, weaker)) {
                    Some(_) if only_amends_dependency(&block) => {}
                    Some(weaker) => *weaker = block,
                    None => merged.push(block),
                }
            }
        }
        for block in merged {
            visit(block);
        }
        Ok(())
    }
}

fn overrides(block: &ScopedBlock<'_>, weaker: &ScopedBlock<'_>) -> bool {
    let is_in_another_file = block.scope.id != weaker.scope.id;
    let labels = &block.syntax.labels;
    is_in_another_file && !labels.is_empty() && *labels == weaker.syntax.labels
}

/// Under a deep merge, a unit may give only the mock outputs of an included `dependency` block. The
/// included block then still says which unit is meant, so it is the one to keep.
fn only_amends_dependency(block: &ScopedBlock<'_>) -> bool {
    block.syntax.kind == "dependency" && block.syntax.body.attribute("config_path").is_none()
}
