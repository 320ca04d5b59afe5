//! One sign-in to AWS. It gets its keys when they are first needed, and again before they expire.

use super::access::{Access, Identity, Keys, Role};
use super::endpoints::for_sdk;
use super::errors::{no_credentials, unusable_credentials};
use super::roles::{AwsCaller, Sts};
use crate::store::error::{StoreErrorKind, StoreResult};
use crate::store::network::Network;
use crate::store::outages::Verb;
use aws_config::identity::IdentityCache;
use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::stalled_stream_protection::StalledStreamProtectionConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_sdk_s3::config::{
    RequestChecksumCalculation, ResponseChecksumValidation, SharedHttpClient,
};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

/// With no region set, a bucket's own is learned from this one's refusal.
const USUAL_REGION: &str = "us-east-1";
/// Keys are renewed when they have less than this left.
const SHORTEST_VALIDITY: Duration = Duration::from_secs(180);

/// The clients of one [`Access`].
pub struct Session {
    pub access: Access,
    pub network: Arc<Network>,
    /// Its credentials are the first ones, before any role.
    config: SdkConfig,
    /// A refusal is kept too, so that a thousand requests do not each try to sign in.
    signed_in: Mutex<Option<StoreResult<SignedIn>>>,
}

/// The final keys, with the clients that have been built for them.
struct SignedIn {
    keys: Credentials,
    s3_by_region: BTreeMap<String, aws_sdk_s3::Client>,
    dynamodb: Option<aws_sdk_dynamodb::Client>,
}

impl Session {
    /// Reads the files of profiles. It makes no request.
    pub fn new(access: &Access, network: &Arc<Network>, http: SharedHttpClient) -> Self {
        Self {
            access: access.clone(),
            network: network.clone(),
            config: network.block_on(Box::pin(load_config(access, http))),
            signed_in: Mutex::default(),
        }
    }

    /// Returns the region that the backend is set up for.
    pub fn region(&self) -> &str {
        self.config.region().map_or(USUAL_REGION, Region::as_ref)
    }

    /// Returns a signed-in client for the buckets of a region.
    pub fn s3(&self, region: &str) -> StoreResult<aws_sdk_s3::Client> {
        self.with_keys(|signed_in| {
            let client = signed_in.s3_by_region.entry(region.into());
            let client = client.or_insert_with(|| self.build_s3(region, signed_in.keys.clone()));
            client.clone()
        })
    }

    fn build_s3(&self, region: &str, keys: Credentials) -> aws_sdk_s3::Client {
        // Other stores reject the newer checksums. Each upload has its MD5 instead.
        let mut config = aws_sdk_s3::config::Builder::from(&self.config)
            .region(Region::new(region.to_string()))
            .credentials_provider(keys)
            .force_path_style(self.access.uses_path_style)
            .request_checksum_calculation(RequestChecksumCalculation::WhenRequired)
            .response_checksum_validation(ResponseChecksumValidation::WhenRequired);
        if let Some(endpoint) = &self.access.endpoints.s3 {
            config = config.endpoint_url(for_sdk(endpoint));
        }
        aws_sdk_s3::Client::from_conf(config.build())
    }

    /// Returns a signed-in client for the lock tables.
    pub fn dynamodb(&self) -> StoreResult<aws_sdk_dynamodb::Client> {
        self.with_keys(|signed_in| {
            let client = signed_in.dynamodb.get_or_insert_with(|| {
                let mut config = aws_sdk_dynamodb::config::Builder::from(&self.config)
                    .credentials_provider(signed_in.keys.clone());
                if let Some(endpoint) = &self.access.endpoints.dynamodb {
                    config = config.endpoint_url(for_sdk(endpoint));
                }
                aws_sdk_dynamodb::Client::from_conf(config.build())
            });
            client.clone()
        })
    }

    /// Asks who we are signed in as.
    pub fn caller(&self) -> StoreResult<AwsCaller> {
        let keys = self.with_keys(|signed_in| signed_in.keys.clone())?;
        self.sts(Some(keys)).caller()
    }

    /// Returns the keys that Terragrunt would hand to an engine, if it assumes a role.
    pub fn terragrunts_keys(&self) -> StoreResult<Option<Credentials>> {
        let Some(role) = &self.access.terragrunts_role else {
            return Ok(None);
        };
        let refusal = match self.assume(role, None) {
            Err(error) if error.kind == StoreErrorKind::Credentials => error,
            answer => return answer.map(Some),
        };
        // In a hook, and in many pipelines, we are that role already. Few roles trust themselves.
        match self.first_keys() {
            Ok(keys) if self.is_session_of(role, &keys) => Ok(Some(keys)),
            _ => Err(refusal),
        }
    }

    fn is_session_of(&self, role: &Role, keys: &Credentials) -> bool {
        let caller = self.sts(Some(keys.clone())).caller();
        caller.is_ok_and(|caller| caller.is_session_of(role))
    }

    fn with_keys<T>(&self, work: impl FnOnce(&mut SignedIn) -> T) -> StoreResult<T> {
        let mut last = self
            .signed_in
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        last.take_if(|last| match last {
            Ok(signed_in) => expires_within(&signed_in.keys, SHORTEST_VALIDITY),
            Err(error) => error.kind == StoreErrorKind::Unavailable,
        });
        match last.get_or_insert_with(|| self.sign_in()) {
            Ok(signed_in) => Ok(work(signed_in)),
            Err(error) => Err(error.clone()),
        }
    }

    fn sign_in(&self) -> StoreResult<SignedIn> {
        let mut keys = self.terragrunts_keys()?;
        for role in &self.access.roles {
            keys = Some(self.assume(role, keys)?);
        }
        let keys = keys.map_or_else(|| self.first_keys(), Ok)?;
        self.check_account(&keys)?;
        Ok(SignedIn {
            keys,
            s3_by_region: BTreeMap::new(),
            dynamodb: None,
        })
    }

    fn first_keys(&self) -> StoreResult<Credentials> {
        let provider = self.config.credentials_provider();
        let provider = provider.ok_or_else(|| unusable_credentials("none were found"))?;
        let profile = match &self.access.identity {
            Identity::Profile(name) => Some(name.as_str()),
            _ => None,
        };
        // A credential program may wait for a person, so this gets the longest time limit.
        self.network.attempt(Verb::Copy, async {
            let provided = provider.provide_credentials().await;
            provided.map_err(|error| no_credentials(&error, profile))
        })
    }

    /// `keys` are those of the role before it, if any.
    fn assume(&self, role: &Role, keys: Option<Credentials>) -> StoreResult<Credentials> {
        let keys = match keys {
            None if role.web_identity.is_none() => Some(self.first_keys()?),
            keys => keys,
        };
        self.sts(keys).assume(role)
    }

    fn check_account(&self, keys: &Credentials) -> StoreResult<()> {
        let (allowed, forbidden) = (
            &self.access.allowed_accounts,
            &self.access.forbidden_accounts,
        );
        if allowed.is_empty() && forbidden.is_empty() {
            return Ok(());
        }
        let account = self.sts(Some(keys.clone())).caller()?.account_id;
        let is_allowed = allowed.is_empty() || allowed.contains(&account);
        if !is_allowed || forbidden.contains(&account) {
            let detail = format!("the backend does not allow the account {account}");
            return Err(unusable_credentials(detail));
        }
        Ok(())
    }

    fn sts(&self, keys: Option<Credentials>) -> Sts<'_> {
        let mut config = aws_sdk_sts::config::Builder::from(&self.config);
        config.set_credentials_provider(keys.map(SharedCredentialsProvider::new));
        if let Some(region) = &self.access.sts_region {
            config = config.region(Region::new(region.clone()));
        }
        if let Some(endpoint) = &self.access.endpoints.sts {
            config = config.endpoint_url(for_sdk(endpoint));
        }
        Sts {
            client: aws_sdk_sts::Client::from_conf(config.build()),
            network: &self.network,
        }
    }
}

fn expires_within(keys: &Credentials, time: Duration) -> bool {
    keys.expiry()
        .is_some_and(|end| end < SystemTime::now() + time)
}

/// The retries and the time limits are our own, so the SDK's are off.
async fn load_config(access: &Access, http: SharedHttpClient) -> SdkConfig {
    let files = profile_files(access);
    let mut region_in_profile = ProfileFileRegionProvider::builder().profile_files(files.clone());
    if let Identity::Profile(name) = &access.identity {
        region_in_profile = region_in_profile.profile_name(name);
    }
    let regions = RegionProviderChain::first_try(access.region.clone().map(Region::new));
    let regions = regions
        .or_else(region_in_profile.build())
        .or_else(USUAL_REGION);
    let region = regions.region().await;

    let mut loader = aws_config::defaults(BehaviorVersion::latest())
        .http_client(http.clone())
        .region(region.clone())
        .profile_files(files.clone())
        .identity_cache(IdentityCache::no_cache())
        .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
    if let Some(uses_fips) = access.uses_fips {
        loader = loader.use_fips(uses_fips);
    }
    if let Some(uses_dual_stack) = access.uses_dual_stack {
        loader = loader.use_dual_stack(uses_dual_stack);
    }
    loader = match &access.identity {
        Identity::BackendsKeys(keys) | Identity::KeysInEnvironment(keys) => {
            loader.credentials_provider(fixed(keys))
        }
        // The SDK's own search would put keys in the environment first, unlike the engines.
        Identity::Profile(name) => {
            let surroundings = ProviderConfig::without_region()
                .with_region(region)
                .with_http_client(http)
                .with_behavior_version(Some(BehaviorVersion::latest()));
            let profile = ProfileFileCredentialsProvider::builder()
                .configure(&surroundings)
                .profile_files(files)
                .profile_name(name);
            loader
                .profile_name(name)
                .credentials_provider(profile.build())
        }
        Identity::DefaultChain => loader,
    };
    let config = loader.load().await.into_builder();
    config
        .retry_config(RetryConfig::disabled())
        .timeout_config(TimeoutConfig::disabled())
        .build()
}

fn fixed(keys: &Keys) -> Credentials {
    let token = keys.token.as_ref().map(|token| token.expose().into());
    Credentials::new(&keys.id, keys.secret.expose(), token, None, "keys")
}

fn profile_files(access: &Access) -> EnvConfigFiles {
    let mut files = EnvConfigFiles::builder()
        .include_default_config_file(access.config_files.is_empty())
        .include_default_credentials_file(access.credentials_files.is_empty());
    let named = [
        (EnvConfigFileKind::Config, &access.config_files),
        (EnvConfigFileKind::Credentials, &access.credentials_files),
    ];
    for (kind, paths) in named {
        for path in paths {
            // As in the engines, a file that is not there has no profiles.
            let text = std::fs::read_to_string(path).unwrap_or_default();
            files = files.with_contents(kind, text);
        }
    }
    files.build()
}
