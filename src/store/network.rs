//! Waits for the clouds' asynchronous clients, so that the rest of the program can simply block.

use super::error::{StoreError, StoreErrorKind, StoreResult, innermost_cause};
use super::outages::Verb;
use super::retry::{Retries, TICK};
use crate::backend::Bucket;
use crate::base::Result;
use bytes::{Buf, Bytes};
use miette::{IntoDiagnostic, WrapErr};
use std::io::{self, Read};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use tokio::runtime::Runtime;

/// A connection is not used again after this much silence.
///
/// A NAT forgets a quiet connection without telling either end, and an engine may run for an hour
/// between two of our requests. A new connection costs far less than finding that out.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(5);

/// The threads and the retries that all the clients of one run share.
pub struct Network {
    runtime: Runtime,
    pub retries: Retries,
    http: OnceLock<StoreResult<reqwest::Client>>,
}

impl Network {
    /// Starts the threads. It makes no request.
    pub fn start(retries: Retries) -> Result<Self> {
        let runtime = Runtime::new()
            .into_diagnostic()
            .wrap_err("cannot start the network threads")?;
        Ok(Self {
            runtime,
            retries,
            http: OnceLock::new(),
        })
    }

    /// Returns an HTTP client that heeds the proxy variables. It follows no redirect, since that
    /// could take credentials elsewhere.
    pub fn http(&self) -> StoreResult<reqwest::Client> {
        let client = self.http.get_or_init(|| {
            reqwest::Client::builder()
                .http1_only()
                .pool_idle_timeout(LONGEST_SILENCE)
                .redirect(reqwest::redirect::Policy::none())
                .build()
                .map_err(|error| StoreError::other(innermost_cause(&error)))
        });
        client.clone()
    }

    /// Runs work that has no time limit, such as setting a client up.
    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    /// Makes a request, and makes it again while its server is unavailable.
    pub fn request<T>(
        &self,
        bucket: &Bucket,
        verb: Verb,
        mut send: impl AsyncFnMut() -> StoreResult<T>,
    ) -> StoreResult<T> {
        self.retries
            .run(bucket, verb, || self.attempt(verb, send()))
    }

    /// Makes one attempt at a request. It fails with `Unavailable` if that takes too long.
    pub fn attempt<T>(
        &self,
        verb: Verb,
        request: impl Future<Output = StoreResult<T>>,
    ) -> StoreResult<T> {
        // The clients' futures are too large for the stack of a waiting thread.
        let mut request = Box::pin(request);
        self.runtime.block_on(async {
            let started = Instant::now();
            while started.elapsed() < self.retries.attempt_time(verb) {
                if let Ok(answer) = tokio::time::timeout(TICK, &mut request).await {
                    return answer;
                }
            }
            let seconds = self.retries.attempt_time(verb).as_secs();
            let detail = format!("no answer in {seconds} seconds");
            Err(StoreError::new(StoreErrorKind::Unavailable, detail))
        })
    }

    /// Returns the bytes of a response as they arrive. `next_chunk` gives `None` at their end.
    pub fn download(
        &self,
        next_chunk: impl AsyncFnMut() -> StoreResult<Option<Bytes>>,
    ) -> impl Read {
        Download {
            network: self,
            next_chunk,
            chunk: Bytes::new(),
        }
    }
}

struct Download<'a, F> {
    network: &'a Network,
    next_chunk: F,
    chunk: Bytes,
}

impl<F: AsyncFnMut() -> StoreResult<Option<Bytes>>> Read for Download<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            match self.network.attempt(Verb::Read, (self.next_chunk)()) {
                Ok(Some(chunk)) => self.chunk = chunk,
                Ok(None) => return Ok(0),
                Err(error) => return Err(io::Error::other(error.detail)),
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}
