//! Syntax errors, and how they are worded for the user.

use crate::hcl::problem::{Cause, Kind, Problem};
use crate::hcl::source::{Place, Source, Span};
use std::sync::Arc;

/// The complaint about bytes that are not UTF-8, anywhere but in a comment.
pub const NOT_UTF_8: &str = "this is not UTF-8 text";

/// A complaint about some text, before it is tied to a file.
pub struct SyntaxError {
    pub message: String,
    pub span: Span,
}

impl SyntaxError {
    /// Complains about a span of text.
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            span,
        }
    }

    /// Complains about the point before the byte at `offset`.
    pub fn at(offset: usize, message: impl Into<String>) -> Self {
        Self::new(offset..offset, message)
    }

    /// Ties the error to the file that it was found in.
    pub fn into_problem(self, source: &Arc<Source>) -> Problem {
        let place = Place::new(source, &self.span);
        let line = source.text.split('\n').nth(place.line() - 1);
        let rest = source.text.get(self.span.start..).unwrap_or_default();
        let message = if source.is_lossy && rest.starts_with(char::REPLACEMENT_CHARACTER) {
            NOT_UTF_8
        } else {
            line.and_then(invisible_fault).unwrap_or(&self.message)
        };
        Problem {
            cause: Cause::Syntax,
            place: Some(place),
            ..Problem::new(Kind::Broken, format!("syntax error: {message}"))
        }
    }
}

impl From<hcl::edit::parser::Error> for SyntaxError {
    fn from(error: hcl::edit::parser::Error) -> Self {
        let on_one_line = error.message().replace('\n', "\\n");
        Self::at(error.location().offset(), on_one_line)
    }
}

/// Names a fault that an editor does not show, and for which the parser's own words are no help.
fn invisible_fault(line: &str) -> Option<&'static str> {
    let line = line.trim_end_matches('\r');
    if line.contains('\r') {
        Some("the lines end in a carriage return alone")
    } else if line.contains("<<") && line.ends_with([' ', '\t']) {
        Some("a space follows the heredoc's marker")
    } else {
        None
    }
}
