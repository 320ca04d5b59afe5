//! Tries a request again while its server is unavailable. The clients' own retries are off, so the
//! bounds here are the bounds.

use super::error::{StoreError, StoreErrorKind, StoreResult};
use super::outages::{Outages, Verb};
use crate::backend::Bucket;
use crate::base::Interrupt;
use backon::{BackoffBuilder, ExponentialBuilder};
use std::time::{Duration, Instant};

/// How long one attempt may take, and how long one that carries a whole state may.
const ATTEMPT_TIME: Duration = Duration::from_secs(20);
const COPY_TIME: Duration = Duration::from_secs(120);
/// No attempt is made after a failure that comes later than this after the first began.
const PATIENCE: Duration = Duration::from_secs(22);
/// A lock that stays stops every apply, so its release is tried for this long, however often.
const RELEASE_PATIENCE: Duration = Duration::from_secs(45);
/// After a signal, this takes the place of all the limits above.
const HURRIED_TIME: Duration = Duration::from_secs(5);
const RETRIES: usize = 5;
/// Each later pause is twice as long, and jitter adds up to as much again.
const FIRST_PAUSE: Duration = Duration::from_millis(70);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// How often a wait looks for a signal.
pub const TICK: Duration = Duration::from_millis(50);

/// Decides how long the requests of one run are waited for, and how often they are made.
#[derive(Default)]
pub struct Retries {
    interrupt: Interrupt,
    pub outages: Outages,
}

impl Retries {
    /// Makes retries that end when the interrupt is raised.
    pub fn heeding(interrupt: Interrupt) -> Self {
        Self {
            interrupt,
            outages: Outages::default(),
        }
    }

    /// Returns how long one attempt may take. A signal shortens that, so ask again each [`TICK`].
    pub fn attempt_time(&self, verb: Verb) -> Duration {
        self.unless_hurried(match verb {
            Verb::Copy => COPY_TIME,
            _ => ATTEMPT_TIME,
        })
    }

    fn unless_hurried(&self, limit: Duration) -> Duration {
        if self.interrupt.is_raised() {
            HURRIED_TIME
        } else {
            limit
        }
    }

    /// Returns the first answer that is not `Unavailable`, or the last failure. While the bucket
    /// is down, it makes no attempt, and fails.
    ///
    /// A signal ends the retries of the requests that are under way. A later request is retried
    /// until the next signal, because it may be the one that releases a lock.
    pub fn run<T>(
        &self,
        bucket: &Bucket,
        verb: Verb,
        mut attempt: impl FnMut() -> StoreResult<T>,
    ) -> StoreResult<T> {
        let started = Instant::now();
        let signals_before = self.interrupt.count();
        let (patience, retries) = match verb {
            Verb::Release => (RELEASE_PATIENCE, usize::MAX),
            _ => (PATIENCE, RETRIES),
        };
        let mut pauses = ExponentialBuilder::new()
            .with_min_delay(FIRST_PAUSE)
            .with_max_delay(LONGEST_PAUSE)
            .with_max_times(retries)
            .with_jitter()
            .build();
        let mut first_failure = None;
        loop {
            self.outages.check(bucket, verb)?;
            let error = match attempt() {
                Err(error) if error.kind == StoreErrorKind::Unavailable => error,
                answer => {
                    self.outages.note_answer(bucket, verb);
                    return answer;
                }
            };
            let failing_since = *first_failure.get_or_insert_with(Instant::now);
            let has_time = started.elapsed() < self.unless_hurried(patience);
            let Some(pause) = pauses.next().filter(|_| has_time) else {
                self.outages
                    .note_failure(bucket, verb, failing_since, &error);
                return Err(error);
            };
            self.pause_before_retry(pause, signals_before, error)?;
        }
    }

    /// Waits, unless a new signal comes. The request then fails with the error that it last had.
    fn pause_before_retry(
        &self,
        pause: Duration,
        signals_before: usize,
        error: StoreError,
    ) -> StoreResult<()> {
        let end = Instant::now() + pause;
        while self.interrupt.count() == signals_before {
            let left = end.saturating_duration_since(Instant::now());
            if left.is_zero() {
                tracing::debug!(cause = ?error.detail, "trying again");
                return Ok(());
            }
            std::thread::sleep(left.min(TICK));
        }
        Err(error)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Address;

    #[test]
    fn a_signal_ends_only_the_retries_that_are_under_way() {
        let bucket = Address::parse("gs://b/x").unwrap().bucket;
        let interrupt = Interrupt::default();
        let retries = Retries::heeding(interrupt.clone());
        let busy = || Err(StoreError::new(StoreErrorKind::Unavailable, "busy"));

        let mut attempts = 0;
        let interrupted: StoreResult<()> = retries.run(&bucket, Verb::Delete, || {
            attempts += 1;
            interrupt.raise();
            busy()
        });
        assert_eq!((attempts, interrupted.is_ok()), (1, false));

        let mut answers = [busy(), Ok(())].into_iter();
        let later = retries.run(&bucket, Verb::Delete, || answers.next().unwrap());
        assert!(later.is_ok());
    }
}
