//! Text to our own syntax tree. Every fault of hcl-rs's parser is handled inside this module.

mod json;
mod lower;
mod repair;
mod template;

pub use json::parse_json;

use super::syntax::{Document, Expr, Node};
use super::{Cause, Gap, Place, Problem, Source, Span, limits};
use lower::Lowering;
use repair::Repairs;
use std::sync::Arc;

/// A complaint about some text, before it is tied to a file.
struct SyntaxError {
    message: String,
    span: Span,
}

impl SyntaxError {
    fn at(offset: usize, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span: offset..offset,
        }
    }

    fn into_problem(self, source: &Arc<Source>) -> Problem {
        let line = source
            .text
            .split('\n')
            .nth(Place::new(source, &self.span).line() - 1)
            .unwrap_or_default()
            .trim_end_matches('\r');
        // The parser's own words are no help with what cannot be seen.
        let message = match line {
            _ if line.contains('\r') => "the lines end in a carriage return alone",
            _ if line.contains("<<") && line.ends_with([' ', '\t']) => {
                "a space follows the heredoc's marker"
            }
            _ => &self.message,
        };
        let gap = Gap::broken(format!("syntax error: {message}")).because(Cause::Syntax);
        gap.at(|| Place::new(source, &self.span)).problem().clone()
    }
}

impl From<hcl::edit::parser::Error> for SyntaxError {
    fn from(error: hcl::edit::parser::Error) -> Self {
        Self::at(
            error.location().offset(),
            error.message().replace('\n', "\\n"),
        )
    }
}

pub fn parse(source: Arc<Source>) -> Result<Document, Problem> {
    check_size(&source)?;
    let body = Repairs::parse(&source.text).and_then(|(body, repairs)| {
        let lowering = Lowering::new(&source.text, &repairs);
        let body = lowering.body(body)?;
        let multiline = lowering.multiline_spans();
        repairs.check_joined_lines(&multiline)?;
        Ok(body)
    });
    match body {
        Ok(body) => Ok(Document { source, body }),
        Err(error) => Err(error.into_problem(&source)),
    }
}

/// A whole file as one template.
pub fn parse_template(source: &Arc<Source>) -> Result<Expr, Problem> {
    check_size(source)?;
    let repairs = Repairs::default();
    let node = Lowering::new(&source.text, &repairs).bare_template();
    node.map(|node: Node| Expr {
        span: 0..source.text.len(),
        node,
    })
    .map_err(|error| error.into_problem(source))
}

fn check_size(source: &Arc<Source>) -> Result<(), Problem> {
    let text = &source.text;
    if text.len() > limits::ASSIGNMENTS
        && text.bytes().filter(|byte| b"=:".contains(byte)).count() > limits::ASSIGNMENTS
    {
        let gap = limits::exceeded(format_args!(
            "the file has more than {} assignments",
            limits::ASSIGNMENTS
        ));
        return Err(gap.at(|| Place::new(source, &(0..0))).problem().clone());
    }
    Ok(())
}
