//! Reads the arguments of a block.

use super::run::Run;
use super::scope::Scope;
use crate::hcl::syntax::Block;
use crate::hcl::{Gap, Outcome, Place};
use crate::terragrunt::trace::Level;
use std::rc::Rc;

/// A block, with the scope in which its arguments are evaluated. Each is evaluated on request.
#[derive(Clone, Copy)]
pub struct ScopedBlock<'a> {
    pub run: &'a Run<'a>,
    pub scope: &'a Scope,
    pub syntax: &'a Block,
}

impl<'a> ScopedBlock<'a> {
    /// Returns the blocks of one kind in one file, whatever that includes, and traces them.
    pub fn all_in(
        run: &'a Run<'a>,
        scope: &'a Scope,
        level: Level,
        kind: &'a str,
    ) -> impl Iterator<Item = Self> {
        run.bodies_holding(scope, level, kind)
            .flat_map(move |body| body.blocks_of(kind))
            .map(move |syntax| Self { run, scope, syntax })
    }

    /// Returns the first label, or the empty string.
    pub fn label(&self) -> &'a str {
        self.syntax.label()
    }

    /// Returns where the block is written.
    pub fn place(&self) -> Place {
        self.scope.place(&self.syntax.span)
    }

    /// Evaluates an argument. It returns `None` if that is absent or null.
    pub fn argument(&self, name: &str) -> Option<Outcome> {
        let expr = self.syntax.body.attribute(name)?;
        self.run.evaluate_if_set(self.scope, expr)
    }

    /// Evaluates an argument that must be a string if it is set.
    pub fn optional_text(&self, name: &str) -> Result<Option<Rc<str>>, Gap> {
        match self.argument(name) {
            Some(outcome) => outcome?.to_text().map(Some),
            None => Ok(None),
        }
    }

    /// Evaluates an argument that must be set to a string. A failure always has a place.
    pub fn required_text(&self, name: &str) -> Result<Rc<str>, Gap> {
        let gap = match self.optional_text(name) {
            Ok(Some(text)) => return Ok(text),
            Ok(None) => Gap::error(format!("the {} block has no `{name}`", self.syntax.kind)),
            Err(gap) => gap,
        };
        Err(gap.at(|| self.place()))
    }

    /// Evaluates an argument that must be a bool if it is set.
    pub fn flag(&self, name: &str) -> Result<Option<bool>, Gap> {
        match self.argument(name) {
            Some(outcome) => outcome?.to_bool().map(Some),
            None => Ok(None),
        }
    }

    /// Whether the block is known to say `enabled = false`.
    pub fn is_disabled(&self) -> bool {
        matches!(self.flag("enabled"), Ok(Some(false)))
    }

    /// Evaluates every argument into an object. One that fails is a gap within the object.
    pub(super) fn evaluate_all(&self) -> Outcome {
        self.run.evaluate_body(self.scope, &self.syntax.body)
    }
}
