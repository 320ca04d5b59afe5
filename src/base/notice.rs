//! An error or a warning as plain data, which can be kept, compared and shown later.

use super::error::{Error, ErrorExt};
use super::text::printable_lines;
use miette::{Diagnostic, LabeledSpan, NamedSource, Severity, SourceCode};
use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

/// Something to tell the user. Its fields are raw text, and it displays as text that is safe to
/// print.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", printable_lines(.message))]
pub struct Notice {
    /// The bucket, state or unit that it is about, if it is about one.
    pub subject: String,
    /// What happened.
    pub message: String,
    /// The next step to take.
    pub hint: Option<String>,
    severity: Severity,
    excerpt: Option<Arc<Excerpt>>,
}

/// A file, and the part of it to underline.
#[derive(Debug, PartialEq)]
struct Excerpt {
    file: NamedSource<String>,
    span: Range<usize>,
}

impl Notice {
    /// Makes a notice of something that fails the command.
    pub fn error(message: impl Display) -> Self {
        Self {
            subject: String::new(),
            message: message.to_string(),
            hint: None,
            severity: Severity::Error,
            excerpt: None,
        }
    }

    /// Makes a notice of something that the command can carry on with.
    pub fn warning(message: impl Display) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(message)
        }
    }

    /// Says which bucket, state or unit it is about.
    pub fn about(self, subject: impl Into<String>) -> Self {
        Self {
            subject: subject.into(),
            ..self
        }
    }

    /// Adds the next step to take.
    pub fn with_hint(self, hint: impl Display) -> Self {
        Self {
            hint: Some(hint.to_string()),
            ..self
        }
    }

    /// Underlines the bytes of a file that `span` names, as far as the end of their first line.
    pub fn at(self, file_name: &str, text: &str, span: Range<usize>) -> Self {
        let text = blank_control_characters(text);
        let start = span.start.min(text.len());
        let line_length = text.get(start..).and_then(|rest| rest.find(['\r', '\n']));
        let line_end = line_length.map_or(text.len(), |length| start + length);
        let excerpt = Excerpt {
            file: NamedSource::new(printable_lines(file_name), text),
            span: start..span.end.min(line_end),
        };
        Self {
            excerpt: Some(Arc::new(excerpt)),
            ..self
        }
    }

    /// Returns the message and the hint as one text.
    pub fn sentence(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}. {hint}", self.message.trim_end_matches('.')),
            None => self.message.clone(),
        }
    }
}

/// Puts blanks of equal length in their place, so that every span stays true.
fn blank_control_characters(text: &str) -> String {
    let mut blanked = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\r' | '\t') {
            blanked += &" ".repeat(character.len_utf8());
        } else {
            blanked.push(character);
        }
    }
    blanked
}

impl From<Error> for Notice {
    /// Puts the causes on one line, so that the whole message can be searched for in a log.
    fn from(error: Error) -> Self {
        let innermost: Option<&Self> = error.downcast_ref();
        Self {
            subject: String::new(),
            message: error.message(),
            hint: error.hint(),
            severity: Severity::Error,
            excerpt: innermost.and_then(|notice| notice.excerpt.clone()),
        }
    }
}

impl Diagnostic for Notice {
    fn severity(&self) -> Option<Severity> {
        Some(self.severity)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        Some(Box::new(printable_lines(self.hint.as_ref()?)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(&self.excerpt.as_ref()?.file)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let underline = LabeledSpan::underline(self.excerpt.as_ref()?.span.clone());
        Some(Box::new(std::iter::once(underline)))
    }
}
