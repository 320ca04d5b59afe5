//! Converts hcl-rs's syntax tree to ours, which is called lowering.

use super::error::SyntaxError;
use super::plain_lines::PlainLine;
use super::repair::Repairs;
use super::template;
use super::template_text::Style;
use crate::hcl::limits::VALUE_DEPTH;
use crate::hcl::source::Span;
use crate::hcl::syntax::{
    Attribute, Binary, Block, Body, Call, Conditional, Expr, For, Loop, Node, ObjectItem, Step,
};
use hcl::edit::expr::{self as parsed, Expression, ObjectKey, TraversalOperator};
use hcl::edit::structure::{self, Structure};
use hcl::edit::template::HeredocTemplate;
use hcl::edit::{Decorated, Span as _, parser};
use std::cell::RefCell;
use std::collections::HashSet;

/// Lowering fails on the few things that hcl-rs accepts and HCL does not.
type Lowered<T> = Result<T, SyntaxError>;

/// One `.name`, `[key]` or splat, as hcl-rs has it.
type Operator = Decorated<TraversalOperator>;

/// Lowers the tree of one text.
pub struct Lowering<'a> {
    text: &'a str,
    repairs: &'a Repairs,
    /// The span that everything is given when `text` is only an excerpt of its file.
    excerpt_span: Option<Span>,
    remarks: RefCell<Remarks>,
}

/// What lowering notices that is a fault only in some files, and so is for the caller to judge.
#[derive(Default)]
pub struct Remarks {
    /// The spans within which HCL ignores line breaks, such as those of parentheses.
    pub multiline_spans: Vec<Span>,
    /// The first string or template whose own text holds [`char::REPLACEMENT_CHARACTER`].
    pub replaced_text: Option<Span>,
}

impl<'a> Lowering<'a> {
    /// Prepares for a whole file, whose `text` is as it was before the repairs.
    pub fn new(text: &'a str, repairs: &'a Repairs) -> Self {
        Self {
            text,
            repairs,
            excerpt_span: None,
            remarks: RefCell::default(),
        }
    }

    /// Prepares for a piece of text that is parsed on its own, and stands at `span` in its file.
    pub fn excerpt(text: &'a str, repairs: &'a Repairs, span: Span) -> Self {
        Self {
            excerpt_span: Some(span),
            ..Self::new(text, repairs)
        }
    }

    /// Returns the text that the spans in hcl-rs's tree point into.
    pub fn text(&self) -> &'a str {
        self.text
    }

    /// Returns what was noticed in all that has been lowered.
    pub fn into_remarks(self) -> Remarks {
        self.remarks.into_inner()
    }

    /// Lowers the content of a file or of a block.
    pub fn body(&self, body: structure::Body) -> Lowered<Body> {
        let mut lowered = Body::default();
        let mut had_hidden_lines = false;
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => {
                    lowered.attributes.push(Attribute {
                        name: attribute.key.as_str().into(),
                        value: self.expr(&attribute.value)?,
                    });
                    for line in self.hidden_after(&attribute.value) {
                        lowered.attributes.push(Attribute {
                            name: self.written(&line.name).into(),
                            value: self.hidden_string(line),
                        });
                        had_hidden_lines = true;
                    }
                }
                Structure::Block(block) => lowered.blocks.push(self.block(block)?),
            }
        }
        if had_hidden_lines {
            check_set_once(&lowered.attributes)?;
        }
        Ok(lowered)
    }

    fn hidden_after(&self, value: &Expression) -> &'a [PlainLine] {
        let start = value.span().map(|span| span.start);
        start.map_or(&[], |start| self.repairs.hidden_after(start))
    }

    fn hidden_string(&self, line: &PlainLine) -> Expr {
        let text = self.written(&line.string).trim_matches('"');
        self.note_literal(text, &line.string);
        self.located(line.string.clone(), Node::String(text.into()))
    }

    /// Parses and lowers the whole text as a template that has no quotes around it.
    pub fn bare_template(&self) -> Lowered<Node> {
        let parsed = parser::parse_template(self.text)?;
        template::lower(self, &parsed, Style::Heredoc)
    }

    /// Lowers an expression. Parentheses leave no node, but they are part of the span.
    pub fn expr(&self, expression: &Expression) -> Lowered<Expr> {
        let span = expression.span().unwrap_or_default();
        let node = match expression {
            Expression::Null(_) => Node::Null,
            Expression::Bool(value) => Node::Bool(*value.value()),
            Expression::Number(_) => self.number(&span),
            Expression::String(text) => self.string(text.value(), &span)?,
            Expression::StringTemplate(quoted) => template::lower(self, quoted, Style::Quoted)?,
            Expression::HeredocTemplate(heredoc) => self.heredoc(heredoc, &span)?,
            Expression::Array(items) => Node::Tuple(self.exprs(items.iter())?),
            Expression::Object(object) => self.object(object)?,
            Expression::Variable(name) => Node::Variable(name.as_str().into()),
            Expression::Conditional(conditional) => self.conditional(conditional)?,
            Expression::FuncCall(call) => self.call(call)?,
            Expression::Traversal(traversal) => self.access(traversal)?,
            Expression::UnaryOp(unary) => self.unary(unary)?,
            Expression::BinaryOp(binary) => self.binary(binary)?,
            Expression::Parenthesis(parenthesis) => {
                self.allow_line_breaks(&span);
                self.expr(parenthesis.inner())?.node
            }
            Expression::ForExpr(for_expr) => {
                self.allow_line_breaks(&span);
                self.for_expr(for_expr)?
            }
        };
        Ok(self.located(span, node))
    }

    fn block(&self, block: structure::Block) -> Lowered<Block> {
        let labels = block.labels.iter().map(|label| label.as_str().into());
        Ok(Block {
            kind: block.ident.as_str().into(),
            labels: labels.collect(),
            span: block.span().unwrap_or_default(),
            body: self.body(block.body)?,
        })
    }

    fn exprs<'e>(&self, expressions: impl Iterator<Item = &'e Expression>) -> Lowered<Vec<Expr>> {
        expressions.map(|it| self.expr(it)).collect()
    }

    fn optional_expr(&self, expression: Option<&Expression>) -> Lowered<Option<Expr>> {
        expression.map(|it| self.expr(it)).transpose()
    }

    /// hcl-rs rounds to 64 bits, so the digits come from the text. A space may follow a minus sign.
    fn number(&self, span: &Span) -> Node {
        Node::Number(self.written(span).split_whitespace().collect())
    }

    fn string(&self, decoded: &str, span: &Span) -> Lowered<Node> {
        if self.written(span).contains('\n') {
            let message = "a quoted string cannot span lines";
            return Err(SyntaxError::new(span.clone(), message));
        }
        self.note_literal(decoded, span);
        Ok(Node::String(decoded.into()))
    }

    fn heredoc(&self, heredoc: &HeredocTemplate, span: &Span) -> Lowered<Node> {
        let written = self.written(span);
        // With any other count, hcl-rs has ended the heredoc somewhere else than HCL would.
        let is_terminator = |line: &&str| line.trim() == heredoc.delimiter.as_str();
        if written.lines().filter(is_terminator).count() != 1 {
            let message = "cannot tell where this heredoc ends";
            return Err(SyntaxError::new(span.clone(), message));
        }
        let style = if written.starts_with("<<-") {
            Style::IndentedHeredoc
        } else {
            Style::Heredoc
        };
        template::lower(self, &heredoc.template, style)
    }

    fn object(&self, object: &parsed::Object) -> Lowered<Node> {
        let hidden = object
            .iter()
            .map(|(_, value)| self.hidden_after(value.expr()).len());
        let mut items = Vec::with_capacity(object.len() + hidden.sum::<usize>());
        for (key, value) in object.iter() {
            items.push(ObjectItem {
                key: self.key(key)?,
                value: self.expr(value.expr())?,
            });
            for line in self.hidden_after(value.expr()) {
                let name = Node::String(self.written(&line.name).into());
                items.push(ObjectItem {
                    key: self.located(line.name.clone(), name),
                    value: self.hidden_string(line),
                });
            }
        }
        Ok(Node::Object(items))
    }

    /// A bare word as a key is a name, even if the word is `null`.
    fn key(&self, key: &ObjectKey) -> Lowered<Expr> {
        let span = key.span().unwrap_or_default();
        if let Some(original_span) = self.repairs.renamed_key(span.start) {
            return self.original_key(original_span);
        }
        let name = match key {
            ObjectKey::Ident(name) => name.as_str(),
            ObjectKey::Expression(Expression::Null(_)) => "null",
            ObjectKey::Expression(other) => return self.expr(other),
        };
        Ok(self.located(span, Node::String(name.into())))
    }

    /// Parses a repeated key on its own, since the tree holds only the name that stood in for it.
    fn original_key(&self, span: &Span) -> Lowered<Expr> {
        let written = &self.text[span.clone()];
        let key = match parser::parse_expr(written)? {
            Expression::Variable(name) => ObjectKey::Ident(name),
            other => ObjectKey::Expression(other),
        };
        Lowering::excerpt(written, &Repairs::default(), span.clone()).key(&key)
    }

    fn conditional(&self, conditional: &parsed::Conditional) -> Lowered<Node> {
        Ok(Node::Conditional(Box::new(Conditional {
            condition: self.expr(&conditional.cond_expr)?,
            then: self.expr(&conditional.true_expr)?,
            otherwise: self.expr(&conditional.false_expr)?,
        })))
    }

    fn call(&self, call: &parsed::FuncCall) -> Lowered<Node> {
        let mut name = String::new();
        for namespace in &call.name.namespace {
            name.push_str(namespace.as_str());
            name.push_str("::");
        }
        name.push_str(call.name.name.as_str());
        Ok(Node::Call(Call {
            name,
            args: self.exprs(call.args.iter())?,
            expands_last: call.args.expand_final(),
        }))
    }

    fn unary(&self, unary: &parsed::UnaryOp) -> Lowered<Node> {
        let operand = self.expr(&unary.expr)?;
        Ok(Node::Unary(*unary.operator.value(), Box::new(operand)))
    }

    fn binary(&self, binary: &parsed::BinaryOp) -> Lowered<Node> {
        Ok(Node::Binary(Box::new(Binary {
            left: self.expr(&binary.lhs_expr)?,
            operator: *binary.operator.value(),
            right: self.expr(&binary.rhs_expr)?,
        })))
    }

    fn for_expr(&self, for_expr: &parsed::ForExpr) -> Lowered<Node> {
        let intro = &for_expr.intro;
        let header = Loop {
            key_name: intro.key_var.as_ref().map(|name| name.as_str().into()),
            value_name: intro.value_var.as_str().into(),
            collection: self.expr(&intro.collection_expr)?,
        };
        let condition = for_expr.cond.as_ref().map(|condition| &condition.expr);
        Ok(Node::For(Box::new(For {
            header,
            key: self.optional_expr(for_expr.key_expr.as_ref())?,
            value: self.expr(&for_expr.value_expr)?,
            condition: self.optional_expr(condition)?,
            groups_by_key: for_expr.grouping,
        })))
    }

    fn access(&self, traversal: &parsed::Traversal) -> Lowered<Node> {
        let base = self.expr(&traversal.expr)?;
        let steps = self.steps(&traversal.operators)?;
        Ok(Node::Access(Box::new(base), steps))
    }

    /// hcl-rs lists all operators in a row, whereas our splats hold the steps that they govern.
    fn steps(&self, mut operators: &[Operator]) -> Lowered<Vec<Step>> {
        let mut steps = Vec::new();
        while let [operator, following @ ..] = operators {
            check_operator(operator, following)?;
            let (governed, rest) = following.split_at(governed_count(operator, following));
            steps.push(self.step(operator, governed)?);
            operators = rest;
        }
        Ok(steps)
    }

    fn step(&self, operator: &Operator, governed: &[Operator]) -> Lowered<Step> {
        match operator.value() {
            TraversalOperator::GetAttr(name) => Ok(Step::Attribute(name.as_str().into())),
            TraversalOperator::Index(key) => Ok(Step::Index(self.expr(key)?)),
            TraversalOperator::LegacyIndex(index) => {
                let span = operator.span().unwrap_or_default();
                let number = Node::Number(index.value().to_string());
                Ok(Step::Index(self.located(span, number)))
            }
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => {
                Ok(Step::Splat(self.steps(governed)?))
            }
        }
    }

    fn written(&self, span: &Span) -> &'a str {
        self.text.get(span.clone()).unwrap_or_default()
    }

    fn located(&self, span: Span, node: Node) -> Expr {
        Expr {
            span: self.excerpt_span.clone().unwrap_or(span),
            node,
        }
    }

    /// Notes that HCL ignores line breaks within a span.
    pub fn allow_line_breaks(&self, span: &Span) {
        self.remarks.borrow_mut().multiline_spans.push(span.clone());
    }

    /// Notes the final text of a string, or of one piece of a template.
    pub fn note_literal(&self, text: &str, span: &Span) {
        if !text.is_ascii() && text.contains(char::REPLACEMENT_CHARACTER) {
            let mut remarks = self.remarks.borrow_mut();
            remarks.replaced_text.get_or_insert(span.clone());
        }
    }
}

fn check_operator(operator: &Operator, following: &[Operator]) -> Lowered<()> {
    let message = match operator.value() {
        // HCL reads the `0.1` in `list.0.1` as one number.
        TraversalOperator::LegacyIndex(_) if following.first().is_some_and(is_legacy_index) => {
            "write indexes in a row as [0][1]"
        }
        // Each further splat nests one level deeper, which the parser's own limit does not count.
        TraversalOperator::FullSplat(_) if following.len() > VALUE_DEPTH => {
            "too many steps follow this splat"
        }
        _ => return Ok(()),
    };
    let span = operator.span().unwrap_or_default();
    Err(SyntaxError::new(span, message))
}

/// Counts the following operators that a splat applies to each element. `[*]` takes all of them,
/// and `.*` only those that are written with a dot.
fn governed_count(operator: &Operator, following: &[Operator]) -> usize {
    match operator.value() {
        TraversalOperator::FullSplat(_) => following.len(),
        TraversalOperator::AttrSplat(_) => following.iter().take_while(|it| is_dotted(it)).count(),
        _ => 0,
    }
}

fn is_legacy_index(operator: &Operator) -> bool {
    matches!(operator.value(), TraversalOperator::LegacyIndex(_))
}

fn is_dotted(operator: &Operator) -> bool {
    is_legacy_index(operator) || matches!(operator.value(), TraversalOperator::GetAttr(_))
}

/// hcl-rs checks this too, but only among the lines that it has seen.
fn check_set_once(attributes: &[Attribute]) -> Lowered<()> {
    let mut names = HashSet::new();
    match attributes.iter().find(|it| !names.insert(&it.name)) {
        Some(again) => {
            let message = format!("the attribute `{}` is set twice", again.name);
            Err(SyntaxError::new(again.value.span.clone(), message))
        }
        None => Ok(()),
    }
}
