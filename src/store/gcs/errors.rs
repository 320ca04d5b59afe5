//! What the client's errors mean, and what to do about them.

use crate::store::error::{StoreError, StoreErrorKind, causes, innermost_cause};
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

/// Returns the error for a sign-in that failed, with the token service's reason if it gave one.
pub fn credentials_error(error: &(dyn std::error::Error + 'static)) -> StoreError {
    // Google's library quotes the service's reply in the middle of a long message.
    let reply = causes(error).find_map(|cause| {
        let message = cause.to_string();
        let (_, reply) = message.split_once("body=<")?;
        server_message(reply.rsplit_once('>')?.0.as_bytes())
    });
    unusable_credentials(reply.unwrap_or_else(|| innermost_cause(error)))
}

/// Returns the error for a reply with this status and body, with a hint where there is one to give.
pub fn refusal(status: u16, body: &[u8], needed: Permission) -> StoreError {
    let detail = server_message(body).unwrap_or_else(|| format!("HTTP status {status}"));
    with_hint(status, detail, needed)
}

/// Turns an error of Google's client into ours.
pub fn client_error(error: &Error, needed: Permission) -> StoreError {
    if error.is_authentication() {
        return credentials_error(error);
    }
    match (error.http_status_code(), error.status()) {
        (Some(status), Some(said)) => with_hint(status, said.message.clone(), needed),
        (Some(status), None) if status >= 300 => {
            refusal(status, error.http_payload().map_or(&[], |it| it), needed)
        }
        _ if error.is_binding() || error.is_serialization() => {
            StoreError::other(innermost_cause(error))
        }
        _ => StoreError::unanswered(error),
    }
}

/// Returns the error for a write that met its precondition and was refused all the same.
pub fn refused_by_policy(error: StoreError) -> StoreError {
    StoreError::other(error.detail)
        .with_summary("a policy refuses the write")
        .with_hint("If an organisation policy asks for a KMS key, make that the bucket's default.")
}

fn with_hint(status: u16, detail: String, needed: Permission) -> StoreError {
    match StoreErrorKind::of_status(status) {
        StoreErrorKind::Credentials => unusable_credentials(detail),
        StoreErrorKind::Forbidden => StoreError::new(StoreErrorKind::Forbidden, detail)
            .with_hint(format!("These credentials need {}.", needed.names())),
        _ if detail.to_lowercase().contains("requester pays") => StoreError::other(detail)
            .with_hint("Name the project that pays in GOOGLE_CLOUD_QUOTA_PROJECT."),
        kind => StoreError::new(kind, detail),
    }
}

/// Google's own services and the token services each have their form of an error.
fn server_message(body: &[u8]) -> Option<String> {
    let reply: serde_json::Value = serde_json::from_slice(body).ok()?;
    let places = ["/error/message", "/error_description", "/error"];
    let message = places.iter().find_map(|it| reply.pointer(it)?.as_str());
    message.map(String::from)
}
