//! What the client's errors mean, and what to do about them.

use crate::store::error::{StoreError, StoreErrorKind};
use google_cloud_gax::error::rpc::Code;
use google_cloud_storage::Error;

/// The permissions that a request needs, for the hint when it is refused.
#[derive(Clone, Copy)]
pub enum Permission {
    /// Whoever lists states goes on to read them, so the hint names both.
    List,
    Get,
    Create,
    Delete,
    /// To overwrite an object, or to take a lock and give it back.
    CreateAndDelete,
}

impl Permission {
    fn names(self) -> &'static str {
        match self {
            Self::List => "storage.objects.list and storage.objects.get",
            Self::Get => "storage.objects.get",
            Self::Create => "storage.objects.create",
            Self::Delete => "storage.objects.delete",
            Self::CreateAndDelete => "storage.objects.create and storage.objects.delete",
        }
    }
}

/// Returns the error for credentials that are missing, malformed or not accepted.
pub fn unusable_credentials(detail: impl ToString) -> StoreError {
    StoreError::new(StoreErrorKind::Credentials, detail)
        .with_summary("there are no usable Google credentials")
        .with_hint(
            "Run `gcloud auth application-default login`, or set GOOGLE_OAUTH_ACCESS_TOKEN or \
             GOOGLE_CREDENTIALS.",
        )
}

/// Turns the client's error into ours, with a hint where there is one to give.
pub fn store_error(error: &Error, needed: Permission) -> StoreError {
    let detail = server_message(error).unwrap_or_else(|| innermost_cause(error));
    match kind_of(error) {
        StoreErrorKind::Credentials => unusable_credentials(detail),
        StoreErrorKind::Forbidden => StoreError::new(StoreErrorKind::Forbidden, detail)
            .with_hint(format!("These credentials need {}.", needed.names())),
        kind => StoreError::new(kind, detail),
    }
}

/// The client gives an HTTP status for a JSON request, and an RPC code for a gRPC one.
fn kind_of(error: &Error) -> StoreErrorKind {
    if error.is_authentication() {
        return StoreErrorKind::Credentials;
    }
    let is_our_mistake = error.is_binding() || error.is_serialization();
    let code = error.status().map(|status| status.code);
    match (error.http_status_code(), code) {
        (Some(401), _) | (_, Some(Code::Unauthenticated)) => StoreErrorKind::Credentials,
        (Some(403), _) | (_, Some(Code::PermissionDenied)) => StoreErrorKind::Forbidden,
        (Some(404), _) | (_, Some(Code::NotFound)) => StoreErrorKind::NotFound,
        (Some(412), _) | (_, Some(Code::FailedPrecondition)) => StoreErrorKind::Changed,
        (Some(408 | 429 | 500 | 502..=504), _) => StoreErrorKind::Unavailable,
        (Some(400..), _) => StoreErrorKind::Other,
        _ if is_our_mistake => StoreErrorKind::Other,
        // With no code at all, the request never had an answer.
        _ if code.is_none_or(is_passing) => StoreErrorKind::Unavailable,
        _ => StoreErrorKind::Other,
    }
}

fn is_passing(code: Code) -> bool {
    matches!(
        code,
        Code::Unavailable
            | Code::ResourceExhausted
            | Code::DeadlineExceeded
            | Code::Internal
            | Code::Unknown
            | Code::Cancelled
            | Code::Aborted
    )
}

fn server_message(error: &Error) -> Option<String> {
    if let Some(status) = error.status() {
        return Some(status.message.clone());
    }
    let payload: serde_json::Value = serde_json::from_slice(error.http_payload()?).ok()?;
    Some(payload["error"]["message"].as_str()?.into())
}

/// Returns the cause that says the most: `Connection refused`, and not `transport error`.
pub fn innermost_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.last().unwrap_or(error).to_string()
}
