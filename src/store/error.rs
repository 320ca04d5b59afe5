//! Why a store could not do what was asked.

use miette::Diagnostic;
use std::error::Error;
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
    /// The name of the bucket's own server does not resolve, as when its account is deleted.
    NoSuchHost,
    Other,
}

impl StoreErrorKind {
    /// Returns what an HTTP status means on every cloud. An error's own code may say more.
    pub(super) fn of_status(status: u16) -> Self {
        match status {
            401 => Self::Credentials,
            403 => Self::Forbidden,
            404 => Self::NotFound,
            412 => Self::Changed,
            408 | 429 | 500 | 502..=504 => Self::Unavailable,
            _ => Self::Other,
        }
    }
}

/// A failed request. It reads as the end of a sentence that starts with `cannot read ADDRESS:`.
#[derive(Clone, Debug, thiserror::Error, Diagnostic)]
pub struct StoreError {
    pub kind: StoreErrorKind,
    /// What the server or the client library said.
    pub detail: String,
    /// The HTTP status of the refusal, where its store needs more than the kind.
    pub(super) status: Option<u16>,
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
            StoreErrorKind::NoSuchHost => Some("its server's name is not known"),
            StoreErrorKind::Other => None,
        };
        Self {
            kind,
            detail: detail.to_string(),
            status: None,
            summary,
            hint: None,
        }
    }

    /// Makes an error that no caller can act on.
    pub fn other(detail: impl ToString) -> Self {
        Self::new(StoreErrorKind::Other, detail)
    }

    /// Makes the error for a request that got no answer, or only a part of one.
    pub(super) fn unanswered(error: &(dyn Error + 'static)) -> Self {
        Self::new(StoreErrorKind::Unavailable, innermost_cause(error))
    }

    /// Replaces the usual summary with one that names the cloud.
    pub(super) fn with_summary(self, summary: &'static str) -> Self {
        Self {
            summary: Some(summary),
            ..self
        }
    }

    /// Notes the HTTP status that it came with.
    pub(super) fn with_status(self, status: u16) -> Self {
        Self {
            status: Some(status),
            ..self
        }
    }

    /// Makes the error for a write or a read of a version that is no longer the current one.
    pub(super) fn changed() -> Self {
        Self::new(StoreErrorKind::Changed, "it is another version by now")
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

/// Returns an error and each of its causes, the outermost first.
pub(super) fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// Returns the cause that says the most: `Connection refused`, and not `transport error`. Unlike
/// the outer ones, it does not quote the request's URL, which may hold a secret.
pub(super) fn innermost_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}
