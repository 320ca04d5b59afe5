//! Builds the client's credentials.

use super::access::{Access, Identity};
use crate::store::{Answer, StoreError, StoreErrorKind};
use google_cloud_auth::credentials::{
    self, CacheableResource, Credentials, CredentialsProvider, EntityTag,
};
use google_cloud_auth::errors::CredentialsError;
use http::header::{AUTHORIZATION, HeaderMap, HeaderValue};

fn unusable(why: impl ToString) -> StoreError {
    StoreError::new(StoreErrorKind::Credentials, why)
}

pub fn build(access: &Access) -> Answer<Credentials> {
    let own = match &access.identity {
        Identity::Anonymous => Ok(credentials::anonymous::Builder::new().build()),
        Identity::ApplicationDefault => credentials::Builder::default().build(),
        Identity::Token(token) => {
            let mut header = HeaderValue::try_from(format!("Bearer {token}"))
                .map_err(|_| unusable("the access token is not one line of text"))?;
            header.set_sensitive(true);
            Ok(FixedToken(header).into())
        }
        Identity::File(json) => match json["type"].as_str().unwrap_or_default() {
            "service_account" => credentials::service_account::Builder::new(json.clone()).build(),
            "authorized_user" => credentials::user_account::Builder::new(json.clone()).build(),
            "external_account" => credentials::external_account::Builder::new(json.clone()).build(),
            "external_account_authorized_user" => {
                credentials::external_account_authorized_user::Builder::new(json.clone()).build()
            }
            "impersonated_service_account" => {
                credentials::impersonated::Builder::new(json.clone()).build()
            }
            _ => return Err(unusable("the credentials file has no known `type`")),
        },
    };
    let own = own.map_err(unusable)?;
    let Some((account, delegates)) = &access.impersonation else {
        return Ok(own);
    };
    let delegates = delegates.iter().map(|name| {
        format!(
            "projects/-/serviceAccounts/{}",
            name.rsplit('/').next().unwrap_or(name)
        )
    });
    let impersonated = credentials::impersonated::Builder::from_source_credentials(own)
        .with_target_principal(account);
    impersonated
        .with_delegates(delegates)
        .build()
        .map_err(unusable)
}

/// A sensitive header prints as `Sensitive`.
#[derive(Debug)]
struct FixedToken(HeaderValue);

impl CredentialsProvider for FixedToken {
    async fn headers(
        &self,
        _: http::Extensions,
    ) -> Result<CacheableResource<HeaderMap>, CredentialsError> {
        let data = HeaderMap::from_iter([(AUTHORIZATION, self.0.clone())]);
        Ok(CacheableResource::New {
            entity_tag: EntityTag::new(),
            data,
        })
    }

    async fn universe_domain(&self) -> Option<String> {
        None
    }
}
