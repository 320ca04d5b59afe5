//! Opens stores on Azure. The containers of one account share a client.

use super::access::{Access, AccountSecret};
use super::container::Container;
use super::errors::unusable_credentials;
use super::hosts::Hosts;
use super::identity::{client_options, credential, subscription_of_cli};
use super::management::ManagedAccount;
use super::signing::Signer;
use super::store::{AzureStore, OpenedBy};
use crate::backend::Bucket;
use crate::backend::azure::account_and_container;
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::network::Network;
use crate::store::outages::Verb;
use crate::store::shared_clients::SharedClients;
use azure_core::credentials::TokenCredential;
use azure_storage_blob::{BlobServiceClient, BlobServiceClientOptions};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use url::Url;

/// All that one run knows of Azure.
pub struct Azure {
    network: Arc<Network>,
    environment: Arc<Environment>,
    /// The names of the accounts that units have.
    known_accounts: Mutex<BTreeSet<String>>,
    accounts: SharedClients<Access, Account>,
}

/// A signed-in client for one storage account.
struct Account {
    service: BlobServiceClient,
    opened_by: OpenedBy,
}

impl Azure {
    /// Starts no client.
    pub fn new(network: Arc<Network>, environment: Arc<Environment>) -> Self {
        Self {
            network,
            environment,
            known_accounts: Mutex::default(),
            accounts: SharedClients::default(),
        }
    }

    /// Remembers that a unit keeps its states in a bucket's account.
    pub fn learn_account(&self, bucket: &Bucket) {
        let mut known = self
            .known_accounts
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        known.insert(account_and_container(bucket).0.into());
    }

    /// Opens a container with a unit's settings. It fails if they are unusable or not to be trusted.
    pub fn open(&self, bucket: &Bucket, connection: &Connection) -> StoreResult<AzureStore> {
        let (name, _) = account_and_container(bucket);
        let access = Access::of(name, connection, &self.environment)?;
        let account = self
            .accounts
            .get(access, |access| self.sign_in(access, bucket))?;
        Ok(self.store_in(&account, bucket, connection))
    }

    fn store_in(&self, account: &Account, bucket: &Bucket, connection: &Connection) -> AzureStore {
        AzureStore {
            container: Arc::new(self.container_in(account, bucket)),
            connection: Arc::new(connection.clone()),
            environment: self.environment.clone(),
            opened_by: account.opened_by,
        }
    }

    fn container_in(&self, account: &Account, bucket: &Bucket) -> Container {
        let (_, name) = account_and_container(bucket);
        Container {
            client: account.service.blob_container_client(name),
            network: self.network.clone(),
        }
    }

    fn sign_in(&self, access: &Access, bucket: &Bucket) -> StoreResult<Account> {
        let hosts = access.cloud.hosts(&self.network, bucket)?;
        let url = hosts.blob_service(&access.account)?;
        let by_identity = || self.with_identity(access, &hosts, url.clone(), bucket);
        let Some(secret) = &access.secret else {
            return by_identity();
        };
        let by_secret = Account {
            service: self.signing_with(secret, &access.account, url.clone())?,
            opened_by: if access.is_secret_in_environment {
                OpenedBy::Variable
            } else {
                OpenedBy::OwnSecret
            },
        };
        // A variable holds one account's secret, and a tree may have several accounts.
        let may_be_anothers =
            access.is_secret_in_environment && !self.is_only_account(&access.account);
        if may_be_anothers && self.is_refused(&by_secret, bucket) {
            return Ok(by_identity().unwrap_or(by_secret));
        }
        Ok(by_secret)
    }

    fn is_only_account(&self, name: &str) -> bool {
        let known = self
            .known_accounts
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        known.iter().eq([name])
    }

    fn is_refused(&self, account: &Account, bucket: &Bucket) -> bool {
        let any_blob = bucket.object(".tgorphan");
        let answer = self
            .container_in(account, bucket)
            .look(&any_blob, Verb::Stat);
        answer.is_err_and(|error| {
            matches!(
                error.kind,
                StoreErrorKind::Credentials | StoreErrorKind::Forbidden
            )
        })
    }

    fn with_identity(
        &self,
        access: &Access,
        hosts: &Hosts,
        url: Url,
        bucket: &Bucket,
    ) -> StoreResult<Account> {
        let identity = access.identity.as_ref();
        let identity = identity.ok_or_else(|| unusable_credentials("none are set"))?;
        let credential = credential(identity, &hosts.login, &self.network.http()?)?;
        let Some(resource_group) = &access.resource_group else {
            return Ok(Account {
                service: self.service(url, Some(credential), None)?,
                opened_by: OpenedBy::Token,
            });
        };
        let subscription = access.subscription.clone();
        let managed = ManagedAccount {
            resource_manager: &hosts.resource_manager,
            scope: &hosts.management_scope,
            subscription: &subscription
                .map_or_else(|| subscription_of_cli(&self.environment), Ok)?,
            resource_group,
            name: &access.account,
        };
        let key = managed.list_keys(credential.as_ref(), &self.network, bucket)?;
        Ok(Account {
            service: self.signing_with(&AccountSecret::Key(key), &access.account, url)?,
            opened_by: OpenedBy::OwnSecret,
        })
    }

    fn signing_with(
        &self,
        secret: &AccountSecret,
        account: &str,
        url: Url,
    ) -> StoreResult<BlobServiceClient> {
        self.service(url, None, Some(Signer::new(account, secret)?))
    }

    fn service(
        &self,
        url: Url,
        credential: Option<Arc<dyn TokenCredential>>,
        signer: Option<Signer>,
    ) -> StoreResult<BlobServiceClient> {
        let mut options = BlobServiceClientOptions {
            client_options: client_options(&self.network.http()?),
            ..BlobServiceClientOptions::default()
        };
        if let Some(signer) = signer {
            options
                .client_options
                .per_try_policies
                .push(Arc::new(signer));
        }
        BlobServiceClient::new(url, credential, Some(options)).map_err(StoreError::other)
    }
}

/// Opens a container at an emulator's URL, which no backend can name.
#[cfg(test)]
pub fn open_emulator(url: &str, key: &str, bucket: &Bucket) -> AzureStore {
    let network = Network::start(Default::default()).unwrap();
    let azure = Azure::new(Arc::new(network), Arc::default());
    let key = AccountSecret::Key(crate::store::secret::Secret::new(key));
    let (name, _) = account_and_container(bucket);
    let account = Account {
        service: azure
            .signing_with(&key, name, url.parse().unwrap())
            .unwrap(),
        opened_by: OpenedBy::OwnSecret,
    };
    azure.store_in(&account, bucket, &Connection::default())
}
