//! Our own small syntax tree, which is free of the parser's faults.
//!
//! Files in the native syntax and in the JSON syntax both become this tree.

use super::source::{Source, Span};
use std::sync::Arc;

pub use hcl::edit::expr::{BinaryOperator, UnaryOperator};

/// A parsed file. Every span in `body` points into `source`.
#[derive(Debug)]
pub struct Document {
    pub source: Arc<Source>,
    pub body: Body,
}

/// The content of a file or of a block, in the order in which it is written.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
}

impl Body {
    /// Returns the expression of the first attribute of this name.
    pub fn attribute(&self, name: &str) -> Option<&Expr> {
        self.attributes
            .iter()
            .find(|attribute| attribute.name == name)
            .map(|attribute| &attribute.value)
    }

    /// Iterates over the blocks of one kind, such as `include`. Nested blocks are not searched.
    pub fn blocks_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| block.kind == kind)
    }
}

/// `name = value`
#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    pub value: Expr,
}

/// `kind "label" { body }`
#[derive(Clone, Debug)]
pub struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub body: Body,
    pub span: Span,
}

impl Block {
    /// Returns the first label, or the empty string if there is none.
    pub fn label(&self) -> &str {
        self.labels.first().map_or("", String::as_str)
    }
}

/// An expression, and where it is written.
#[derive(Clone, Debug)]
pub struct Expr {
    pub span: Span,
    pub node: Node,
}

/// The forms that an expression can take.
#[derive(Clone, Debug)]
pub enum Node {
    Null,
    Bool(bool),
    /// A number as it is written, so that no digit is lost.
    Number(String),
    /// A quoted string without interpolations, with its escapes decoded.
    String(String),
    /// A heredoc, or a quoted string with interpolations or directives.
    Template(Vec<Part>),
    Tuple(Vec<Expr>),
    /// `{ key = value }`. A key may be repeated, and then the last one wins.
    Object(Vec<ObjectItem>),
    Variable(String),
    /// An expression with steps after it, such as `local.regions[0]`.
    Access(Box<Expr>, Vec<Step>),
    Call(Call),
    Unary(UnaryOperator, Box<Expr>),
    Binary(Box<Binary>),
    Conditional(Box<Conditional>),
    For(Box<For>),
}

/// One `key = value` of an object. A bare name as the key has become a string.
#[derive(Clone, Debug)]
pub struct ObjectItem {
    pub key: Expr,
    pub value: Expr,
}

/// `name(args)`
#[derive(Clone, Debug)]
pub struct Call {
    /// The function's name, with any namespace, as in `provider::aws::arn_parse`.
    pub name: String,
    pub args: Vec<Expr>,
    /// Whether `...` follows the last argument, which makes an argument of each of its elements.
    pub expands_last: bool,
}

/// `left operator right`
#[derive(Clone, Debug)]
pub struct Binary {
    pub left: Expr,
    pub operator: BinaryOperator,
    pub right: Expr,
}

/// `condition ? then : otherwise`
#[derive(Clone, Debug)]
pub struct Conditional {
    pub condition: Expr,
    pub then: Expr,
    pub otherwise: Expr,
}

/// One step into a value.
#[derive(Clone, Debug)]
pub enum Step {
    /// `.name`
    Attribute(String),
    /// `[key]`, or the older `.0`.
    Index(Expr),
    /// `[*]` or `.*`, with the steps that it applies to each element.
    Splat(Vec<Step>),
}

/// `for key_name, value_name in collection`, in an expression or in a template.
#[derive(Clone, Debug)]
pub struct Loop {
    pub key_name: Option<String>,
    pub value_name: String,
    pub collection: Expr,
}

/// `[for ... : value if condition]`, or `{for ... : key => value if condition}`.
#[derive(Clone, Debug)]
pub struct For {
    pub header: Loop,
    /// It is present if the result is an object, and absent if it is a tuple.
    pub key: Option<Expr>,
    pub value: Expr,
    pub condition: Option<Expr>,
    /// Whether `...` follows the value, which gathers the values of each key into a tuple.
    pub groups_by_key: bool,
}

/// One piece of a template.
#[derive(Clone, Debug)]
pub enum Part {
    /// Literal text, already stripped of indentation and of the white space next to a `~`.
    Text(String),
    /// `${expression}`
    Interpolation(Expr),
    /// `%{ if condition }then%{ else }otherwise%{ endif }`
    If {
        condition: Expr,
        then: Vec<Part>,
        otherwise: Vec<Part>,
    },
    /// `%{ for ... }body%{ endfor }`
    For { header: Loop, body: Vec<Part> },
}
