//! Evaluates `import` blocks and `terraform_remote_state` data sources.
//!
//! Each text that comes out has holes where it could not be worked out.

use super::modules::Module;
use super::scope::{BlockScope, ModuleScope, Root};
use super::variables::Given;
use crate::backend::RemoteRead;
use crate::hcl::syntax::{Block, Document, Expr, Node, Step};
use crate::hcl::{Value, quote};
use crate::terragrunt::evaluation::field;
use std::collections::{BTreeMap, BTreeSet};

/// What a module, with those that it calls, refers to outside its own state.
#[derive(Debug, Default)]
pub struct References {
    pub imports: BTreeSet<Import>,
    pub remote_states: BTreeSet<RemoteState>,
}

/// One resource that an `import` block names.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    /// The address that it is to get.
    pub to: String,
    /// The resource's type.
    pub kind: String,
    /// The block's `id` under that name, or else the attributes of its `identity`.
    pub attributes: BTreeMap<String, String>,
}

/// One state that a `terraform_remote_state` data source reads.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RemoteState {
    /// The data source's address, with no index at any level.
    pub address: String,
    pub read: RemoteRead,
}

impl References {
    /// Adds what a root module refers to when it is given these values.
    pub(super) fn add_root(&mut self, root: &Root<'_>, module: &Module, given: Given) {
        self.add_module(&ModuleScope::new(root, module, given), "");
    }

    /// `prefix` is the start of the addresses in the module, such as `module.network.`.
    fn add_module(&mut self, scope: &ModuleScope<'_>, prefix: &str) {
        for (document, block) in scope.module.blocks("import") {
            for instance in scope.instances_of(document, block) {
                self.imports
                    .extend(import(&instance, document, block, prefix));
            }
        }
        for (document, block) in scope.module.remote_states() {
            for instance in scope.instances_of(document, block) {
                self.remote_states
                    .extend(remote_state(&instance, document, block, prefix));
            }
        }
        for (document, call) in scope.module.blocks("module") {
            let Some(child) = scope.module.children.get(call.label()) else {
                continue;
            };
            let child_prefix = format!("{prefix}module.{}.", call.label());
            for instance in scope.instances_of(document, call) {
                let given = Given::by_call(instance.arguments(document, call));
                let child_scope = ModuleScope::new(scope.root, child, given);
                // Past the budget, a call adds nothing.
                let _ = scope.root.budget.nested(|| {
                    self.add_module(&child_scope, &child_prefix);
                    Ok(())
                });
            }
        }
    }
}

fn import(
    scope: &BlockScope<'_>,
    document: &Document,
    block: &Block,
    prefix: &str,
) -> Option<Import> {
    let to = spell_address(scope, document, block.body.attribute("to")?)?;
    let outside_indexes: String = to.split(['[', ']']).step_by(2).collect();
    let kind = outside_indexes.rsplit('.').nth(1)?;
    let mut attributes = BTreeMap::new();
    if let Some(id) = scope.argument(document, block, "id") {
        attributes.insert("id".into(), text_with_holes(&id));
    } else {
        let identity = scope.argument(document, block, "identity")?;
        match identity.fields() {
            Ok(fields) => {
                for (name, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
                    attributes.insert(name.to_string(), text_with_holes(value));
                }
            }
            Err(gap) => {
                attributes.insert("id".into(), gap.shape().into());
            }
        }
    }
    Some(Import {
        to: format!("{prefix}{to}"),
        kind: kind.into(),
        attributes,
    })
}

/// Spells the address in `to` as the engines do. In JSON, it is a string already.
fn spell_address(scope: &BlockScope<'_>, document: &Document, address: &Expr) -> Option<String> {
    let (start, steps) = match &address.node {
        Node::Variable(name) => return Some(name.clone()),
        Node::Access(start, steps) => (start, steps),
        _ => {
            return Some(text_with_holes(&Value::deferred(
                scope.evaluate(document, address),
            )));
        }
    };
    let mut text = spell_address(scope, document, start)?;
    for step in steps {
        text += &match step {
            Step::Attribute(name) => format!(".{name}"),
            Step::Index(key) => match Value::deferred(scope.evaluate(document, key)) {
                Value::String(key) => format!("[{}]", quote(&key)),
                other => format!("[{}]", text_with_holes(&other)),
            },
            Step::Splat(_) => return None,
        };
    }
    Some(text)
}

fn remote_state(
    scope: &BlockScope<'_>,
    document: &Document,
    block: &Block,
    prefix: &str,
) -> Option<RemoteState> {
    let backend = scope.argument(document, block, "backend")?.to_text().ok()?;
    let config = scope.argument(document, block, "config")?;
    let workspace = scope.argument(document, block, "workspace");
    let workspace = workspace.as_ref().map(text_with_holes);
    let argument = |name: &str| field(&config, name).as_ref().map(text_with_holes);
    Some(RemoteState {
        address: format!("{prefix}data.{}", block.labels.join(".")),
        read: RemoteRead::new(&backend, argument, workspace.as_deref())?,
    })
}

fn text_with_holes(value: &Value) -> String {
    match value.to_text() {
        Ok(text) => text.to_string(),
        Err(gap) => gap.shape().into(),
    }
}
