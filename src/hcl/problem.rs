//! Says why an expression has no value.

use super::source::Place;
use crate::base::text::shortened;
use std::fmt::Display;
use std::path::PathBuf;

/// A reason may quote a name or a value, and those can be as long as a file.
const MOST_REASON_CHARACTERS: usize = 400;

/// What Terragrunt would do where we have no value. This decides what `try` and `can` make of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Terragrunt may well have a value, but we cannot tell which.
    Unknown,
    /// Terragrunt fails here too, so `try` catches it.
    Error,
    /// Terragrunt fails earlier, out of the reach of a `try` that only refers to the result.
    ///
    /// For example, a failing local stops Terragrunt before `try(local.x, 1)` is evaluated.
    Escaped,
    /// A syntax error or a cycle. It is never caught, since our parser may be the one at fault.
    Broken,
}

/// The causes that have a remedy of their own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// No particular remedy is known.
    Other,
    /// A file could not be parsed.
    Syntax,
    /// One of our [limits](super::limits) was exceeded.
    Limit,
    /// The environment variable of this name is not set.
    UnsetVariable(String),
    /// There is no file at this path.
    MissingFile(PathBuf),
    /// It takes a command, a secret or a cloud call to know.
    Impure,
    /// The files come from somewhere else and have not been fetched.
    NotFetched,
}

/// Why there is no value. Unlike a [`Gap`](super::Gap), it can be sent to another thread.
#[derive(Clone, Debug)]
pub struct Problem {
    pub kind: Kind,
    pub cause: Cause,
    /// A phrase for the user, in lower case and without a full stop.
    pub reason: String,
    /// The innermost expression at fault, once that is known.
    pub place: Option<Place>,
}

impl Problem {
    /// Makes a problem that has no particular cause, and no place yet.
    pub(super) fn new(kind: Kind, reason: impl Into<String>) -> Self {
        Self {
            kind,
            cause: Cause::Other,
            reason: shortened(&reason.into(), MOST_REASON_CHARACTERS).into(),
            place: None,
        }
    }

    /// Says that we gave up at one of our limits. Terragrunt has none, so the value is unknown.
    pub(super) fn limit_exceeded(what: impl Display) -> Self {
        Self {
            cause: Cause::Limit,
            ..Self::new(Kind::Unknown, format!("limit exceeded: {what}"))
        }
    }
}
