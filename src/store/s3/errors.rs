//! What the clients' errors mean, and what to do about them.

use crate::store::error::{StoreError, StoreErrorKind, causes, innermost_cause};
use aws_credential_types::provider::error::CredentialsError;
use aws_sdk_s3::config::http::HttpResponse;
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use std::error::Error;

/// An error of any of the three clients.
pub type AwsError<E> = SdkError<E, HttpResponse>;

/// Returns the error for credentials that are missing, malformed or not accepted.
pub fn unusable_credentials(detail: impl ToString) -> StoreError {
    StoreError::new(StoreErrorKind::Credentials, detail)
        .with_summary("there are no usable AWS credentials")
        .with_hint("Sign in as you do for Terragrunt, such as with `aws sso login` or AWS_PROFILE.")
}

/// Returns the error for a profile, or for the SDK's own search, that gave no credentials.
pub fn no_credentials(error: &CredentialsError, profile: Option<&str>) -> StoreError {
    // The outermost message is always the same, and the innermost may be only "not found".
    let messages: Vec<String> = causes(error).skip(1).map(ToString::to_string).collect();
    let reason = match error {
        CredentialsError::CredentialsNotLoaded(_) => "none were found".into(),
        _ if messages.is_empty() => error.to_string(),
        _ => messages.join(": "),
    };
    match profile {
        Some(name) => unusable_credentials(format!("the profile `{name}`: {reason}")),
        None => unusable_credentials(reason),
    }
}

/// Turns a client's error into ours. `needs` names the permissions that the request takes.
pub fn store_error<E>(error: &AwsError<E>, needs: &str) -> StoreError
where
    E: ProvideErrorMetadata + Error + 'static,
{
    let status = match error {
        SdkError::ServiceError(refusal) => refusal.raw().status().as_u16(),
        SdkError::ConstructionFailure(_) => return StoreError::other(innermost_cause(error)),
        SdkError::DispatchFailure(failure) if failure.is_user() => {
            return StoreError::other(innermost_cause(error));
        }
        _ => return StoreError::unanswered(error),
    };
    let code = error.code().unwrap_or_default();
    let detail = match error.message().filter(|message| *message != code) {
        Some(message) if !code.is_empty() => format!("{code}: {message}"),
        _ if code.is_empty() => format!("HTTP status {status}"),
        _ => code.into(),
    };
    let error = match kind_of(status, code) {
        StoreErrorKind::Credentials => unusable_credentials(detail),
        StoreErrorKind::Forbidden => StoreError::new(StoreErrorKind::Forbidden, detail)
            .with_hint(format!("These credentials need {needs}.")),
        kind => StoreError::new(kind, detail),
    };
    error.with_status(status)
}

/// DynamoDB and STS refuse nearly everything with a 400, so the code comes first.
fn kind_of(status: u16, code: &str) -> StoreErrorKind {
    match code {
        "ExpiredToken"
        | "ExpiredTokenException"
        | "InvalidAccessKeyId"
        | "InvalidClientTokenId"
        | "InvalidIdentityToken"
        | "InvalidSignatureException"
        | "InvalidToken"
        | "SignatureDoesNotMatch"
        | "UnrecognizedClientException" => StoreErrorKind::Credentials,
        "AccessDenied" | "AccessDeniedException" => StoreErrorKind::Forbidden,
        "ResourceNotFoundException" => StoreErrorKind::NotFound,
        "ConditionalCheckFailedException" => StoreErrorKind::Changed,
        "ConditionalRequestConflict"
        | "IDPCommunicationError"
        | "OperationAborted"
        | "ProvisionedThroughputExceededException"
        | "RequestLimitExceeded"
        | "RequestTimeout"
        | "Throttling"
        | "ThrottlingException"
        | "TransactionConflictException" => StoreErrorKind::Unavailable,
        _ => StoreErrorKind::of_status(status),
    }
}
