//! Finds what a piece of HCL refers to.

use crate::hcl::syntax::{Block, Expr};

/// The names of one reference, such as `var` and `region`. There is always at least one.
pub type Reference = Vec<String>;

/// Returns the references in an expression, except to the names that its own loops bind.
pub fn in_expression(expression: &Expr) -> Vec<Reference> {
    let mut references = Vec::new();
    expression.references(&mut references);
    references
}

/// Returns the references in a block at any depth, except to the iterators of `dynamic` blocks.
pub fn in_block(block: &Block) -> Vec<Reference> {
    let mut references = Vec::new();
    for attribute in &block.body.attributes {
        references.extend(in_expression(&attribute.value));
    }
    for inner in &block.body.blocks {
        references.extend(in_block(inner));
    }
    if block.kind == "dynamic" {
        let iterator = iterator_name(block);
        references.retain(|reference| reference[0] != iterator);
    }
    references
}

/// Reads an attribute whose value is a bare name, as in `provider = google.eu`.
pub fn named_by(block: &Block, attribute: &str) -> Option<Reference> {
    in_expression(block.body.attribute(attribute)?).pop()
}

/// Returns the name that a `dynamic` block binds, which is its label unless `iterator` is set.
fn iterator_name(block: &Block) -> String {
    match named_by(block, "iterator") {
        Some(reference) => reference[0].clone(),
        None => block.label().into(),
    }
}
