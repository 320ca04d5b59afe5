//! Converts hcl-rs's templates to ours.
//!
//! Templates hold expressions and expressions hold templates, so this file and `lower.rs` call each
//! other.

use super::error::SyntaxError;
use super::lower::Lowering;
use super::template_text::{self, Style};
use crate::hcl::syntax::{Expr, Loop, Node, Part};
use hcl::edit::Span as _;
use hcl::edit::expr::Expression;
use hcl::edit::template::{Directive, Element, ForDirective, IfDirective, Template};

/// Converts a template. One that is a lone interpolation, such as `"${local.list}"`, becomes that
/// expression, because HCL does not turn its value into a string.
pub fn lower(
    lowering: &Lowering<'_>,
    template: &Template,
    style: Style,
) -> Result<Node, SyntaxError> {
    let literals = template_text::literals(lowering.text(), template, style)?;
    let mut builder = PartBuilder {
        lowering,
        literals: literals.into_iter(),
    };
    let mut parts = builder.parts(template)?;
    let is_lone_interpolation = matches!(parts.as_slice(), [Part::Interpolation(_)]);
    if is_lone_interpolation && let Some(Part::Interpolation(expr)) = parts.pop() {
        return Ok(expr.node);
    }
    Ok(Node::Template(parts))
}

/// Walks a template in the order in which it is written, and gives each literal its final text.
struct PartBuilder<'a> {
    lowering: &'a Lowering<'a>,
    /// The texts of the literals that have not been reached yet.
    literals: std::vec::IntoIter<String>,
}

impl PartBuilder<'_> {
    fn parts(&mut self, template: &Template) -> Result<Vec<Part>, SyntaxError> {
        template.iter().map(|element| self.part(element)).collect()
    }

    fn part(&mut self, element: &Element) -> Result<Part, SyntaxError> {
        match element {
            Element::Literal(literal) => {
                let text = self.literals.next().unwrap_or_default();
                let span = literal.span().unwrap_or_default();
                self.lowering.note_literal(&text, &span);
                Ok(Part::Text(text))
            }
            Element::Interpolation(interpolation) => {
                let expr = self.enclosed_expr(&interpolation.expr)?;
                Ok(Part::Interpolation(expr))
            }
            Element::Directive(directive) => match &**directive {
                Directive::If(directive) => self.if_part(directive),
                Directive::For(directive) => self.for_part(directive),
            },
        }
    }

    /// Lowers the expression of a `${...}` or a `%{...}`, within which HCL ignores line breaks.
    fn enclosed_expr(&self, expression: &Expression) -> Result<Expr, SyntaxError> {
        let span = expression.span().unwrap_or_default();
        self.lowering.allow_line_breaks(&span);
        self.lowering.expr(expression)
    }

    fn if_part(&mut self, directive: &IfDirective) -> Result<Part, SyntaxError> {
        let then = self.parts(&directive.if_expr.template)?;
        let condition = self.enclosed_expr(&directive.if_expr.cond_expr)?;
        let otherwise = match &directive.else_expr {
            Some(else_expr) => self.parts(&else_expr.template)?,
            None => Vec::new(),
        };
        Ok(Part::If {
            condition,
            then,
            otherwise,
        })
    }

    fn for_part(&mut self, directive: &ForDirective) -> Result<Part, SyntaxError> {
        let for_expr = &directive.for_expr;
        let header = Loop {
            key_name: for_expr.key_var.as_ref().map(|name| name.as_str().into()),
            value_name: for_expr.value_var.as_str().into(),
            collection: self.enclosed_expr(&for_expr.collection_expr)?,
        };
        let body = self.parts(&for_expr.template)?;
        Ok(Part::For { header, body })
    }
}
