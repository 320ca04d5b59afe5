//! Opens GCS stores.

use super::access::Access;
use super::client::Client;
use super::keys::customer_key;
use super::store::GcsStore;
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::customer_keys::Keyring;
use crate::store::error::StoreResult;
use crate::store::network::Network;
use crate::store::shared_clients::SharedClients;
use std::sync::Arc;

/// All that one run knows of GCS.
pub struct Gcs {
    network: Arc<Network>,
    environment: Arc<Environment>,
    keyring: Arc<Keyring>,
    clients: SharedClients<Access, Client>,
}

impl Gcs {
    /// Starts with the key that the environment names, if any. It makes no request.
    pub fn new(network: Arc<Network>, environment: Arc<Environment>) -> Self {
        let gcs = Self {
            network,
            environment,
            keyring: Arc::default(),
            clients: SharedClients::default(),
        };
        gcs.learn_key(&Connection::default());
        gcs
    }

    /// Remembers the customer-supplied key that a unit's engine would use, if any.
    pub fn learn_key(&self, connection: &Connection) {
        if let Some(key) = customer_key(connection, &self.environment) {
            self.keyring.add(key);
        }
    }

    /// Opens a store with a unit's settings. It fails if they are unusable or not to be trusted.
    pub fn open(&self, connection: &Connection) -> StoreResult<GcsStore> {
        let access = Access::of(connection, &self.environment)?;
        let connect = |access: &Access| Client::connect(access, &self.network);
        Ok(GcsStore {
            client: self.clients.get(access, connect)?,
            keyring: self.keyring.clone(),
            connection: Arc::new(connection.clone()),
            environment: self.environment.clone(),
        })
    }
}
