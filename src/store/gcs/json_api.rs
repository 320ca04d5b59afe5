//! Listings, descriptions, copies and deletes, over the JSON API.
//!
//! Google's client makes these only over gRPC, which goes through no proxy.

use super::errors::{Permission, credentials_error, refusal};
use super::keys::Key;
use super::resource::{CONTENT_TYPE, NO_GENERATION, Resource, generation};
use crate::backend::{Address, Bucket};
use crate::store::customer_keys::CustomerKey;
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::network::Network;
use crate::store::object::{Object, Version, WRITE_MARK};
use crate::store::outages::Verb;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use google_cloud_auth::credentials::{CacheableResource, Credentials};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::RequestBuilder;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use std::ops::ControlFlow;
use std::sync::Arc;

/// What is escaped in a name that is one segment of a URL's path.
const SEGMENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A copy on the server.
pub struct CopyRequest<'a> {
    pub from: &'a Object,
    pub from_key: Option<Key>,
    pub to: &'a Address,
    pub to_key: Option<Key>,
    /// The version that is overwritten, or `None` if there must be no such object.
    pub replacing: Option<&'a Version>,
    pub needs: Permission,
}

/// The JSON API at one endpoint, with one sign-in.
pub struct JsonApi {
    pub origin: String,
    pub http: reqwest::Client,
    pub credentials: Credentials,
    pub network: Arc<Network>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    /// Every page has this, even an empty one. What a proxy may send in its place does not.
    #[serde(rename = "kind")]
    _kind: String,
    #[serde(default)]
    items: Vec<Resource>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CopyStep {
    /// Only the last step has the copy, and only the others have a token.
    resource: Option<Resource>,
    rewrite_token: Option<String>,
}

/// Which of the objects under a prefix GCS is to list. The default is all of them.
#[derive(Clone, Copy, Default)]
pub struct Filter<'a> {
    pub glob: Option<&'static str>,
    /// Names that sort before this one are left out.
    pub first_name: Option<&'a str>,
    /// This name is left out, and so are those that sort after it.
    pub end_name: Option<&'a str>,
}

impl Filter<'_> {
    fn spans(&self, name: &str) -> bool {
        self.first_name.is_none_or(|first| first <= name)
            && self.end_name.is_none_or(|end| name < end)
    }
}

impl JsonApi {
    /// Visits the objects whose names start with a prefix, in order, until `visit` breaks off.
    pub fn list(
        &self,
        prefix: &Address,
        filter: Filter<'_>,
        mut visit: impl FnMut(Object) -> ControlFlow<()>,
    ) -> StoreResult<()> {
        let bucket = &prefix.bucket;
        let url = self.url(&objects_path(bucket));
        let mut token = None;
        loop {
            let query = [
                ("prefix", Some(prefix.object.as_str())),
                ("matchGlob", filter.glob),
                ("startOffset", filter.first_name),
                ("endOffset", filter.end_name),
                ("pageToken", token.as_deref()),
            ];
            let request = || self.http.get(&url).query(&query);
            let page: Page = parse(&self.send(bucket, Verb::List, Permission::List, request)?)?;
            tracing::debug!(prefix = %prefix, objects = page.items.len(), "listed a page");
            for listed in page.items {
                let object = listed.into_object(bucket);
                // An emulator may know nothing of offsets.
                if filter.spans(&object.address.object) && visit(object).is_break() {
                    return Ok(());
                }
            }
            token = page.next_page_token.filter(|token| !token.is_empty());
            if token.is_none() {
                return Ok(());
            }
        }
    }

    /// Returns the current version of an object, or `None` if there is no such object.
    pub fn stat(&self, address: &Address) -> StoreResult<Option<Object>> {
        let request = || self.http.get(self.url(&object_path(address)));
        match self.send(&address.bucket, Verb::Stat, Permission::Get, request) {
            Ok(body) => Ok(Some(parse::<Resource>(&body)?.into_object(&address.bucket))),
            Err(error) if error.kind == StoreErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Copies an object with its metadata and its encoding, and gives the copy this write mark. It
    /// fails with `Changed` unless both ends are the versions that the request names.
    pub fn copy(&self, copy: &CopyRequest<'_>, mark: &str) -> StoreResult<Object> {
        let (from, to) = (object_path(&copy.from.address), object_path(copy.to));
        let url = self.url(&format!("{from}/rewriteTo/{to}"));
        let replaced = copy.replacing.map(generation).transpose()?;
        let conditions = [
            ("ifSourceGenerationMatch", generation(&copy.from.version)?),
            ("ifGenerationMatch", replaced.unwrap_or(NO_GENERATION)),
        ];
        // A copy that is given any property takes none from its source.
        let mut properties = json!({"contentType": CONTENT_TYPE, "metadata": copy.from.metadata});
        properties["metadata"][WRITE_MARK] = mark.into();
        for (name, value) in &copy.from.headers {
            properties[name] = value.as_str().into();
        }

        // The server copies a large object in several steps.
        let mut token = None;
        loop {
            let request = || {
                let request = self.http.post(&url).json(&properties).query(&conditions);
                with_keys(request.query(&[("rewriteToken", &token)]), copy)
            };
            let step: CopyStep =
                parse(&self.send(&copy.to.bucket, Verb::Copy, copy.needs, request)?)?;
            token = match (step.resource, step.rewrite_token) {
                (Some(copied), _) => return Ok(copied.into_object(&copy.to.bucket)),
                (None, None) => return Err(StoreError::other("the copy gave no object")),
                (None, next) => next,
            };
        }
    }

    /// Deletes an object if this is its current version.
    pub fn delete(&self, address: &Address, version: &Version, verb: Verb) -> StoreResult<()> {
        // Naming the generation itself, and not as a precondition, would remove that version for
        // good, even in a versioned bucket.
        let condition = [("ifGenerationMatch", generation(version)?)];
        let url = self.url(&object_path(address));
        let request = || self.http.delete(&url).query(&condition);
        self.send(&address.bucket, verb, Permission::Delete, request)?;
        Ok(())
    }

    fn url(&self, path: &str) -> String {
        format!("{}/storage/v1/{path}", self.origin)
    }

    /// Signs and sends a request, with retries, and returns the body of its reply.
    fn send(
        &self,
        bucket: &Bucket,
        verb: Verb,
        needs: Permission,
        request: impl Fn() -> RequestBuilder,
    ) -> StoreResult<Bytes> {
        let unanswered = |error: reqwest::Error| StoreError::unanswered(&error);
        self.network.request(bucket, verb, async || {
            let signed = match self.credentials.headers(Default::default()).await {
                Ok(CacheableResource::New { data, .. }) => request().headers(data),
                Ok(CacheableResource::NotModified) => request(),
                Err(error) => return Err(credentials_error(&error)),
            };
            let response = signed.send().await.map_err(unanswered)?;
            let status = response.status();
            let body = response.bytes().await.map_err(unanswered)?;
            if !status.is_success() {
                return Err(refusal(status.as_u16(), &body, needs));
            }
            Ok(body)
        })
    }
}

fn objects_path(bucket: &Bucket) -> String {
    format!("b/{}/o", utf8_percent_encode(&bucket.name, SEGMENT))
}

fn object_path(address: &Address) -> String {
    let name = utf8_percent_encode(&address.object, SEGMENT);
    format!("{}/{name}", objects_path(&address.bucket))
}

fn with_keys(mut request: RequestBuilder, copy: &CopyRequest<'_>) -> RequestBuilder {
    if let Some(Key::Customer(key)) = &copy.from_key {
        request = with_customer_key(request, "x-goog-copy-source-encryption", key);
    }
    match &copy.to_key {
        None => request,
        Some(Key::Kms(name)) => request.query(&[("destinationKmsKeyName", name)]),
        Some(Key::Customer(key)) => with_customer_key(request, "x-goog-encryption", key),
    }
}

fn with_customer_key(request: RequestBuilder, header: &str, key: &CustomerKey) -> RequestBuilder {
    let sha256 = BASE64_STANDARD.encode(key.sha256());
    request
        .header(format!("{header}-algorithm"), "AES256")
        .header(format!("{header}-key"), key.base64())
        .header(format!("{header}-key-sha256"), sha256)
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> StoreResult<T> {
    serde_json::from_slice(body)
        .map_err(|error| StoreError::other(format!("the reply is not one of GCS: {error}")))
}
