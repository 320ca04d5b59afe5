//! Opens the store of whichever cloud a bucket lies in.

use super::connection::Connection;
use super::contract::WritableStore;
use super::error::{StoreError, StoreResult};
use super::gcs::Gcs;
use super::retry::Retries;
use crate::backend::Scheme;
use crate::base::{Environment, Result};
use miette::{IntoDiagnostic, WrapErr};
use std::sync::Arc;
use tokio::runtime::Runtime;

/// The clouds of one run. Each keeps its own clients and keys.
pub struct Clouds {
    gcs: Gcs,
}

impl Clouds {
    /// Starts the threads that the clients need. It makes no request.
    pub fn new(environment: &Environment) -> Result<Self> {
        Self::with_retries(environment, Arc::default())
    }

    /// Is like [`Self::new`], but the caller keeps a handle on the retries.
    pub fn with_retries(environment: &Environment, retries: Arc<Retries>) -> Result<Self> {
        let runtime = Runtime::new()
            .into_diagnostic()
            .wrap_err("cannot start the network threads")?;
        Ok(Self {
            gcs: Gcs::new(Arc::new(runtime), retries, environment),
        })
    }

    /// Remembers the keys that a unit's settings name, since any state may be under one of them.
    pub fn learn_keys(&self, scheme: Scheme, connection: &Connection) {
        match scheme {
            Scheme::Gs => self.gcs.learn_key(connection),
            Scheme::S3 | Scheme::Azure | Scheme::File => {}
        }
    }

    /// Opens a store with a unit's settings. It fails if they are unusable or not to be trusted.
    pub fn open(
        &self,
        scheme: Scheme,
        connection: &Connection,
    ) -> StoreResult<Arc<dyn WritableStore>> {
        match scheme {
            Scheme::Gs => Ok(Arc::new(self.gcs.open(connection)?)),
            Scheme::S3 | Scheme::Azure | Scheme::File => Err(not_scanned()),
        }
    }
}

/// Returns the error for a state in a cloud that has no store.
pub fn not_scanned() -> StoreError {
    let services = Scheme::scanned_services();
    StoreError::other(format!("only states in {services} can be read or changed"))
}
