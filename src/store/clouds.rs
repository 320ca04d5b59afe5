//! Opens the store of whichever cloud a bucket lies in. No cloud's client starts before that.

use super::azure::Azure;
use super::connection::{Connection, Standing};
use super::contract::WritableStore;
use super::error::{StoreError, StoreResult};
use super::gcs::Gcs;
use super::network::Network;
use super::retry::Retries;
use super::s3::{self, Aws, AwsCaller};
use crate::backend::{Bucket, Scheme, StateGroup};
use crate::base::{Environment, Result};
use std::sync::Arc;

/// The clouds of one run. Each keeps its own clients and keys.
pub struct Clouds {
    gcs: Gcs,
    aws: Arc<Aws>,
    azure: Azure,
}

impl Clouds {
    /// Starts the threads that the clients need. It makes no request.
    pub fn new(environment: &Environment) -> Result<Self> {
        let network = Network::start(Retries::default())?;
        Ok(Self::on(Arc::new(network), environment))
    }

    /// Is like [`Self::new`], but the caller keeps a handle on the network.
    pub fn on(network: Arc<Network>, environment: &Environment) -> Self {
        let environment = Arc::new(environment.clone());
        Self {
            gcs: Gcs::new(network.clone(), environment.clone()),
            aws: Arc::new(Aws::new(network.clone(), environment.clone())),
            azure: Azure::new(network, environment),
        }
    }

    /// Remembers what a cloud must know of one unit's backend, such as its key or its lock table.
    /// `is_new_way` is false if another unit reaches the bucket in just the same way.
    pub fn learn(
        &self,
        group: &StateGroup,
        standing: Standing,
        is_new_way: bool,
        connection: impl FnOnce() -> Connection,
    ) {
        match group.bucket.scheme {
            Scheme::Gs if is_new_way => self.gcs.learn_key(&connection()),
            Scheme::S3 => self.aws.learn(group, connection(), standing),
            Scheme::Azure => self.azure.learn_account(&group.bucket),
            Scheme::Gs | Scheme::File => {}
        }
    }

    /// Opens a bucket's store with a unit's settings. It fails if they are unusable or not to be
    /// trusted.
    pub fn open(
        &self,
        bucket: &Bucket,
        connection: &Connection,
    ) -> StoreResult<Arc<dyn WritableStore>> {
        Ok(match bucket.scheme {
            Scheme::Gs => Arc::new(self.gcs.open(connection)?),
            Scheme::S3 => Arc::new(s3::open(&self.aws, bucket, connection)?),
            Scheme::Azure => Arc::new(self.azure.open(bucket, connection)?),
            Scheme::File => return Err(StoreError::other("a local state lies in no bucket")),
        })
    }

    /// Asks AWS who Terragrunt would be signed in as.
    pub fn aws_caller(&self) -> StoreResult<AwsCaller> {
        self.aws.caller()
    }
}
