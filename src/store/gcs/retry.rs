//! Time-outs, retries and the meaning of errors. The client's own retries are off, so the bounds here are the bounds.

use super::Gcs;
use crate::store::{Answer, StoreError, StoreErrorKind};
use google_cloud_gax::error::rpc::Code;
use google_cloud_storage::Error;
use std::time::{Duration, Instant};

const ATTEMPTS: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const ATTEMPT_TIME: Duration = Duration::from_secs(20);
/// No attempt starts later than this after the first.
const PATIENCE: Duration = Duration::from_secs(22);

pub fn persist<T>(mut attempt: impl FnMut() -> Answer<T>) -> Answer<T> {
    let started = Instant::now();
    for failures in 1..ATTEMPTS {
        match attempt() {
            Err(error)
                if error.trouble == StoreErrorKind::Unavailable && started.elapsed() < PATIENCE =>
            {
                tracing::debug!(cause = ?error.detail, "trying again");
                std::thread::sleep(FIRST_PAUSE * 2u32.pow(failures - 1));
            }
            answer => return answer,
        }
    }
    attempt()
}

impl Gcs {
    /// One attempt.
    pub(super) fn call<T>(&self, request: impl Future<Output = Result<T, Error>>) -> Answer<T> {
        let error = match self
            .runtime
            .block_on(async { tokio::time::timeout(ATTEMPT_TIME, request).await })
        {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => classify(&error),
            Err(_) => StoreError::new(
                StoreErrorKind::Unavailable,
                format!("no answer in {} seconds", ATTEMPT_TIME.as_secs()),
            ),
        };
        if self.behind_proxy && error.trouble == StoreErrorKind::Unavailable {
            let note =
                "HTTPS_PROXY is set, but listing does not use the proxy and needs a direct route";
            return Err(StoreError::new(
                error.trouble,
                format!("{}; {note}", error.detail.trim_end_matches('.')),
            ));
        }
        Err(error)
    }
}

/// The client gives either an HTTP status or an RPC code.
fn classify(error: &Error) -> StoreError {
    let code = error.status().map(|status| status.code);
    let trouble = match (error.http_status_code(), code) {
        _ if error.is_authentication() => StoreErrorKind::Credentials,
        (Some(401), _) | (_, Some(Code::Unauthenticated)) => StoreErrorKind::Credentials,
        (Some(403), _) | (_, Some(Code::PermissionDenied)) => StoreErrorKind::Forbidden,
        (Some(404), _) | (_, Some(Code::NotFound)) => StoreErrorKind::NotFound,
        (Some(412), _) | (_, Some(Code::FailedPrecondition)) => StoreErrorKind::Changed,
        (Some(408 | 429 | 500 | 502..=504), _) => StoreErrorKind::Unavailable,
        (Some(400..), _) => StoreErrorKind::Other,
        (
            _,
            None
            | Some(
                Code::Unavailable
                | Code::ResourceExhausted
                | Code::DeadlineExceeded
                | Code::Internal,
            ),
        ) => {
            if error.is_binding() || error.is_serialization() {
                StoreErrorKind::Other
            } else {
                StoreErrorKind::Unavailable
            }
        }
        (_, Some(Code::Unknown | Code::Cancelled | Code::Aborted)) => StoreErrorKind::Unavailable,
        _ => StoreErrorKind::Other,
    };
    let said = error.status().map(|status| status.message.clone());
    let payload = error
        .http_payload()
        .and_then(|payload| serde_json::from_slice::<serde_json::Value>(payload).ok());
    let said = said.or_else(|| Some(payload?["error"]["message"].as_str()?.into()));
    StoreError::new(trouble, said.unwrap_or_else(|| with_causes(error)))
}

/// The innermost cause says the most: `Connection refused`, not `transport error`.
pub fn with_causes(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
