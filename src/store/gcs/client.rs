//! The requests that we make of GCS, as blocking calls with time-outs and retries. Reads and
//! uploads speak JSON, and the rest gRPC.
//!
//! A [`Version`] here is an object's generation. Every write names the one that it replaces.

use super::access::{Access, Route};
use super::control::Control;
use super::credentials;
use super::errors::{Permission, innermost_cause, store_error};
use super::keys::{CustomerKey, Key};
use crate::backend::{Address, Bucket};
use crate::store::contract::Consumer;
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::object::{Encryption, Object, Version, WRITE_MARK};
use crate::store::outages::Verb;
use crate::store::retry::{Retries, TICK};
use bytes::{Buf, Bytes};
use google_cloud_gax::retry_policy::NeverRetry;
use google_cloud_storage::builder::storage_control::RewriteObject;
use google_cloud_storage::client::Storage;
use google_cloud_storage::model::{self, CommonObjectRequestParams};
use google_cloud_storage::model_ext::KeyAes256;
use google_cloud_storage::read_object::ReadObjectResponse;
use google_cloud_storage::read_resume_policy::NeverResume;
use jiff::Timestamp;
use std::io::{self, Read};
use std::pin::pin;
use std::sync::Arc;
use std::time::Instant;
use tokio::runtime::Runtime;

const CONTENT_TYPE: &str = "application/json";
/// As a precondition, this generation says that there must be no such object.
const NO_GENERATION: i64 = 0;

/// A signed-in client for one endpoint.
pub struct Client {
    data: Storage,
    control: Control,
    route: Route,
    runtime: Arc<Runtime>,
    retries: Arc<Retries>,
}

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

/// The upload of a whole object.
pub struct Upload<'a> {
    pub to: &'a Address,
    pub bytes: Vec<u8>,
    pub key: Option<Key>,
    /// The object that is overwritten and whose metadata is kept, or `None` if there must be none.
    pub replacing: Option<&'a Object>,
    pub needs: Permission,
}

impl Client {
    /// Builds the client. It fails if the credentials are malformed, and makes no request.
    pub fn connect(
        access: &Access,
        runtime: Arc<Runtime>,
        retries: Arc<Retries>,
    ) -> StoreResult<Self> {
        let mut data = Storage::builder()
            .with_retry_policy(NeverRetry)
            .with_read_resume_policy(NeverResume);
        if let Some(endpoint) = &access.endpoint {
            data = data.with_endpoint(endpoint);
        }
        // Credentials start a task that refreshes them, so they are built inside the runtime.
        let credentials = runtime.block_on(async { credentials::build(access) })?;
        let data = runtime.block_on(data.with_credentials(credentials.clone()).build());
        let unbuilt = |error| StoreError::other(innermost_cause(&error));
        Ok(Self {
            data: data.map_err(unbuilt)?,
            control: Control::new(access.endpoint.clone(), credentials),
            route: access.route,
            runtime,
            retries,
        })
    }

    /// Waits for an answer as long as one attempt may take.
    async fn in_time<T>(&self, request: impl Future<Output = T>) -> Option<T> {
        let started = Instant::now();
        let mut request = pin!(request);
        while started.elapsed() < self.retries.attempt_time() {
            if let Ok(answer) = tokio::time::timeout(TICK, &mut request).await {
                return Some(answer);
            }
        }
        None
    }

    /// Makes one attempt at a request.
    fn attempt<T>(
        &self,
        needs: Permission,
        request: impl Future<Output = google_cloud_storage::Result<T>>,
    ) -> StoreResult<T> {
        let mut error = match self.runtime.block_on(self.in_time(request)) {
            Some(Ok(answer)) => return Ok(answer),
            Some(Err(error)) => store_error(&error, needs),
            None => {
                let seconds = self.retries.attempt_time().as_secs();
                let detail = format!("no answer in {seconds} seconds");
                StoreError::new(StoreErrorKind::Unavailable, detail)
            }
        };
        if self.route == Route::BehindProxy && error.kind == StoreErrorKind::Unavailable {
            error.detail = format!(
                "{}; HTTPS_PROXY is set, but listing does not use the proxy and needs a direct \
                 route",
                error.detail.trim_end_matches('.')
            );
        }
        Err(error)
    }

    /// Visits every object whose name starts with a prefix, page by page.
    pub fn list(&self, prefix: &Address, mut visit: impl FnMut(Object)) -> StoreResult<()> {
        let mut request = self
            .control
            .client(&self.runtime)?
            .list_objects()
            .set_parent(resource_name(&prefix.bucket))
            .set_prefix(&prefix.object);
        loop {
            let attempt = || self.attempt(Permission::List, request.clone().send());
            let page = self.retries.run(&prefix.bucket, Verb::List, attempt)?;
            tracing::debug!(prefix = %prefix, objects = page.objects.len(), "listed a page");
            for listed in page.objects {
                visit(object_from(&prefix.bucket, listed));
            }
            if page.next_page_token.is_empty() {
                return Ok(());
            }
            request = request.set_page_token(page.next_page_token);
        }
    }

    /// Returns the current version of an object, or `None` if there is no such object.
    pub fn stat(&self, address: &Address) -> StoreResult<Option<Object>> {
        let request = self
            .control
            .client(&self.runtime)?
            .get_object()
            .set_bucket(resource_name(&address.bucket))
            .set_object(&address.object);
        let attempt = || self.attempt(Permission::Get, request.clone().send());
        match self.retries.run(&address.bucket, Verb::Stat, attempt) {
            Ok(found) => Ok(Some(object_from(&address.bucket, found))),
            Err(error) if error.kind == StoreErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Hands `consume` the bytes of one version, and starts again if they break off.
    pub fn read(
        &self,
        address: &Address,
        version: &Version,
        key: Option<&Key>,
        consume: Consumer<'_>,
    ) -> StoreResult<()> {
        tracing::debug!(%address, "reading");
        self.retries.run(&address.bucket, Verb::Read, || {
            let mut request = self
                .data
                .read_object(resource_name(&address.bucket), &address.object)
                .set_if_generation_match(generation(version)?);
            if let Some(Key::Customer(key)) = key {
                request = request.set_key(client_key(key)?);
            }
            let mut download = Download {
                client: self,
                response: self.attempt(Permission::Get, request.send())?,
                chunk: Bytes::new(),
            };
            consume(&mut download)
                .map_err(|error| StoreError::new(StoreErrorKind::Unavailable, error))
        })
    }

    /// Uploads a small object. It fails with `Changed` if there is one.
    pub fn create(
        &self,
        address: &Address,
        bytes: Vec<u8>,
        needs: Permission,
    ) -> StoreResult<Object> {
        self.upload(Upload {
            to: address,
            bytes,
            key: None,
            replacing: None,
            needs,
        })
    }

    /// Uploads an object. It fails with `Changed` unless it replaces just what the request names.
    pub fn upload(&self, upload: Upload<'_>) -> StoreResult<Object> {
        let Upload { to, replacing, .. } = upload;
        let bytes = Bytes::from(upload.bytes);
        let replaced = replacing.map(|old| generation(&old.version)).transpose()?;
        self.marked_write(to, |mark| {
            let mut metadata = replacing
                .map(|old| old.metadata.clone())
                .unwrap_or_default();
            metadata.insert(WRITE_MARK.into(), mark.into());
            self.retries.run(&to.bucket, Verb::Create, || {
                let request = self
                    .data
                    .write_object(resource_name(&to.bucket), &to.object, bytes.clone())
                    .set_if_generation_match(replaced.unwrap_or(NO_GENERATION))
                    .set_content_type(CONTENT_TYPE)
                    .set_metadata(metadata.clone());
                let request = match &upload.key {
                    None => request,
                    Some(Key::Kms(name)) => request.set_kms_key(name),
                    Some(Key::Customer(key)) => request.set_key(client_key(key)?),
                };
                self.attempt(upload.needs, Box::pin(request.send_unbuffered()))
            })
        })
    }

    /// Copies an object with its metadata. It fails with `Changed` unless both ends are the
    /// versions that the request names.
    pub fn copy(&self, copy: &CopyRequest<'_>) -> StoreResult<Object> {
        let request = self.rewrite_request(copy)?;
        self.marked_write(copy.to, |mark| {
            let mut metadata = copy.from.metadata.clone();
            metadata.insert(WRITE_MARK.into(), mark.into());
            let destination = model::Object::new()
                .set_content_type(CONTENT_TYPE)
                .set_metadata(metadata);
            let mut request = request.set_destination(destination);
            // The server copies a large object in several steps.
            loop {
                let attempt = || self.attempt(copy.needs, request.clone().send());
                let step = self.retries.run(&copy.to.bucket, Verb::Copy, attempt)?;
                if step.done {
                    let lost =
                        || StoreError::new(StoreErrorKind::Unavailable, "the copy gave no object");
                    return step.resource.ok_or_else(lost);
                }
                request = request.set_rewrite_token(step.rewrite_token);
            }
        })
    }

    fn rewrite_request(&self, copy: &CopyRequest<'_>) -> StoreResult<RewriteObject> {
        let replaced = copy.replacing.map(generation).transpose()?;
        let mut request = self
            .control
            .client(&self.runtime)?
            .rewrite_object()
            .set_source_bucket(resource_name(&copy.from.address.bucket))
            .set_source_object(&copy.from.address.object)
            .set_if_source_generation_match(generation(&copy.from.version)?)
            .set_destination_bucket(resource_name(&copy.to.bucket))
            .set_destination_name(&copy.to.object)
            .set_if_generation_match(replaced.unwrap_or(NO_GENERATION));
        if let Some(Key::Customer(key)) = &copy.from_key {
            request = request
                .set_copy_source_encryption_algorithm("AES256")
                .set_copy_source_encryption_key_bytes(key.bytes().to_vec())
                .set_copy_source_encryption_key_sha256_bytes(key.sha256());
        }
        Ok(match &copy.to_key {
            None => request,
            Some(Key::Kms(name)) => request.set_destination_kms_key(name),
            Some(Key::Customer(key)) => {
                let parameters = CommonObjectRequestParams::from(client_key(key)?);
                request.set_common_object_request_params(parameters)
            }
        })
    }

    /// Runs a conditional write, and hands it a new value for the write mark.
    ///
    /// A write whose reply was lost is tried again, and then fails against itself. The mark on
    /// the object tells that from a real conflict.
    fn marked_write(
        &self,
        address: &Address,
        write: impl FnOnce(&str) -> StoreResult<model::Object>,
    ) -> StoreResult<Object> {
        tracing::debug!(%address, "writing");
        let mark = uuid::Uuid::new_v4().to_string();
        let error = match write(&mark) {
            Ok(written) => return Ok(object_from(&address.bucket, written)),
            Err(error) => error,
        };
        let may_have_landed = matches!(
            error.kind,
            StoreErrorKind::Changed | StoreErrorKind::Unavailable | StoreErrorKind::NotFound
        );
        if !may_have_landed {
            return Err(error);
        }
        match self.stat(address) {
            Ok(Some(there)) if there.metadata.get(WRITE_MARK) == Some(&mark) => Ok(there),
            // It would be wrong to blame someone else for what may be our own write.
            Err(unsure) if error.kind == StoreErrorKind::Changed => Err(unsure),
            _ => Err(error),
        }
    }

    /// Deletes an object if this is its current version. One that is gone counts as deleted.
    pub fn delete(&self, address: &Address, version: &Version) -> StoreResult<()> {
        tracing::debug!(%address, "deleting");
        // Naming the generation itself, and not as a precondition, would remove that version for
        // good, even in a versioned bucket.
        let request = self
            .control
            .client(&self.runtime)?
            .delete_object()
            .set_bucket(resource_name(&address.bucket))
            .set_object(&address.object)
            .set_if_generation_match(generation(version)?);
        let attempt = || self.attempt(Permission::Delete, request.clone().send());
        let Err(error) = self.retries.run(&address.bucket, Verb::Delete, attempt) else {
            return Ok(());
        };
        let is_gone = match error.kind {
            StoreErrorKind::NotFound => true,
            StoreErrorKind::Changed => matches!(self.stat(address), Ok(None)),
            _ => false,
        };
        if is_gone { Ok(()) } else { Err(error) }
    }
}

/// An object's bytes as they arrive.
struct Download<'a> {
    client: &'a Client,
    response: ReadObjectResponse,
    chunk: Bytes,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            let next = async { self.response.next().await.transpose() };
            match self.client.attempt(Permission::Get, next) {
                Ok(Some(chunk)) => self.chunk = chunk,
                Ok(None) => return Ok(0),
                Err(error) => return Err(io::Error::other(error.detail)),
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}

fn resource_name(bucket: &Bucket) -> String {
    format!("projects/_/buckets/{}", bucket.name)
}

/// Text that is no generation cannot be any object's version, so it counts as a failed match.
fn generation(version: &Version) -> StoreResult<i64> {
    let generation = version
        .0
        .parse()
        .ok()
        .filter(|number| *number != NO_GENERATION);
    generation.ok_or_else(|| StoreError::new(StoreErrorKind::Changed, "it has no such generation"))
}

fn client_key(key: &CustomerKey) -> StoreResult<KeyAes256> {
    KeyAes256::new(key.bytes()).map_err(StoreError::other)
}

fn object_from(bucket: &Bucket, object: model::Object) -> Object {
    // An object names the version of its KMS key, but a write must name the key alone.
    let kms_key = object.kms_key.split("/cryptoKeyVersions/").next();
    let encryption = match (object.customer_encryption, kms_key) {
        (Some(customer), _) => Encryption::CustomerKey {
            sha256: customer.key_sha256_bytes.to_vec(),
        },
        (None, None | Some("")) => Encryption::Default,
        (None, Some(name)) => Encryption::KmsKey(name.into()),
    };
    // The update time also moves when a lifecycle rule changes the storage class.
    let written = object.create_time.or(object.update_time);
    Object {
        address: bucket.object(object.name),
        version: Version(object.generation.to_string()),
        size: object.size.try_into().unwrap_or_default(),
        written: written.and_then(|time| Timestamp::new(time.seconds(), time.nanos()).ok()),
        encryption,
        metadata: object.metadata.into_iter().collect(),
    }
}
