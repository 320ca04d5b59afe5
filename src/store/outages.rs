//! Tells when a bucket is plainly down, so that a thousand requests do not each wait out their
//! retries.

use super::error::{StoreError, StoreResult};
use crate::backend::Bucket;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A bucket is down once this many requests in a row have used up their retries.
const FAILURES_IN_AN_OUTAGE: usize = 3;
/// A bucket that is down is asked again after this long.
const REST: Duration = Duration::from_secs(30);

/// A kind of request. Each is judged by itself, since a bucket can serve reads and fail writes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verb {
    List,
    Stat,
    Read,
    /// The upload of something small, such as a lock.
    Create,
    /// The write of a whole state or backup, which may be large.
    Copy,
    Delete,
    /// Any request on the way to giving a lock back.
    Release,
}

/// How one kind of request to one bucket has fared.
#[derive(Default)]
struct Health {
    last_answer: Option<Instant>,
    /// The requests that have used up their retries since then.
    failures: usize,
    last_failure: Option<(Instant, StoreError)>,
}

impl Health {
    /// Returns the latest failure, if the bucket counts as down.
    fn outage(&self) -> Option<&StoreError> {
        let (time, error) = self.last_failure.as_ref()?;
        let is_down = self.failures >= FAILURES_IN_AN_OUTAGE && time.elapsed() < REST;
        is_down.then_some(error)
    }
}

type HealthByBucket = BTreeMap<Bucket, BTreeMap<Verb, Health>>;

/// What one run has seen of each bucket's health.
#[derive(Default)]
pub struct Outages(Mutex<HealthByBucket>);

impl Outages {
    fn all(&self) -> MutexGuard<'_, HealthByBucket> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_health<T>(
        &self,
        bucket: &Bucket,
        verb: Verb,
        work: impl FnOnce(&mut Health) -> T,
    ) -> T {
        let mut all = self.all();
        work(
            all.entry(bucket.clone())
                .or_default()
                .entry(verb)
                .or_default(),
        )
    }

    /// Fails as the last such request did, if the bucket is down for them.
    pub fn check(&self, bucket: &Bucket, verb: Verb) -> StoreResult<()> {
        match self.with_health(bucket, verb, |health| health.outage().cloned()) {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Whether the bucket is down for any kind of request.
    pub fn is_down(&self, bucket: &Bucket) -> bool {
        let all = self.all();
        let mut by_verb = all.get(bucket).into_iter().flat_map(BTreeMap::values);
        by_verb.any(|health| health.outage().is_some())
    }

    /// Notes that the server has answered, even if with a refusal.
    pub fn note_answer(&self, bucket: &Bucket, verb: Verb) {
        self.with_health(bucket, verb, |health| {
            health.last_answer = Some(Instant::now());
            health.failures = 0;
        });
    }

    /// Notes a request that has used up its retries. If others were answered while it was failing,
    /// the fault lies with its object and not with the bucket.
    pub fn note_failure(&self, bucket: &Bucket, verb: Verb, since: Instant, error: &StoreError) {
        self.with_health(bucket, verb, |health| {
            if health.last_answer.is_none_or(|answered| answered <= since) {
                health.failures += 1;
                health.last_failure = Some((Instant::now(), error.clone()));
            }
        });
    }

    /// Gives every bucket a fresh start.
    pub fn forget(&self) {
        self.all().clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::backend::Address;
    use crate::store::error::StoreErrorKind;

    fn bucket(name: &str) -> Bucket {
        Address::parse(&format!("gs://{name}/x")).unwrap().bucket
    }

    fn fail_deletes(outages: &Outages, number: usize, since: Instant) {
        let error = StoreError::new(StoreErrorKind::Unavailable, "busy");
        for _ in 0..number {
            outages.note_failure(&bucket("a"), Verb::Delete, since, &error);
        }
    }

    #[test]
    fn an_outage_is_of_one_kind_of_request_to_one_bucket() {
        let outages = Outages::default();
        fail_deletes(&outages, 2, Instant::now());
        assert!(!outages.is_down(&bucket("a")));

        outages.note_answer(&bucket("a"), Verb::Copy);
        fail_deletes(&outages, 1, Instant::now());
        assert!(outages.is_down(&bucket("a")));
        assert!(outages.check(&bucket("a"), Verb::Delete).is_err());
        assert!(outages.check(&bucket("a"), Verb::Read).is_ok());
        assert!(!outages.is_down(&bucket("b")));
    }

    #[test]
    fn objects_that_fail_while_others_are_served_are_no_outage() {
        let outages = Outages::default();
        let since = Instant::now() - Duration::from_secs(1);
        outages.note_answer(&bucket("a"), Verb::Delete);
        fail_deletes(&outages, 10, since);
        assert!(!outages.is_down(&bucket("a")));
    }
}
