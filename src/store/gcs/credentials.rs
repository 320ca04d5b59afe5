//! Builds the client's credentials.

use super::access::{Access, Identity, Impersonation};
use super::errors::unusable_credentials;
use crate::store::error::StoreResult;
use google_cloud_auth::credentials::{
    self, CacheableResource, Credentials, CredentialsProvider, EntityTag,
};
use google_cloud_auth::errors::CredentialsError;
use http::header::{AUTHORIZATION, HeaderMap, HeaderValue};
use serde_json::Value as Json;

/// Fails if the credentials are malformed. Call it inside the runtime.
pub fn build(access: &Access) -> StoreResult<Credentials> {
    let own = match &access.identity {
        Identity::Anonymous => credentials::anonymous::Builder::new().build(),
        Identity::ApplicationDefault => credentials::Builder::default()
            .build()
            .map_err(unusable_credentials)?,
        Identity::Token(token) => from_token(token.expose())?,
        Identity::File(text) => from_file(text.expose())?,
    };
    match &access.impersonation {
        Some(impersonation) => impersonate(own, impersonation),
        None => Ok(own),
    }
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

fn impersonate(own: Credentials, impersonation: &Impersonation) -> StoreResult<Credentials> {
    // A delegate may be given by its address alone, or as a whole resource name.
    let delegates = impersonation.delegates.iter().map(|name| {
        let address = name.rsplit('/').next().unwrap_or(name);
        format!("projects/-/serviceAccounts/{address}")
    });
    credentials::impersonated::Builder::from_source_credentials(own)
        .with_target_principal(&impersonation.account)
        .with_delegates(delegates)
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
