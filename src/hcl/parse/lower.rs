//! From hcl-rs's tree to ours.

use super::SyntaxError;
use super::repair::Repairs;
use super::template::Style;
use crate::hcl::Span;
use crate::hcl::syntax::{Attribute, Block, Body, Expr, For, Loop, Node, Step};
use hcl::edit::expr::{Expression, ForExpr, ObjectKey, TraversalOperator};
use hcl::edit::structure::{self, Structure};
use hcl::edit::{Decorated, Span as _, parser};
use std::cell::RefCell;

type Lowered<T> = Result<T, SyntaxError>;

pub struct Lowering<'a> {
    /// The text as it was before any repair.
    pub(super) text: &'a str,
    repairs: &'a Repairs,
    /// The span that everything is given when `text` is only an excerpt of its file.
    excerpt_of: Option<Span>,
    multiline: RefCell<Vec<Span>>,
}

impl<'a> Lowering<'a> {
    pub fn new(text: &'a str, repairs: &'a Repairs) -> Self {
        Self {
            text,
            repairs,
            excerpt_of: None,
            multiline: RefCell::default(),
        }
    }

    pub fn excerpt(text: &'a str, repairs: &'a Repairs, span: Span) -> Self {
        Self {
            excerpt_of: Some(span),
            ..Self::new(text, repairs)
        }
    }

    /// The spans within which HCL ignores line breaks.
    pub fn multiline_spans(self) -> Vec<Span> {
        self.multiline.into_inner()
    }

    pub fn body(&self, body: structure::Body) -> Lowered<Body> {
        let mut lowered = Body::default();
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => lowered.attributes.push(Attribute {
                    name: attribute.key.as_str().into(),
                    value: self.expr(&attribute.value)?,
                }),
                Structure::Block(block) => lowered.blocks.push(Block {
                    kind: block.ident.as_str().into(),
                    labels: block
                        .labels
                        .iter()
                        .map(|label| label.as_str().into())
                        .collect(),
                    span: block.span().unwrap_or_default(),
                    body: self.body(block.body)?,
                }),
            }
        }
        Ok(lowered)
    }

    pub fn bare_template(&self) -> Lowered<Node> {
        self.template(&parser::parse_template(self.text)?, Style::Heredoc)
    }

    fn located(&self, span: Span, node: Node) -> Expr {
        Expr {
            span: self.excerpt_of.clone().unwrap_or(span),
            node,
        }
    }

    fn all<'e>(&self, expressions: impl Iterator<Item = &'e Expression>) -> Lowered<Vec<Expr>> {
        expressions
            .map(|expression| self.expr(expression))
            .collect()
    }

    pub(super) fn expr(&self, expression: &Expression) -> Lowered<Expr> {
        let span = expression.span().unwrap_or_default();
        let written = self.text.get(span.clone()).unwrap_or_default();
        let node = match expression {
            Expression::Null(_) => Node::Null,
            Expression::Bool(value) => Node::Bool(*value.value()),
            // The parser rounds to 64 bits.
            Expression::Number(_) => Node::Number(written.split_whitespace().collect()),
            Expression::String(_) if written.contains('\n') => {
                return Err(SyntaxError {
                    message: "a quoted string cannot span lines".into(),
                    span,
                });
            }
            Expression::String(text) => Node::String(text.value().clone()),
            Expression::StringTemplate(template) => self.template(template, Style::Quoted)?,
            Expression::HeredocTemplate(heredoc) => {
                if written
                    .lines()
                    .filter(|line| line.trim() == heredoc.delimiter.as_str())
                    .count()
                    != 1
                {
                    return Err(SyntaxError {
                        message: "cannot tell where this heredoc ends".into(),
                        span,
                    });
                }
                let style = if written.starts_with("<<-") {
                    Style::IndentedHeredoc
                } else {
                    Style::Heredoc
                };
                self.template(&heredoc.template, style)?
            }
            Expression::Array(items) => Node::Tuple(self.all(items.iter())?),
            Expression::Object(object) => {
                let pairs = object
                    .iter()
                    .map(|(key, value)| Ok((self.key(key)?, self.expr(value.expr())?)));
                Node::Object(pairs.collect::<Lowered<_>>()?)
            }
            Expression::Parenthesis(inner) => {
                self.multiline.borrow_mut().push(span.clone());
                self.expr(inner.inner())?.node
            }
            Expression::Variable(name) => Node::Variable(name.as_str().into()),
            Expression::Conditional(choice) => Node::Conditional(Box::new([
                self.expr(&choice.cond_expr)?,
                self.expr(&choice.true_expr)?,
                self.expr(&choice.false_expr)?,
            ])),
            Expression::FuncCall(call) => {
                let names: Vec<&str> = call
                    .name
                    .namespace
                    .iter()
                    .chain([&call.name.name])
                    .map(|n| n.as_str())
                    .collect();
                let args = self.all(call.args.iter())?;
                Node::Call {
                    name: names.join("::"),
                    args,
                    expand_last: call.args.expand_final(),
                }
            }
            Expression::Traversal(access) => Node::Access(
                Box::new(self.expr(&access.expr)?),
                self.steps(&access.operators)?,
            ),
            Expression::UnaryOp(op) => {
                Node::Unary(*op.operator.value(), Box::new(self.expr(&op.expr)?))
            }
            Expression::BinaryOp(op) => Node::Binary(
                *op.operator.value(),
                Box::new([self.expr(&op.lhs_expr)?, self.expr(&op.rhs_expr)?]),
            ),
            Expression::ForExpr(each) => {
                self.multiline.borrow_mut().push(span.clone());
                Node::For(Box::new(self.for_expr(each)?))
            }
        };
        Ok(self.located(span, node))
    }

    fn for_expr(&self, each: &ForExpr) -> Lowered<For> {
        Ok(For {
            over: Loop {
                key_name: each.intro.key_var.as_ref().map(|name| name.as_str().into()),
                value_name: each.intro.value_var.as_str().into(),
                collection: self.expr(&each.intro.collection_expr)?,
            },
            key: each
                .key_expr
                .as_ref()
                .map(|key| self.expr(key))
                .transpose()?,
            value: self.expr(&each.value_expr)?,
            condition: each
                .cond
                .as_ref()
                .map(|condition| self.expr(&condition.expr))
                .transpose()?,
            grouping: each.grouping,
        })
    }

    fn key(&self, key: &ObjectKey) -> Lowered<Expr> {
        let span = key.span().unwrap_or_default();
        if let Some(span) = self.repairs.renamed_key(span.start) {
            let (text, repairs) = (&self.text[span.clone()], Repairs::default());
            let key = match parser::parse_expr(text)? {
                Expression::Variable(name) => ObjectKey::Ident(name),
                other => ObjectKey::Expression(other),
            };
            return Lowering::excerpt(text, &repairs, span.clone()).key(&key);
        }
        match key {
            ObjectKey::Ident(name) => Ok(self.located(span, Node::String(name.as_str().into()))),
            ObjectKey::Expression(Expression::Null(_)) => {
                Ok(self.located(span, Node::String("null".into())))
            }
            ObjectKey::Expression(other) => self.expr(other),
        }
    }

    /// `[*]` takes all the steps after it; `.*` only those that are written with a dot.
    fn steps(&self, mut operators: &[Decorated<TraversalOperator>]) -> Lowered<Vec<Step>> {
        let mut steps = Vec::new();
        while let [first, rest @ ..] = operators {
            let span = first.span().unwrap_or_default();
            let dotted = |op: &&Decorated<TraversalOperator>| {
                matches!(
                    op.value(),
                    TraversalOperator::GetAttr(_) | TraversalOperator::LegacyIndex(_)
                )
            };
            let mut taken = 0;
            steps.push(match first.value() {
                TraversalOperator::GetAttr(name) => Step::Attribute(name.as_str().into()),
                TraversalOperator::Index(key) => Step::Index(self.expr(key)?),
                TraversalOperator::LegacyIndex(index) => {
                    if rest.first().is_some_and(|next| {
                        matches!(next.value(), TraversalOperator::LegacyIndex(_))
                    }) {
                        return Err(SyntaxError {
                            message: "write indexes in a row as [0][1]".into(),
                            span,
                        });
                    }
                    Step::Index(self.located(span, Node::Number(index.value().to_string())))
                }
                TraversalOperator::AttrSplat(_) => {
                    taken = rest.iter().take_while(dotted).count();
                    Step::Splat(self.steps(&rest[..taken])?)
                }
                TraversalOperator::FullSplat(_) if rest.len() > crate::hcl::limits::VALUE_DEPTH => {
                    return Err(SyntaxError {
                        message: "too many steps follow this splat".into(),
                        span,
                    });
                }
                TraversalOperator::FullSplat(_) => {
                    taken = rest.len();
                    Step::Splat(self.steps(rest)?)
                }
            });
            operators = &rest[taken..];
        }
        Ok(steps)
    }
}
