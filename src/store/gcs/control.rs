//! The gRPC connection, over which objects are listed, copied and deleted.
//!
//! A NAT forgets a quiet connection without telling either end, and an engine may run for an hour
//! between two of our requests. Google's client sends no keepalive, so it would never find out.

use super::errors::innermost_cause;
use crate::store::error::{StoreError, StoreResult};
use google_cloud_auth::credentials::Credentials;
use google_cloud_gax::retry_policy::NeverRetry;
use google_cloud_storage::client::StorageControl;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use tokio::runtime::Runtime;

/// A new connection costs far less than this, and the requests of one scan are closer together.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);

/// Hands out a client whose connection has not been quiet for long.
pub struct Control {
    endpoint: Option<String>,
    credentials: Credentials,
    /// The client, and when it was last handed out.
    last: Mutex<Option<(StorageControl, Instant)>>,
}

impl Control {
    /// Starts with no connection.
    pub fn new(endpoint: Option<String>, credentials: Credentials) -> Self {
        Self {
            endpoint,
            credentials,
            last: Mutex::default(),
        }
    }

    /// Returns the client for a request that is about to be sent. It fails if the endpoint is
    /// malformed, and makes no request.
    pub fn client(&self, runtime: &Runtime) -> StoreResult<StorageControl> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let client = match last.take() {
            Some((client, used)) if used.elapsed() < LONGEST_SILENCE => client,
            _ => self.build(runtime)?,
        };
        *last = Some((client.clone(), Instant::now()));
        Ok(client)
    }

    fn build(&self, runtime: &Runtime) -> StoreResult<StorageControl> {
        let mut builder = StorageControl::builder()
            .with_retry_policy(NeverRetry)
            .with_credentials(self.credentials.clone());
        if let Some(endpoint) = &self.endpoint {
            builder = builder.with_endpoint(endpoint);
        }
        let built = runtime.block_on(builder.build());
        built.map_err(|error| StoreError::other(innermost_cause(&error)))
    }
}
