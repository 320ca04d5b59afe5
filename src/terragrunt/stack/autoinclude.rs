//! Evaluates an `autoinclude` block as `terragrunt stack generate` does since Terragrunt 1.1.
//!
//! Locals, values and functions all answer for the stack's file, and not for the unit. Only a
//! dependency's outputs are left for later, and to us those are unknown in either place.

use super::member::MemberKind;
use crate::hcl::syntax::Document;
use crate::hcl::{Kind, Span, Value};
use crate::terragrunt::evaluation::{
    AUTOINCLUDE_FILE, Autoinclude, STACK_AUTOINCLUDE_FILE, ScopedBlock,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The kind of the block, which stands within a `unit` or a `stack` block.
pub const AUTOINCLUDE: &str = "autoinclude";

/// Returns the file that a `unit` or a `stack` block's `autoinclude` becomes, if it has one.
pub fn read_autoinclude(kind: MemberKind, block: ScopedBlock<'_>) -> Option<Autoinclude> {
    let syntax = block.syntax.body.blocks_of(AUTOINCLUDE).next()?;
    let mut results = FxHashMap::default();
    evaluate_into(&mut results, ScopedBlock { syntax, ..block }, Pass::This);
    Some(Autoinclude {
        file_name: match kind {
            MemberKind::Unit => AUTOINCLUDE_FILE,
            MemberKind::Stack => STACK_AUTOINCLUDE_FILE,
        },
        document: Arc::new(Document {
            source: block.scope.document.source.clone(),
            body: syntax.body.clone(),
        }),
        results,
    })
}

/// The last pass of generation in which an attribute can be evaluated.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    This,
    /// A unit that is injected into a nested stack may have an `autoinclude` of its own. That can
    /// name the nested stack's units, which are known only when that stack is generated.
    Next,
}

fn evaluate_into(results: &mut FxHashMap<Span, Value>, block: ScopedBlock<'_>, pass: Pass) {
    let body = &block.syntax.body;
    for attribute in &body.attributes {
        let outcome = block.argument(&attribute.name).unwrap_or(Ok(Value::Null));
        let value = Value::deferred(outcome.and_then(|value| block.run.detach(&value)));
        let is_left_as_written = pass == Pass::Next && holds_error(&value);
        if !is_left_as_written {
            results.insert(attribute.value.span.clone(), value);
        }
    }
    for syntax in &body.blocks {
        let inner_pass = if syntax.kind == AUTOINCLUDE {
            Pass::Next
        } else {
            pass
        };
        evaluate_into(results, ScopedBlock { syntax, ..block }, inner_pass);
    }
}

fn holds_error(value: &Value) -> bool {
    value.gaps().iter().any(|gap| gap.kind() != Kind::Unknown)
}
