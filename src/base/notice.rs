//! An error or a warning as plain data, which can be kept, compared and shown later.

use super::error::{Error, ErrorExt};
use super::excerpt::Excerpt;
use super::text::{printable_lines, shortened};
use miette::{Diagnostic, LabeledSpan, Severity, SourceCode};
use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

/// This leaves room for an engine's complaint, which a message may quote whole.
const MOST_MESSAGE_CHARACTERS: usize = 8_000;
/// A hint gets more, because it may be a command that names many states and must work as printed.
const MOST_HINT_CHARACTERS: usize = 32_000;

/// Something to tell the user. Its fields are raw text, and it displays as text that is safe to
/// print and of bounded length.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}", printable_lines(&shortened(.message, MOST_MESSAGE_CHARACTERS)))]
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
        Self {
            excerpt: Some(Arc::new(Excerpt::new(file_name, text, span))),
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
        let hint = shortened(self.hint.as_ref()?, MOST_HINT_CHARACTERS);
        Some(Box::new(printable_lines(&hint)))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self.excerpt.as_deref()?)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let underline = LabeledSpan::underline(self.excerpt.as_ref()?.span.clone());
        Some(Box::new(std::iter::once(underline)))
    }
}
