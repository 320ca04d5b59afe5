//! All that one run knows of AWS: its sessions, its units' backends and its customers' keys.

use super::access::{Access, Identity};
use super::endpoints::Endpoints;
use super::protection::customer_key;
use super::roles::AwsCaller;
use super::session::Session;
use super::units::Units;
use crate::backend::{Bucket, StateGroup};
use crate::base::Environment;
use crate::store::connection::{Connection, Standing};
use crate::store::customer_keys::Keyring;
use crate::store::error::{StoreError, StoreResult, innermost_cause};
use crate::store::network::{LONGEST_SILENCE, Network};
use crate::store::shared_clients::SharedClients;
use aws_sdk_s3::config::SharedHttpClient;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

/// The variable that names a file of further certificate authorities.
const AUTHORITIES_VARIABLE: &str = "AWS_CA_BUNDLE";

/// AWS, and whatever other stores speak its protocol.
pub struct Aws {
    network: Arc<Network>,
    pub(super) environment: Arc<Environment>,
    pub(super) units: Units,
    pub(super) keyring: Keyring,
    http: OnceLock<StoreResult<SharedHttpClient>>,
    sessions: SharedClients<Access, Session>,
    caller: OnceLock<StoreResult<AwsCaller>>,
}

impl Aws {
    /// Starts with the key that the environment names, if any. It starts no client.
    pub fn new(network: Arc<Network>, environment: Arc<Environment>) -> Self {
        let aws = Self {
            network,
            environment,
            units: Units::default(),
            keyring: Keyring::default(),
            http: OnceLock::new(),
            sessions: SharedClients::default(),
            caller: OnceLock::new(),
        };
        aws.learn_key(&Connection::default());
        aws
    }

    /// Remembers how a unit locks and stores the states of a group.
    pub fn learn(&self, group: &StateGroup, connection: Connection, standing: Standing) {
        self.learn_key(&connection);
        self.units.add(group, connection, standing);
    }

    fn learn_key(&self, connection: &Connection) {
        if let Ok(Some(key)) = customer_key(connection, &self.environment) {
            self.keyring.add(key);
        }
    }

    /// Asks, once, whom Terragrunt's `get_aws_account_id()` and its kin would name.
    pub fn caller(&self) -> StoreResult<AwsCaller> {
        let caller = self.caller.get_or_init(|| {
            let mut access = Access::of(&Connection::default(), &self.environment)?;
            // With keys in the environment, Terragrunt asks with those and not with its role's.
            if matches!(access.identity, Identity::KeysInEnvironment(_)) {
                access.terragrunts_role = None;
            }
            self.session_with(access)?.caller()
        });
        caller.clone()
    }

    /// Returns the session of a unit's settings. It fails if they are not to be trusted.
    pub(super) fn session(&self, connection: &Connection) -> StoreResult<Arc<Session>> {
        self.session_with(Access::of(connection, &self.environment)?)
    }

    fn session_with(&self, access: Access) -> StoreResult<Arc<Session>> {
        let http = self.http.get_or_init(|| http_client(&self.environment));
        let connect = |access: &Access| Ok(Session::new(access, &self.network, http.clone()?));
        self.sessions.get(access, connect)
    }

    /// Fails if live units mean buckets on several servers by one name. An address does not say
    /// which, so their states would be mistaken for each other.
    pub(super) fn check_one_server(&self, bucket: &Bucket) -> StoreResult<()> {
        let mut servers = BTreeSet::new();
        for unit in self.units.live_in(bucket) {
            let endpoints = Endpoints::of(&unit.connection, &self.environment)?;
            servers.insert(endpoints.storage_server());
        }
        if servers.len() <= 1 {
            return Ok(());
        }
        let servers = Vec::from_iter(servers).join(" and at ");
        let error = StoreError::other(format!("units have a bucket of this name at {servers}"));
        Err(error.with_hint("Add the units of one of them to ignore_units, or rename a bucket."))
    }
}

/// Builds the client that every session shares. It heeds the proxy variables.
fn http_client(environment: &Environment) -> StoreResult<SharedHttpClient> {
    let mut authorities = TrustStore::default();
    if let Some(file) = environment.first(&[AUTHORITIES_VARIABLE]) {
        let unreadable =
            |error| StoreError::other(format!("{AUTHORITIES_VARIABLE}: {file}: {error}"));
        authorities.add_pem_certificate(std::fs::read(file).map_err(unreadable)?);
    }
    let tls = TlsContext::builder().with_trust_store(authorities).build();
    let tls = tls.map_err(|error| StoreError::other(innermost_cause(&error)))?;
    Ok(
        Builder::new().build_with_connector_fn(move |settings, components| {
            let mut connector = Connector::builder()
                .tls_provider(Provider::Rustls(CryptoMode::AwsLc))
                .tls_context(tls.clone())
                .proxy_config(ProxyConfig::from_env())
                .pool_idle_timeout(LONGEST_SILENCE);
            connector.set_connector_settings(settings.cloned());
            connector.set_sleep_impl(components.and_then(|it| it.sleep_impl()));
            connector.build()
        }),
    )
}
