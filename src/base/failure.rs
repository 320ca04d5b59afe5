//! An error for people: what went wrong, where, and what to do next.

use super::text::printable_lines;
use miette::{Diagnostic, LabeledSpan, NamedSource, Severity, SourceCode};
use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", printable_lines(.message))]
pub struct Failure {
    pub message: String,
    pub help: Option<String>,
    excerpt: Option<Arc<(NamedSource<String>, Range<usize>)>>,
    warning: bool,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self {
            message: message.to_string(),
            help: None,
            excerpt: None,
            warning: false,
        }
    }

    pub fn help(self, help: impl Display) -> Self {
        Self {
            help: Some(help.to_string()),
            ..self
        }
    }

    /// Underlines part of a file.
    pub fn at(self, name: &str, text: &str, span: Range<usize>) -> Self {
        // Blanks of equal length keep the span true.
        let blank = |c: char| {
            if c.is_control() && !"\n\r\t".contains(c) {
                " ".repeat(c.len_utf8())
            } else {
                c.into()
            }
        };
        let text: String = text.chars().map(blank).collect();
        let line_end = text
            .get(span.start..)
            .and_then(|rest| rest.find(['\r', '\n']))
            .map(|end| span.start + end);
        let span = span.start.min(text.len())..span.end.min(line_end.unwrap_or(text.len()));
        Self {
            excerpt: Some(Arc::new((
                NamedSource::new(printable_lines(name), text),
                span,
            ))),
            ..self
        }
    }

    pub fn warning(self) -> Self {
        Self {
            warning: true,
            ..self
        }
    }

    /// The message and the next step as one text.
    pub fn sentence(&self) -> String {
        match &self.help {
            Some(help) => format!("{}. {help}", self.message.trim_end_matches('.')),
            None => self.message.clone(),
        }
    }
}

impl Diagnostic for Failure {
    fn severity(&self) -> Option<Severity> {
        self.warning.then_some(Severity::Warning)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(printable_lines(self.help.as_ref()?)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpt.as_ref()?.0)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(
            [LabeledSpan::underline(self.excerpt.as_ref()?.1.clone())].into_iter(),
        ))
    }
}

pub trait Context<T> {
    /// Says what was being done, as in `cannot read FILE: cause`.
    fn context(self, doing: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn context(self, doing: impl Display) -> Result<T> {
        self.map_err(|error| Failure::new(format!("{doing}: {error}")))
    }
}
