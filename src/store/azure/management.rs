//! Asks the Resource Manager for a storage account's key.
//!
//! That is how the engines use an identity unless told otherwise, so many people have no role that
//! would let their token read a blob.

use super::errors::{sign_in_error, unusable_credentials};
use crate::backend::Bucket;
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::network::Network;
use crate::store::outages::Verb;
use crate::store::secret::Secret;
use azure_core::credentials::TokenCredential;
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_LENGTH;
use serde_json::Value as Json;
use url::Url;

const API_VERSION: &str = "api-version=2023-05-01";

/// A storage account, as the Resource Manager knows it.
pub struct ManagedAccount<'a> {
    pub resource_manager: &'a str,
    /// The scope of a token for that.
    pub scope: &'a str,
    pub subscription: &'a str,
    pub resource_group: &'a str,
    pub name: &'a str,
}

impl ManagedAccount<'_> {
    /// Returns the first of the account's keys. The request counts as one for `bucket`.
    pub fn list_keys(
        &self,
        identity: &dyn TokenCredential,
        network: &Network,
        bucket: &Bucket,
    ) -> StoreResult<Secret> {
        let url = self.url()?;
        let http = network.http()?;
        let answer = fetch_json(network, bucket, async || {
            let token = identity.get_token(&[self.scope], None).await;
            let token = token.map_err(|error| sign_in_error(&error))?.token;
            Ok(http
                .post(url.clone())
                .bearer_auth(token.secret())
                .header(CONTENT_LENGTH, 0))
        });
        let answer = answer.map_err(|error| match error.kind {
            StoreErrorKind::Forbidden => error.with_hint(
                "These credentials need Microsoft.Storage/storageAccounts/listKeys/action. To use \
                 a data role instead, set ARM_USE_AZUREAD=true.",
            ),
            _ => error,
        })?;
        let key = answer.pointer("/keys/0/value").and_then(Json::as_str);
        key.map(Secret::new)
            .ok_or_else(|| unusable_credentials("the account lists no keys"))
    }

    fn url(&self) -> StoreResult<Url> {
        let malformed = || StoreError::other("the Resource Manager's address is not a URL");
        let mut url = Url::parse(self.resource_manager).map_err(|_| malformed())?;
        url.path_segments_mut()
            .map_err(|()| malformed())?
            .pop_if_empty()
            .extend(["subscriptions", self.subscription])
            .extend(["resourceGroups", self.resource_group])
            .extend([
                "providers",
                "Microsoft.Storage",
                "storageAccounts",
                self.name,
                "listKeys",
            ]);
        url.set_query(Some(API_VERSION));
        Ok(url)
    }
}

/// Sends a request to the Resource Manager, with retries, and returns the JSON of its reply.
pub fn fetch_json(
    network: &Network,
    bucket: &Bucket,
    request: impl AsyncFn() -> StoreResult<RequestBuilder>,
) -> StoreResult<Json> {
    let unanswered = |error: reqwest::Error| StoreError::unanswered(&error);
    network.request(bucket, Verb::Stat, async || {
        let response = request().await?.send().await.map_err(unanswered)?;
        let status = response.status();
        let body = response.bytes().await.map_err(unanswered)?;
        let json: Json = serde_json::from_slice(&body).unwrap_or_default();
        if status.is_success() {
            return Ok(json);
        }
        let message = json.pointer("/error/message").and_then(Json::as_str);
        let detail = message.map_or_else(|| format!("HTTP status {status}"), String::from);
        Err(match StoreErrorKind::of_status(status.as_u16()) {
            StoreErrorKind::Credentials => unusable_credentials(detail),
            kind => StoreError::new(kind, detail),
        })
    })
}
