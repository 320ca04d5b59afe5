//! Opens GCS stores. Units that sign in alike share one client.

use super::access::Access;
use super::client::Client;
use super::keys::Keyring;
use super::store::GcsStore;
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::error::StoreResult;
use crate::store::retry::Retries;
use std::sync::{Arc, Mutex, PoisonError};
use tokio::runtime::Runtime;

/// All that one run knows of GCS.
pub struct Gcs {
    runtime: Arc<Runtime>,
    retries: Arc<Retries>,
    environment: Arc<Environment>,
    keyring: Arc<Keyring>,
    clients: Mutex<Vec<(Access, Arc<Client>)>>,
}

impl Gcs {
    /// Starts with the key that the environment names, if any. It makes no request.
    pub fn new(runtime: Arc<Runtime>, retries: Arc<Retries>, environment: &Environment) -> Self {
        let gcs = Self {
            runtime,
            retries,
            environment: Arc::new(environment.clone()),
            keyring: Arc::default(),
            clients: Mutex::default(),
        };
        gcs.learn_key(&Connection::default());
        gcs
    }

    /// Remembers the customer-supplied key that a unit's engine would use, if any.
    pub fn learn_key(&self, connection: &Connection) {
        self.keyring.learn(connection, &self.environment);
    }

    /// Opens a store with a unit's settings. It fails if they are unusable or not to be trusted.
    pub fn open(&self, connection: &Connection) -> StoreResult<GcsStore> {
        Ok(GcsStore {
            client: self.client_for(Access::of(connection, &self.environment)?)?,
            keyring: self.keyring.clone(),
            connection: connection.clone(),
            environment: self.environment.clone(),
        })
    }

    fn client_for(&self, access: Access) -> StoreResult<Arc<Client>> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, client)) = clients.iter().find(|(other, _)| *other == access) {
            return Ok(client.clone());
        }
        let client = Client::connect(&access, self.runtime.clone(), self.retries.clone())?;
        let client = Arc::new(client);
        clients.push((access, client.clone()));
        Ok(client)
    }
}
