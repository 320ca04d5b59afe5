//! Why a store could not do what was asked.

use miette::Diagnostic;
use std::fmt::{self, Display, Formatter};

/// The result of a request to a store.
pub type StoreResult<T> = Result<T, StoreError>;

/// What a caller can act on. Each store sorts its own cloud's errors into these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreErrorKind {
    NotFound,
    Forbidden,
    /// There are no credentials, or the cloud does not accept them.
    Credentials,
    /// The object was not the version that we named.
    Changed,
    /// The server could not be reached or was too busy, however often we asked.
    Unavailable,
    Other,
}

/// A failed request. It reads as the end of a sentence that starts with `cannot read ADDRESS:`.
#[derive(Clone, Debug, thiserror::Error, Diagnostic)]
pub struct StoreError {
    pub kind: StoreErrorKind,
    /// What the server or the client library said.
    pub detail: String,
    /// What that means, in our words.
    summary: Option<&'static str>,
    /// The next step, which the store gives because it differs from cloud to cloud.
    #[help]
    pub hint: Option<String>,
}

impl StoreError {
    /// Makes an error with the usual summary for its kind, and no hint.
    pub fn new(kind: StoreErrorKind, detail: impl ToString) -> Self {
        let summary = match kind {
            StoreErrorKind::NotFound => Some("it does not exist"),
            StoreErrorKind::Forbidden => Some("permission is denied"),
            StoreErrorKind::Credentials => Some("there are no usable credentials"),
            StoreErrorKind::Changed => Some("someone else changed it"),
            StoreErrorKind::Unavailable => Some("the server is not answering"),
            StoreErrorKind::Other => None,
        };
        Self {
            kind,
            detail: detail.to_string(),
            summary,
            hint: None,
        }
    }

    /// Makes an error that no caller can act on.
    pub fn other(detail: impl ToString) -> Self {
        Self::new(StoreErrorKind::Other, detail)
    }

    /// Replaces the usual summary with one that names the cloud.
    pub(super) fn with_summary(self, summary: &'static str) -> Self {
        Self {
            summary: Some(summary),
            ..self
        }
    }

    /// Adds the next step to take.
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }
}

impl Display for StoreError {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        match self.summary {
            Some(summary) => {
                let detail = self.detail.trim_end_matches('.');
                write!(formatter, "{summary} ({detail})")
            }
            None => formatter.write_str(&self.detail),
        }
    }
}
