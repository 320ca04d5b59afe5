//! Tries a request again while its server is unavailable. The clients' own retries are off, so the
//! bounds here are the bounds.

use super::error::{StoreError, StoreErrorKind, StoreResult};
use backon::{BlockingRetryable, ExponentialBuilder};
use std::time::{Duration, Instant};

/// How long one attempt may take.
pub const ATTEMPT_TIME: Duration = Duration::from_secs(20);
/// No attempt is made after a failure that comes later than this after the first began.
const PATIENCE: Duration = Duration::from_secs(22);
const RETRIES: usize = 5;
/// Each later pause is twice as long, and jitter adds up to as much again.
const FIRST_PAUSE: Duration = Duration::from_millis(70);

/// Returns the first answer that is not `Unavailable`, or the last failure.
pub fn with_retries<T>(attempt: impl FnMut() -> StoreResult<T>) -> StoreResult<T> {
    let started = Instant::now();
    let pauses = ExponentialBuilder::new()
        .with_min_delay(FIRST_PAUSE)
        .with_max_times(RETRIES)
        .with_jitter();
    let may_pass = |error: &StoreError| {
        error.kind == StoreErrorKind::Unavailable && started.elapsed() < PATIENCE
    };
    attempt
        .retry(pauses)
        .when(may_pass)
        .notify(|error, _| tracing::debug!(cause = ?error.detail, "trying again"))
        .call()
}
