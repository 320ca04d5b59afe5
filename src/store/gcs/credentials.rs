//! Builds the client's credentials.

use super::access::{Access, Identity, Impersonation, USUAL_UNIVERSE};
use super::errors::unusable_credentials;
use crate::store::error::StoreResult;
use google_cloud_auth::credentials::{
    self, CacheableResource, Credentials, CredentialsProvider, EntityTag,
};
use google_cloud_auth::errors::CredentialsError;
use http::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use serde_json::Value as Json;
use std::time::Duration;
use tokio::sync::Mutex;

const QUOTA_PROJECT: &str = "x-goog-user-project";

/// How often a token service is asked again after a passing failure, and the pause before that.
const SIGN_IN_RETRIES: usize = 2;
const SIGN_IN_PAUSE: Duration = Duration::from_millis(300);

/// Fails if the credentials are malformed, or are for another universe than the backend's.
pub async fn build(access: &Access) -> StoreResult<Credentials> {
    let quota_project = access.quota_project.as_deref().map(HeaderValue::try_from);
    let quota_project = quota_project.transpose();
    let for_backend = ForBackend {
        credentials: Mutex::new(sign_in(access).await?),
        quota_project: quota_project
            .map_err(|_| unusable_credentials("the quota project is not one line of text"))?,
        access: access.clone(),
    };
    Ok(for_backend.into())
}

async fn sign_in(access: &Access) -> StoreResult<Credentials> {
    let own = match &access.identity {
        Identity::Anonymous => credentials::anonymous::Builder::new().build(),
        Identity::ApplicationDefault => credentials::Builder::default()
            .with_universe_domain(&access.universe)
            .build()
            .map_err(unusable_credentials)?,
        Identity::Token(token) => from_token(token.expose())?,
        Identity::File(text) => {
            let credentials = from_file(text.expose())?;
            check_universe(&credentials, &access.universe).await?;
            credentials
        }
    };
    match &access.impersonation {
        Some(impersonation) => impersonate(own, impersonation, &access.universe),
        None => Ok(own),
    }
}

async fn check_universe(credentials: &Credentials, wanted: &str) -> StoreResult<()> {
    let own = credentials.universe_domain().await;
    let own = own.as_deref().unwrap_or(USUAL_UNIVERSE);
    if own == wanted {
        return Ok(());
    }
    let detail = format!("they are for the universe {own}, and the backend is in {wanted}");
    let hint = "Name the backend's universe in GOOGLE_BACKEND_UNIVERSE_DOMAIN.";
    Err(unusable_credentials(detail).with_hint(hint))
}

fn from_token(token: &str) -> StoreResult<Credentials> {
    let mut header = HeaderValue::try_from(format!("Bearer {token}"))
        .map_err(|_| unusable_credentials("the access token is not one line of text"))?;
    header.set_sensitive(true);
    Ok(FixedToken(header).into())
}

fn from_file(text: &str) -> StoreResult<Credentials> {
    let json: Json = serde_json::from_str(text).map_err(unusable_credentials)?;
    let kind = json["type"].as_str().unwrap_or_default().to_string();
    let built = match kind.as_str() {
        "service_account" => credentials::service_account::Builder::new(json).build(),
        "authorized_user" => credentials::user_account::Builder::new(json).build(),
        "external_account" => credentials::external_account::Builder::new(json).build(),
        "external_account_authorized_user" => {
            credentials::external_account_authorized_user::Builder::new(json).build()
        }
        "impersonated_service_account" => credentials::impersonated::Builder::new(json).build(),
        _ => {
            let detail = "the credentials file has no known `type`";
            return Err(unusable_credentials(detail));
        }
    };
    built.map_err(unusable_credentials)
}

fn impersonate(
    own: Credentials,
    impersonation: &Impersonation,
    universe: &str,
) -> StoreResult<Credentials> {
    // A delegate may be given by its address alone, or as a whole resource name.
    let delegates = impersonation.delegates.iter().map(|name| {
        let address = name.rsplit('/').next().unwrap_or(name);
        format!("projects/-/serviceAccounts/{address}")
    });
    credentials::impersonated::Builder::from_source_credentials(own)
        .with_target_principal(&impersonation.account)
        .with_delegates(delegates)
        .with_universe_domain(universe)
        .build()
        .map_err(unusable_credentials)
}

/// An access token that was given to us. Its header is marked sensitive, so `Debug` hides it.
#[derive(Debug)]
struct FixedToken(HeaderValue);

impl CredentialsProvider for FixedToken {
    async fn headers(
        &self,
        _: http::Extensions,
    ) -> Result<CacheableResource<HeaderMap>, CredentialsError> {
        Ok(CacheableResource::New {
            entity_tag: EntityTag::new(),
            data: HeaderMap::from_iter([(AUTHORIZATION, self.0.clone())]),
        })
    }

    async fn universe_domain(&self) -> Option<String> {
        None
    }
}

/// Any kind of credentials, with the backend's quota project and universe.
#[derive(Debug)]
struct ForBackend {
    access: Access,
    credentials: Mutex<Credentials>,
    quota_project: Option<HeaderValue>,
}

impl ForBackend {
    /// Google's library remembers a passing failure for ten seconds, so we start it afresh.
    async fn signed_headers(
        &self,
        extensions: http::Extensions,
    ) -> Result<CacheableResource<HeaderMap>, CredentialsError> {
        let mut credentials = self.credentials.lock().await;
        for _ in 0..SIGN_IN_RETRIES {
            match credentials.headers(extensions.clone()).await {
                Err(error) if error.is_transient() => {
                    tokio::time::sleep(SIGN_IN_PAUSE).await;
                    *credentials = sign_in(&self.access).await.map_err(|_| error)?;
                }
                answer => return answer,
            }
        }
        credentials.headers(extensions).await
    }
}

impl CredentialsProvider for ForBackend {
    async fn headers(
        &self,
        extensions: http::Extensions,
    ) -> Result<CacheableResource<HeaderMap>, CredentialsError> {
        let mut headers = self.signed_headers(extensions).await?;
        if let CacheableResource::New { data, .. } = &mut headers
            && let Some(project) = &self.quota_project
        {
            data.insert(QUOTA_PROJECT, project.clone());
        }
        Ok(headers)
    }

    async fn universe_domain(&self) -> Option<String> {
        Some(self.access.universe.clone())
    }
}
