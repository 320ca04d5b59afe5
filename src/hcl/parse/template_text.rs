//! Works out the literal text of a template from its source.
//!
//! hcl-rs gets the indentation of `<<-` wrong where there are blank lines, directives or carriage
//! returns, and it does not decode escapes inside a quoted directive.

use super::error::SyntaxError;
use crate::hcl::source::Span;
use hcl::edit::Span as _;
use hcl::edit::expr::Expression;
use hcl::edit::parser::parse_expr;
use hcl::edit::template::{Directive, Element, Strip, Template};

/// How a template is written, which decides how its text is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// `"..."`, in which a backslash starts an escape.
    Quoted,
    /// `<<EOF`, a template file or a JSON string, in which a backslash is only a backslash.
    Heredoc,
    /// `<<-EOF`, which also loses the indentation that its lines share.
    IndentedHeredoc,
}

/// Returns the final text of each literal in the template and in its directives, in the order in
/// which they are written. It fails if a quoted literal has a bad escape or a line break.
pub fn literals(
    source: &str,
    template: &Template,
    style: Style,
) -> Result<Vec<String>, SyntaxError> {
    let mut tokenizer = Tokenizer {
        source,
        style,
        tokens: Vec::new(),
        literal_count: 0,
    };
    tokenizer.add_template(template)?;

    let mut tokens = tokenizer.tokens;
    strip_around_markers(&mut tokens);
    if style == Style::IndentedHeredoc {
        remove_shared_indent(&mut tokens);
    }

    let mut literals = vec![String::new(); tokenizer.literal_count];
    for token in tokens {
        if let Token::Text { literal, text } = token {
            literals[literal].push_str(&text);
        }
    }
    Ok(literals)
}

/// HCL strips white space and indentation over a flat run of these, whatever their nesting.
enum Token {
    /// At most one line of a literal, with the number of that literal.
    Text { literal: usize, text: String },
    /// A `${...}` or `%{...}`, and on which sides it has a `~`.
    Marker(Strip),
}

impl Token {
    fn ends_line(&self) -> bool {
        matches!(self, Self::Text { text, .. } if text.ends_with('\n'))
    }
}

/// Flattens a template into tokens.
struct Tokenizer<'a> {
    source: &'a str,
    style: Style,
    tokens: Vec<Token>,
    literal_count: usize,
}

impl Tokenizer<'_> {
    fn add_template(&mut self, template: &Template) -> Result<(), SyntaxError> {
        for element in template.iter() {
            match element {
                Element::Literal(literal) => {
                    self.add_literal(literal.span().unwrap_or_default())?
                }
                Element::Interpolation(interpolation) => self.add_marker(interpolation.strip),
                Element::Directive(directive) => self.add_directive(directive)?,
            }
        }
        Ok(())
    }

    fn add_directive(&mut self, directive: &Directive) -> Result<(), SyntaxError> {
        match directive {
            Directive::If(directive) => {
                self.add_marker(directive.if_expr.strip);
                self.add_template(&directive.if_expr.template)?;
                if let Some(else_expr) = &directive.else_expr {
                    self.add_marker(else_expr.strip);
                    self.add_template(&else_expr.template)?;
                }
                self.add_marker(directive.endif_expr.strip);
            }
            Directive::For(directive) => {
                self.add_marker(directive.for_expr.strip);
                self.add_template(&directive.for_expr.template)?;
                self.add_marker(directive.endfor_expr.strip);
            }
        }
        Ok(())
    }

    fn add_marker(&mut self, strip: Strip) {
        self.tokens.push(Token::Marker(strip));
    }

    fn add_literal(&mut self, span: Span) -> Result<(), SyntaxError> {
        let literal = self.literal_count;
        self.literal_count += 1;
        let written = self.source.get(span.clone()).unwrap_or_default();
        if self.style == Style::Quoted {
            let text = decode_quoted(written)
                .ok_or_else(|| SyntaxError::new(span, "invalid text in a quoted string"))?;
            self.tokens.push(Token::Text { literal, text });
            return Ok(());
        }
        let unescaped = written.replace("$${", "${").replace("%%{", "%{");
        for line in unescaped.split_inclusive('\n') {
            let text = line.to_owned();
            self.tokens.push(Token::Text { literal, text });
        }
        Ok(())
    }
}

/// Decodes the escapes in a piece of a quoted string, or returns `None` if the piece is not valid.
fn decode_quoted(written: &str) -> Option<String> {
    if written.contains('\n') {
        return None;
    }
    if !written.contains(['\\', '{', '"']) {
        return Some(written.into());
    }
    // hcl-rs decodes the piece correctly once it is a string of its own.
    match parse_expr(&format!("\"{written}\"")) {
        Ok(Expression::String(text)) => Some(text.into_value()),
        _ => None,
    }
}

/// Removes the white space next to each `~`. As in HCL, that reaches no further than one token.
fn strip_around_markers(tokens: &mut [Token]) {
    for index in 1..tokens.len() {
        match &mut tokens[index - 1..=index] {
            [Token::Text { text, .. }, Token::Marker(strip)] if strip.strip_start() => {
                *text = text.trim_end().into();
            }
            [Token::Marker(strip), Token::Text { text, .. }] if strip.strip_end() => {
                *text = text.trim_start().into();
            }
            _ => {}
        }
    }
}

/// Removes the indentation that all lines share. Blank lines neither count nor change.
fn remove_shared_indent(tokens: &mut [Token]) {
    let mut shared_indent = usize::MAX;
    let mut line_openers = Vec::new();
    let mut next_starts_line = true;
    for token in tokens {
        let starts_line = next_starts_line;
        let ends_line = token.ends_line();
        next_starts_line = ends_line;
        if !starts_line {
            continue;
        }
        let Token::Text { text, .. } = token else {
            // The line starts with a marker, so it has no indentation.
            shared_indent = 0;
            continue;
        };
        let is_blank_line = ends_line && text.trim().is_empty();
        if !is_blank_line {
            let indent = text.chars().take_while(|c| c.is_whitespace()).count();
            shared_indent = shared_indent.min(indent);
            line_openers.push(text);
        }
    }
    for text in line_openers {
        *text = text.chars().skip(shared_indent).collect();
    }
}
