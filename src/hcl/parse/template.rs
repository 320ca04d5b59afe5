//! Templates. Their text is taken from the source, since hcl-rs gets indentation and some escapes wrong.

use super::SyntaxError;
use super::lower::Lowering;
use crate::hcl::syntax::{Loop, Node, Part};
use hcl::edit::Span as _;
use hcl::edit::expr::Expression;
use hcl::edit::template::{Directive, Element, Strip, Template};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Quoted,
    Heredoc,
    IndentedHeredoc,
}

/// HCL strips white space and indentation over the flat run of lines and markers, whatever their nesting.
enum Token {
    /// At most one line of the literal with this number.
    Text(usize, String),
    Marker(Strip),
}

impl Lowering<'_> {
    pub(super) fn template(&self, template: &Template, style: Style) -> Result<Node, SyntaxError> {
        let (mut tokens, mut count) = (Vec::new(), 0);
        self.flatten(template, style, &mut tokens, &mut count)?;
        strip_around_markers(&mut tokens);
        if style == Style::IndentedHeredoc {
            remove_indent(&mut tokens);
        }
        let mut literals = vec![String::new(); count];
        for token in tokens {
            if let Token::Text(literal, text) = token {
                literals[literal] += &text;
            }
        }
        let mut parts = self.parts(template, &mut literals.into_iter())?;
        // A lone interpolation keeps its type.
        Ok(match parts.pop() {
            Some(Part::Insert(expr)) if parts.is_empty() => expr.node,
            last => Node::Template(parts.into_iter().chain(last).collect()),
        })
    }

    fn flatten(
        &self,
        template: &Template,
        style: Style,
        tokens: &mut Vec<Token>,
        count: &mut usize,
    ) -> Result<(), SyntaxError> {
        for element in template.iter() {
            match element {
                Element::Literal(literal) => {
                    let span = literal.span().unwrap_or_default();
                    let written = self.text.get(span.clone()).unwrap_or_default();
                    if style == Style::Quoted {
                        let invalid = || SyntaxError {
                            message: "invalid text in a quoted string".into(),
                            span,
                        };
                        tokens.push(Token::Text(*count, unquote(written).ok_or_else(invalid)?));
                    } else {
                        let text = written.replace("$${", "${").replace("%%{", "%{");
                        tokens.extend(
                            text.split_inclusive('\n')
                                .map(|line| Token::Text(*count, line.into())),
                        );
                    }
                    *count += 1;
                }
                Element::Interpolation(insert) => tokens.push(Token::Marker(insert.strip)),
                Element::Directive(directive) => {
                    let (sections, end) = match &**directive {
                        Directive::If(choice) => {
                            let otherwise = choice
                                .else_expr
                                .as_ref()
                                .map(|other| (other.strip, &other.template));
                            (
                                [
                                    Some((choice.if_expr.strip, &choice.if_expr.template)),
                                    otherwise,
                                ],
                                choice.endif_expr.strip,
                            )
                        }
                        Directive::For(each) => (
                            [Some((each.for_expr.strip, &each.for_expr.template)), None],
                            each.endfor_expr.strip,
                        ),
                    };
                    for (strip, body) in sections.into_iter().flatten() {
                        tokens.push(Token::Marker(strip));
                        self.flatten(body, style, tokens, count)?;
                    }
                    tokens.push(Token::Marker(end));
                }
            }
        }
        Ok(())
    }

    fn parts(
        &self,
        template: &Template,
        literals: &mut impl Iterator<Item = String>,
    ) -> Result<Vec<Part>, SyntaxError> {
        let mut parts = Vec::new();
        for element in template.iter() {
            parts.push(match element {
                Element::Literal(_) => Part::Text(literals.next().unwrap_or_default()),
                Element::Interpolation(insert) => Part::Insert(self.expr(&insert.expr)?),
                Element::Directive(directive) => match &**directive {
                    Directive::If(choice) => {
                        let then = self.parts(&choice.if_expr.template, literals)?;
                        let otherwise = choice
                            .else_expr
                            .as_ref()
                            .map(|other| self.parts(&other.template, literals));
                        Part::If(
                            self.expr(&choice.if_expr.cond_expr)?,
                            then,
                            otherwise.transpose()?.unwrap_or_default(),
                        )
                    }
                    Directive::For(each) => {
                        let each = &each.for_expr;
                        let over = Loop {
                            key_name: each.key_var.as_ref().map(|name| name.as_str().into()),
                            value_name: each.value_var.as_str().into(),
                            collection: self.expr(&each.collection_expr)?,
                        };
                        Part::For(over, self.parts(&each.template, literals)?)
                    }
                },
            });
        }
        Ok(parts)
    }
}

fn unquote(written: &str) -> Option<String> {
    if !written.contains(['\\', '{', '"', '\n']) {
        return Some(written.into());
    }
    match hcl::edit::parser::parse_expr(&format!("\"{written}\"")) {
        Ok(Expression::String(text)) if !written.contains('\n') => Some(text.into_value()),
        _ => None,
    }
}

fn strip_around_markers(tokens: &mut [Token]) {
    for index in 1..tokens.len() {
        match &mut tokens[index - 1..=index] {
            [Token::Text(_, text), Token::Marker(strip)] if strip.strip_start() => {
                *text = text.trim_end().into()
            }
            [Token::Marker(strip), Token::Text(_, text)] if strip.strip_end() => {
                *text = text.trim_start().into()
            }
            _ => {}
        }
    }
}

/// Removes the indentation that all lines share. Blank lines neither count nor change.
fn remove_indent(tokens: &mut [Token]) {
    let mut indent = usize::MAX;
    let mut line_starts = Vec::new();
    let mut at_start = true;
    for token in tokens {
        let starts_line = std::mem::replace(
            &mut at_start,
            matches!(token, Token::Text(_, text) if text.ends_with('\n')),
        );
        match token {
            Token::Marker(_) if starts_line => indent = 0,
            Token::Text(_, text) if starts_line && !(at_start && text.trim().is_empty()) => {
                indent = indent.min(text.chars().take_while(|c| c.is_whitespace()).count());
                line_starts.push(text);
            }
            _ => {}
        }
    }
    for text in line_starts {
        *text = text.chars().skip(indent).collect();
    }
}
