//! Our own small syntax tree, free of the parser's faults.

use super::{Source, Span};
pub use hcl::edit::expr::{BinaryOperator, UnaryOperator};
use std::sync::Arc;

#[derive(Debug)]
pub struct Document {
    pub source: Arc<Source>,
    pub body: Body,
}

#[derive(Debug, Default)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

impl Body {
    pub fn attribute(&self, name: &str) -> Option<&Expr> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == name)
            .map(|attribute| &attribute.value)
    }

    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }
}

#[derive(Debug)]
pub struct Attribute {
    pub name: String,
    pub value: Expr,
}

#[derive(Debug)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub body: Body,
    pub span: Span,
}

impl Block {
    /// The first label, or the empty string.
    pub fn label(&self) -> &str {
        self.labels.first().map_or("", String::as_str)
    }
}

#[derive(Debug)]
pub struct Expr {
    pub span: Span,
    pub node: Node,
}

#[derive(Debug)]
pub enum Node {
    Null,
    Bool(bool),
    Number(String),
    String(String),
    Template(Vec<Part>),
    Tuple(Vec<Expr>),
    Object(Vec<(Expr, Expr)>),
    Variable(String),
    Access(Box<Expr>, Vec<Step>),
    Call {
        name: String,
        args: Vec<Expr>,
        expand_last: bool,
    },
    Unary(UnaryOperator, Box<Expr>),
    Binary(BinaryOperator, Box<[Expr; 2]>),
    Conditional(Box<[Expr; 3]>),
    For(Box<For>),
}

#[derive(Debug)]
pub enum Step {
    Attribute(String),
    Index(Expr),
    /// Applies its steps to each element.
    Splat(Vec<Step>),
}

#[derive(Debug)]
pub struct Loop {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expr,
}

#[derive(Debug)]
pub struct For {
    pub over: Loop,
    pub key: Option<Expr>,
    pub value: Expr,
    pub condition: Option<Expr>,
    pub grouping: bool,
}

#[derive(Debug)]
pub enum Part {
    Text(String),
    Insert(Expr),
    If(Expr, Vec<Part>, Vec<Part>),
    For(Loop, Vec<Part>),
}

impl Expr {
    /// The dotted names that this expression starts from, less those that its own loops bind.
    pub fn references(&self, found: &mut Vec<Vec<String>>) {
        match &self.node {
            Node::Null | Node::Bool(_) | Node::Number(_) | Node::String(_) => {}
            Node::Variable(name) => found.push(vec![name.clone()]),
            Node::Access(base, steps) => {
                base.references(found);
                if let (Node::Variable(_), Some(path)) = (&base.node, found.last_mut()) {
                    path.extend(steps.iter().map_while(|step| match step {
                        Step::Attribute(name)
                        | Step::Index(Expr {
                            node: Node::String(name),
                            ..
                        }) => Some(name.clone()),
                        _ => None,
                    }));
                }
                step_references(steps, found);
            }
            Node::Template(parts) => part_references(parts, found),
            Node::Tuple(items) | Node::Call { args: items, .. } => {
                items.iter().for_each(|item| item.references(found))
            }
            Node::Object(pairs) => pairs
                .iter()
                .flat_map(|(key, value)| [key, value])
                .for_each(|e| e.references(found)),
            Node::Unary(_, operand) => operand.references(found),
            Node::Binary(_, operands) => operands
                .iter()
                .for_each(|operand| operand.references(found)),
            Node::Conditional(operands) => operands
                .iter()
                .for_each(|operand| operand.references(found)),
            Node::For(each) => each.over.references(found, |inner| {
                each.key
                    .iter()
                    .chain(&each.condition)
                    .chain([&each.value])
                    .for_each(|expr| expr.references(inner));
            }),
        }
    }
}

impl Loop {
    fn references(&self, found: &mut Vec<Vec<String>>, body: impl FnOnce(&mut Vec<Vec<String>>)) {
        self.collection.references(found);
        let mut inner = Vec::new();
        body(&mut inner);
        found.extend(
            inner.into_iter().filter(|path| {
                path[0] != self.value_name && path.first() != self.key_name.as_ref()
            }),
        );
    }
}

fn step_references(steps: &[Step], found: &mut Vec<Vec<String>>) {
    for step in steps {
        match step {
            Step::Attribute(_) => {}
            Step::Index(key) => key.references(found),
            Step::Splat(steps) => step_references(steps, found),
        }
    }
}

fn part_references(parts: &[Part], found: &mut Vec<Vec<String>>) {
    for part in parts {
        match part {
            Part::Text(_) => {}
            Part::Insert(expr) => expr.references(found),
            Part::If(condition, then, otherwise) => {
                condition.references(found);
                part_references(then, found);
                part_references(otherwise, found);
            }
            Part::For(over, body) => over.references(found, |inner| part_references(body, inner)),
        }
    }
}
