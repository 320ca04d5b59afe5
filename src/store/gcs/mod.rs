//! Google Cloud Storage, through Google's own client. Reads and uploads speak JSON, and the rest gRPC.

mod access;
mod credentials;
mod retry;
mod write;

pub use access::{Access, is_trusted};

use super::keys::CustomerKey;
use super::{Answer, Object, Store, StoreError, StoreErrorKind, Writer};
use crate::backend::{Address, Bucket};
use bytes::{Buf, Bytes};
use google_cloud_gax::retry_policy::NeverRetry;
use google_cloud_storage::client::{Storage, StorageControl};
use google_cloud_storage::model;
use google_cloud_storage::model_ext::KeyAes256;
use google_cloud_storage::read_object::ReadObjectResponse;
use google_cloud_storage::read_resume_policy::NeverResume;
use jiff::Timestamp;
use std::io::{self, Read};
use std::sync::Arc;
use tokio::runtime::Runtime;

pub struct Gcs {
    data: Storage,
    control: StorageControl,
    behind_proxy: bool,
    runtime: Arc<Runtime>,
}

fn bucket_name(bucket: &Bucket) -> String {
    format!("projects/_/buckets/{}", bucket.name)
}

fn client_key(key: &CustomerKey) -> Answer<KeyAes256> {
    KeyAes256::new(&key.0).map_err(|error| StoreError::new(StoreErrorKind::Other, error))
}

fn object(bucket: &Bucket, object: model::Object) -> Object {
    // An object names the key's version, and a write must name the key alone.
    let kms_key = object
        .kms_key
        .split("/cryptoKeyVersions/")
        .next()
        .filter(|key| !key.is_empty())
        .map(String::from);
    Object {
        address: bucket.object(object.name),
        generation: object.generation,
        size: object.size.try_into().unwrap_or_default(),
        // The update time also moves when a lifecycle rule changes the storage class.
        written: object
            .create_time
            .or(object.update_time)
            .and_then(|time| Timestamp::from_second(time.seconds()).ok()),
        key_sha256: object
            .customer_encryption
            .map(|encryption| encryption.key_sha256_bytes.to_vec()),
        kms_key,
        metadata: object.metadata,
    }
}

impl Gcs {
    pub fn connect(access: &Access, runtime: &Arc<Runtime>) -> Answer<Self> {
        let clients = async {
            let credentials = credentials::build(access)?;
            let mut data = Storage::builder()
                .with_retry_policy(NeverRetry)
                .with_read_resume_policy(NeverResume);
            let mut control = StorageControl::builder().with_retry_policy(NeverRetry);
            if let Some(endpoint) = &access.endpoint {
                (data, control) = (
                    data.with_endpoint(endpoint),
                    control.with_endpoint(endpoint),
                );
            }
            let failed = |error| StoreError::new(StoreErrorKind::Other, retry::with_causes(&error));
            let data = data
                .with_credentials(credentials.clone())
                .build()
                .await
                .map_err(failed)?;
            Ok((
                data,
                control
                    .with_credentials(credentials)
                    .build()
                    .await
                    .map_err(failed)?,
            ))
        };
        let (data, control) = runtime.block_on(clients)?;
        Ok(Self {
            data,
            control,
            behind_proxy: access.behind_proxy,
            runtime: runtime.clone(),
        })
    }
}

impl Store for Gcs {
    fn list(&self, prefix: &Address, visit: &mut dyn FnMut(Object)) -> Answer<()> {
        let request = self
            .control
            .list_objects()
            .set_parent(bucket_name(&prefix.bucket))
            .set_prefix(&prefix.object);
        let mut token = String::new();
        loop {
            let page = retry::persist(|| self.call(request.clone().set_page_token(&token).send()))?;
            tracing::debug!(prefix = %prefix, objects = page.objects.len(), "listed a page");
            page.objects
                .into_iter()
                .for_each(|listed| visit(object(&prefix.bucket, listed)));
            if page.next_page_token.is_empty() {
                return Ok(());
            }
            token = page.next_page_token;
        }
    }

    fn stat(&self, address: &Address) -> Answer<Option<Object>> {
        let request = self
            .control
            .get_object()
            .set_bucket(bucket_name(&address.bucket))
            .set_object(&address.object);
        match retry::persist(|| self.call(request.clone().send())) {
            Ok(found) => Ok(Some(object(&address.bucket, found))),
            Err(error) if error.trouble == StoreErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn read(
        &self,
        object: &Object,
        key: Option<&CustomerKey>,
        consume: &mut dyn FnMut(&mut dyn Read) -> io::Result<()>,
    ) -> Answer<()> {
        tracing::debug!(address = %object.address, "reading");
        retry::persist(|| {
            let mut request = self
                .data
                .read_object(bucket_name(&object.address.bucket), &object.address.object);
            if let Some(key) = key {
                request = request.set_key(client_key(key)?);
            }
            let response = self.call(request.set_if_generation_match(object.generation).send())?;
            let mut download = Download {
                gcs: self,
                response,
                chunk: Bytes::new(),
            };
            consume(&mut download)
                .map_err(|error| StoreError::new(StoreErrorKind::Unavailable, error))
        })
    }

    fn writer(&self) -> Option<&dyn Writer> {
        Some(self)
    }
}

/// An object's bytes as they arrive.
struct Download<'a> {
    gcs: &'a Gcs,
    response: ReadObjectResponse,
    chunk: Bytes,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            match self
                .gcs
                .call(async { self.response.next().await.transpose() })
                .map_err(io::Error::other)?
            {
                Some(chunk) => self.chunk = chunk,
                None => return Ok(0),
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}
