//! What the clients' errors mean, and what to do about them.

use crate::store::error::{StoreError, StoreErrorKind, causes, innermost_cause};
use azure_core::Error;
use azure_core::error::ErrorKind;

/// The code for a blob that is not there, in a container that is.
const NO_BLOB: &str = "BlobNotFound";
/// What the HTTP client calls a failure to look a name up.
const LOOKUP_FAILURE: &str = "dns error";

/// Returns the error for credentials that are missing, malformed or not accepted.
pub fn unusable_credentials(detail: impl ToString) -> StoreError {
    StoreError::new(StoreErrorKind::Credentials, detail)
        .with_summary("there are no usable Azure credentials")
        .with_hint("Run `az login`, or set the ARM_* variables that your backend signs in with.")
}

/// Turns an error of the blob client, or of its sign-in, into ours. The URL of a request may hold a
/// SAS, so none of this quotes it.
pub fn store_error(error: &Error) -> StoreError {
    match error.kind() {
        ErrorKind::HttpResponse {
            status, error_code, ..
        } => refusal((*status).into(), error_code.as_deref().unwrap_or_default()),
        ErrorKind::Credential => sign_in_error(error),
        ErrorKind::Connection if causes(error).any(|it| it.to_string() == LOOKUP_FAILURE) => {
            StoreError::new(StoreErrorKind::Unavailable, LOOKUP_FAILURE)
        }
        ErrorKind::Connection | ErrorKind::Io => StoreError::unanswered(error),
        ErrorKind::DataConversion | ErrorKind::Other => StoreError::other(innermost_cause(error)),
    }
}

/// Returns the error for a sign-in that failed, with the reason that Entra ID or `az` gave.
pub fn sign_in_error(error: &Error) -> StoreError {
    let mut kinds =
        causes(error).filter_map(|cause| cause.downcast_ref::<Error>().map(Error::kind));
    let is_passing = |kind: &ErrorKind| match kind {
        ErrorKind::HttpResponse { status, .. } => {
            StoreErrorKind::of_status((*status).into()) == StoreErrorKind::Unavailable
        }
        kind => matches!(kind, ErrorKind::Connection | ErrorKind::Io),
    };
    if kinds.any(is_passing) {
        let detail = format!("on signing in: {}", innermost_cause(error));
        return StoreError::new(StoreErrorKind::Unavailable, detail);
    }
    let reason = innermost_cause(error);
    unusable_credentials(reason.trim().lines().next().unwrap_or_default())
}

fn refusal(status: u16, code: &str) -> StoreError {
    let detail = match code {
        "" => format!("HTTP status {status}"),
        code => code.into(),
    };
    let forbidden = |hint| StoreError::new(StoreErrorKind::Forbidden, &detail).with_hint(hint);
    let error = match (StoreErrorKind::of_status(status), code) {
        (StoreErrorKind::Credentials, _) | (_, "AuthenticationFailed") => {
            unusable_credentials(&detail)
        }
        (_, "KeyBasedAuthenticationNotPermitted") => unusable_credentials(&detail)
            .with_hint("The account takes no keys, so set use_azuread_auth or ARM_USE_AZUREAD."),
        (_, "AuthorizationFailure") => forbidden(
            "Check the credentials, and that the account's firewall lets this machine in.",
        ),
        (StoreErrorKind::Forbidden, _) => forbidden(
            "A scan needs the role Storage Blob Data Reader, or a SAS with `rl`. A change needs \
             Storage Blob Data Contributor, or `racwdl`.",
        ),
        _ if code == "BlobAlreadyExists" || code.starts_with("Lease") => {
            StoreError::new(StoreErrorKind::Changed, &detail)
        }
        (kind, _) => StoreError::new(kind, &detail),
    };
    error.with_status(status)
}

/// Whether an error says that a blob is missing, and not its whole container.
pub fn is_missing_blob(error: &StoreError) -> bool {
    error.kind == StoreErrorKind::NotFound && error.detail == NO_BLOB
}

/// An account that has been deleted has no host any more, however often we look it up.
pub fn or_no_such_host(error: StoreError) -> StoreError {
    if error.kind == StoreErrorKind::Unavailable && error.detail == LOOKUP_FAILURE {
        return StoreError::new(
            StoreErrorKind::NoSuchHost,
            "the account may have been deleted",
        );
    }
    error
}
