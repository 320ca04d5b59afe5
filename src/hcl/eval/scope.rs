//! The state of one evaluation: its variables, and what a surrounding `try` needs to know.

use super::host::Host;
use crate::hcl::limits::{self, ELEMENT_BYTES};
use crate::hcl::problem::Kind;
use crate::hcl::source::{Place, Source};
use crate::hcl::syntax::{Expr, Node};
use crate::hcl::value::{Fields, Gap, Outcome, Value};
use std::rc::Rc;
use std::sync::Arc;

/// Evaluates any form of expression. A scope is given this function, so that the file for one form
/// can evaluate its operands without depending on the files for all the others.
pub type EvaluateNode = fn(&mut Scope<'_>, &Node) -> Outcome;

/// Everything that the evaluation of an expression depends on.
pub struct Scope<'a> {
    pub host: &'a dyn Host,
    /// The file that the expressions are written in.
    pub source: &'a Arc<Source>,
    pub file_kind: FileKind,
    /// The variables of loops and of a template file, with the innermost last.
    pub bindings: Vec<Binding>,
    /// Whether this is within `try` or `can`, where an error must surface at once, and may not wait
    /// in a collection until someone needs it.
    pub is_guarded: bool,
    /// The first operation within the current `try` or `can` that might fail in Terragrunt.
    ///
    /// `[unknown.x]` is a tuple with a gap in it, so it has a value here. But Terragrunt may find
    /// no `x`, and so we cannot tell what a `try` around it gives.
    pub doubt: Option<Gap>,
    evaluate_node: EvaluateNode,
}

/// What sort of file is being evaluated.
#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    /// It sees the host's variables.
    Configuration,
    /// It sees only the variables that were passed to `templatefile`.
    Template,
}

/// A variable of a loop or of a template file.
pub struct Binding {
    pub name: Rc<str>,
    pub value: Value,
}

impl<'a> Scope<'a> {
    /// Makes the scope for the top of a configuration file.
    pub fn new(host: &'a dyn Host, source: &'a Arc<Source>, evaluate_node: EvaluateNode) -> Self {
        Self {
            host,
            source,
            file_kind: FileKind::Configuration,
            bindings: Vec::new(),
            is_guarded: false,
            doubt: None,
            evaluate_node,
        }
    }

    /// Makes the scope for a template file that is called from this one.
    pub fn for_template<'t>(&'t self, source: &'t Arc<Source>, variables: &Fields) -> Scope<'t> {
        let bindings = variables.iter().map(|(name, value)| Binding {
            name: name.clone(),
            value: value.clone(),
        });
        Scope {
            file_kind: FileKind::Template,
            bindings: bindings.collect(),
            is_guarded: self.is_guarded,
            ..Scope::new(self.host, source, self.evaluate_node)
        }
    }

    /// Evaluates an expression within the budget. A gap that has no place yet gets this one's.
    pub fn evaluate(&mut self, expr: &Expr) -> Outcome {
        let budget = self.host.budget();
        let outcome = budget.nested(|| (self.evaluate_node)(self, &expr.node));
        outcome.map_err(|gap| gap.at(|| Place::new(self.source, &expr.span)))
    }

    /// Evaluates an element of a collection, where a gap waits until someone needs that element.
    /// It fails only for an error that a surrounding `try` or `can` is to catch.
    pub fn evaluate_element(&mut self, expr: &Expr) -> Outcome {
        match self.evaluate(expr) {
            Err(gap) if self.is_guarded && gap.kind() == Kind::Error => Err(gap),
            outcome => Ok(Value::deferred(outcome)),
        }
    }

    /// Looks a variable up among the bindings, from the innermost outwards, and then asks the host.
    pub fn variable(&self, name: &str) -> Outcome {
        if let Some(binding) = self.bindings.iter().rfind(|it| &*it.name == name) {
            return binding.value.known();
        }
        if self.file_kind == FileKind::Configuration
            && let Some(outcome) = self.host.variable(name)
        {
            return outcome;
        }
        Err(Gap::error(format!("there is no variable named `{name}`")))
    }

    /// Records that an operation met this gap. If it is an unknown, the operation might fail in
    /// Terragrunt, which a surrounding `try` must know.
    pub fn note_doubt(&mut self, gap: &Gap) {
        if gap.kind() == Kind::Unknown && self.doubt.is_none() {
            self.doubt = Some(gap.clone());
        }
    }

    /// Returns the gap of an operation on `gap`, and [notes the doubt](Self::note_doubt).
    pub fn doubted(&mut self, gap: Gap) -> Gap {
        self.note_doubt(&gap);
        gap.opaque()
    }

    /// Like [`Self::doubted`], where `gap` decides between results that could be any text.
    pub fn undecided(&mut self, gap: Gap) -> Gap {
        self.note_doubt(&gap);
        gap.wholly_opaque()
    }

    /// Lets the host pick one of several ways, where `gap` is an unknown that decides between them.
    pub fn choose(&self, gap: &Gap, ways: usize) -> Option<usize> {
        if gap.kind() == Kind::Unknown && ways > 0 {
            self.host.choose(ways)
        } else {
            None
        }
    }

    /// Lets the host pick the answer to a question of yes or no, which `gap` leaves open.
    pub fn choose_truth(&self, gap: &Gap) -> Option<bool> {
        let way = self.choose(gap, 2)?;
        Some(way == 0)
    }

    /// Charges the budget for handling a value of this size. It fails if either is over its limit.
    pub fn spend_bytes(&self, bytes: usize) -> Result<(), Gap> {
        limits::check_size(bytes)?;
        self.host.budget().spend(bytes / ELEMENT_BYTES)
    }
}
