//! Errors for people. An error keeps its cause and its hint, which is the next step to take.
//!
//! The layer that knows the remedy gives the hint, with `miette!(help = ...)` or
//! [`ErrorExt::with_hint`]. Each layer above adds what it was doing, with `wrap_err`.

use miette::Diagnostic;
use std::fmt::{self, Display, Formatter};

/// Any error that ends up in front of a person.
pub type Error = miette::Report;

/// The result of anything that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Reads and sets the parts of an [`Error`].
pub trait ErrorExt {
    /// Gives the error a next step, in place of any that it had.
    fn with_hint(self, hint: impl Display) -> Error;

    /// Returns the next step, if any layer has given one.
    fn hint(&self) -> Option<String>;

    /// Returns what was being done and each cause, as in `cannot read FILE: it does not exist`.
    fn message(&self) -> String;
}

impl ErrorExt for Error {
    fn with_hint(self, hint: impl Display) -> Error {
        Error::new(WithHint {
            error: self,
            hint: hint.to_string(),
        })
    }

    fn hint(&self) -> Option<String> {
        self.help().map(|hint| hint.to_string())
    }

    fn message(&self) -> String {
        let causes: Vec<String> = self.chain().map(ToString::to_string).collect();
        causes.join(": ")
    }
}

/// An error with a hint added. It adds no link of its own to the chain of causes.
#[derive(Debug, Diagnostic)]
struct WithHint {
    error: Error,
    #[help]
    hint: String,
}

impl Display for WithHint {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.error, formatter)
    }
}

impl std::error::Error for WithHint {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.error.source()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use miette::{IntoDiagnostic, WrapErr};

    #[test]
    fn wrapping_keeps_the_cause_and_the_hint() {
        let failed: Result<(), _> = Err(std::io::Error::other("the disk is full"));
        let error = failed
            .into_diagnostic()
            .wrap_err("cannot write the plan")
            .map_err(|error| error.with_hint("Make room."))
            .wrap_err("cannot plan app")
            .unwrap_err();

        assert_eq!(
            error.message(),
            "cannot plan app: cannot write the plan: the disk is full"
        );
        assert_eq!(error.hint().as_deref(), Some("Make room."));
    }
}
