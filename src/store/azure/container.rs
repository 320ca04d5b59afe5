//! The requests that we make of one container. Every write names the ETag that it replaces.

use super::blob::{Blob, Metadata, Properties, version_of_md5, with_notes};
use super::errors::{is_missing_blob, or_no_such_host, store_error};
use crate::backend::Address;
use crate::store::contract::Consumer;
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::lock::LockLabel;
use crate::store::marks::marked_write;
use crate::store::network::Network;
use crate::store::object::Object;
use crate::store::outages::Verb;
use azure_core::http::Etag;
use azure_core::http::headers::ETAG;
use azure_storage_blob::models::{
    BlobClientAcquireLeaseOptions, BlobClientBreakLeaseOptions, BlobClientDeleteOptions,
    BlobClientDownloadOptions, BlobClientSetMetadataOptions, BlobClientUploadOptions,
    BlobContainerClientListBlobsOptions, BlobItem, DeleteSnapshotsOptionType, ListBlobsIncludeItem,
};
use azure_storage_blob::{BlobClient, BlobContainerClient};
use bytes::Bytes;
use futures_util::TryStreamExt;
use jiff::Timestamp;
use md5::{Digest, Md5};
use std::num::NonZero;
use std::sync::Arc;

const CONTENT_TYPE: &str = "application/json";
/// As a lease's duration, this says that it never ends.
const FOR_EVER: i32 = -1;
/// A blob up to this size goes in one request, and so has an MD5.
const LARGEST_TRANSFER: u32 = 2 << 30;

/// The upload of a whole blob.
pub struct Upload<'a> {
    pub to: &'a Address,
    pub bytes: Bytes,
    pub metadata: Metadata,
    /// The label that it gets. With `replacing`, its ID is that of the lease that we hold.
    pub label: Option<&'a LockLabel>,
    /// The blob that is overwritten, or `None` if there must be none.
    pub replacing: Option<&'a Blob>,
    pub verb: Verb,
}

/// One container, with one sign-in.
pub struct Container {
    pub client: BlobContainerClient,
    pub network: Arc<Network>,
}

impl Container {
    /// Visits every blob whose name starts with a prefix, page by page.
    pub fn list(&self, prefix: &Address, mut visit: impl FnMut(Blob)) -> StoreResult<()> {
        let mut marker = None;
        loop {
            let (items, next) = self.page(prefix, ListBlobsIncludeItem::Metadata, marker)?;
            tracing::debug!(prefix = %prefix, objects = items.len(), "listed a page");
            for item in items {
                let (name, properties) = Properties::listed(item)?;
                visit(Blob::new(prefix.bucket.object(name), properties));
            }
            // A page can be empty and still have a next one.
            marker = next.filter(|marker| !marker.is_empty());
            if marker.is_none() {
                return Ok(());
            }
        }
    }

    /// Whether a blob has snapshots.
    pub fn has_snapshots(&self, address: &Address) -> StoreResult<bool> {
        let (items, _) = self.page(address, ListBlobsIncludeItem::Snapshots, None)?;
        let mut own = items
            .iter()
            .filter(|it| it.name.as_ref() == Some(&address.object));
        Ok(own.any(|item| item.snapshot.is_some()))
    }

    fn page(
        &self,
        prefix: &Address,
        include: ListBlobsIncludeItem,
        marker: Option<String>,
    ) -> StoreResult<(Vec<BlobItem>, Option<String>)> {
        let options = BlobContainerClientListBlobsOptions {
            prefix: Some(prefix.object.clone()).filter(|it| !it.is_empty()),
            include: Some(vec![include]),
            marker,
            ..Default::default()
        };
        let page = self.request(prefix, Verb::List, async || {
            let mut pages = self.client.list_blobs(Some(options.clone()))?.into_pages();
            pages
                .try_next()
                .await?
                .map(|page| page.into_model())
                .transpose()
        });
        // What a proxy sends in a listing's place may be XML too, but names no container.
        let page = page
            .map_err(or_no_such_host)?
            .filter(|it| it.container_name.is_some());
        let page = page.ok_or_else(|| StoreError::other("the reply is not a listing"))?;
        Ok((page.blob_items, page.next_marker))
    }

    /// Returns a blob as it is now, or `None` if its container has no such blob.
    pub fn look(&self, address: &Address, verb: Verb) -> StoreResult<Option<Blob>> {
        let client = self.blob(address);
        match self.request(address, verb, async || client.get_properties(None).await) {
            Ok(reply) => Ok(Some(Blob::new(
                address.clone(),
                Properties::in_headers(reply.headers())?,
            ))),
            Err(error) if is_missing_blob(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Hands `consume` the bytes of one version, and starts again if they break off.
    pub fn read(&self, object: &Object, consume: Consumer<'_>) -> StoreResult<Object> {
        let address = &object.address;
        tracing::debug!(%address, "reading");
        let client = self.blob(address);
        let failed = |error| store_error(&error);
        self.network.retries.run(&address.bucket, Verb::Read, || {
            let options = BlobClientDownloadOptions {
                partition_size: NonZero::new(LARGEST_TRANSFER as usize),
                ..Default::default()
            };
            let sent = async { client.download(Some(options)).await.map_err(failed) };
            let mut reply = self.network.attempt(Verb::Read, sent)?;
            let now = Blob::new(address.clone(), Properties::in_headers(&reply.headers)?);
            if now.object.version != object.version {
                return Err(StoreError::changed());
            }
            let next_chunk = async || reply.body.try_next().await.map_err(failed);
            let consumed = consume(&mut self.network.download(next_chunk));
            consumed.map_err(|error| StoreError::unanswered(&error))?;
            Ok(now.object)
        })
    }

    /// Uploads a blob. It fails with `Changed` unless it replaces just what the request names.
    pub fn upload(&self, upload: &Upload<'_>) -> StoreResult<Blob> {
        let Upload {
            to,
            replacing,
            label,
            ..
        } = *upload;
        tracing::debug!(address = %to, "writing");
        let client = self.blob(to);
        let md5 = Md5::digest(&upload.bytes).to_vec();
        let write = |mark: &str| {
            let metadata = with_notes(&upload.metadata, &version_of_md5(&md5), Some(mark), label);
            let options = BlobClientUploadOptions {
                blob_content_type: Some(CONTENT_TYPE.into()),
                blob_content_md5: Some(md5.clone()),
                metadata: Some(metadata.clone().into_iter().collect()),
                if_match: replacing.map(etag_of),
                if_none_match: replacing.is_none().then(|| "*".into()),
                lease_id: replacing.and(label).map(|label| label.id.clone()),
                partition_size: NonZero::new(LARGEST_TRANSFER.into()),
                ..Default::default()
            };
            let written = self.request(to, upload.verb, async || {
                client
                    .upload(upload.bytes.clone().into(), Some(options.clone()))
                    .await
            })?;
            let properties = Properties {
                etag: written
                    .etag
                    .map(|etag| etag.to_string())
                    .unwrap_or_default(),
                size: upload.bytes.len() as u64,
                md5: Some(md5.clone()),
                modified: Some(Timestamp::now()),
                metadata,
                is_leased: replacing.is_some(),
                has_legal_hold: false,
                immutable_until: None,
            };
            Ok(Blob::new(to.clone(), properties))
        };
        marked_write(write, || self.look(to, Verb::Stat))
    }

    /// Gives a blob the metadata that `wanted` describes, and returns it with its new ETag. It
    /// fails with `Changed` unless the blob has the ETag of `wanted`, and this lease or none.
    pub fn relabel(&self, wanted: Blob, lease: Option<&str>, verb: Verb) -> StoreResult<Blob> {
        let address = &wanted.object.address;
        let client = self.blob(address);
        let metadata = wanted.all_metadata().into_iter().collect();
        let options = BlobClientSetMetadataOptions {
            if_match: Some(etag_of(&wanted)),
            lease_id: lease.map(String::from),
            ..Default::default()
        };
        let answer = self.request(address, verb, async || {
            let reply = client
                .set_metadata(&metadata, Some(options.clone()))
                .await?;
            Ok(reply.headers().get_str(&ETAG)?.to_string())
        });
        match answer {
            Ok(etag) => Ok(Blob { etag, ..wanted }),
            // If the reply to an earlier try was lost, this one has failed against that.
            Err(error) if error.kind == StoreErrorKind::Changed => {
                let now = self.look(address, verb)?;
                now.filter(|now| now.all_metadata() == wanted.all_metadata())
                    .ok_or(error)
            }
            Err(error) => Err(error),
        }
    }

    /// Takes an endless lease with this ID. Doing so twice is harmless. It fails with `Changed` if
    /// the blob has another ETag or another lease.
    pub fn acquire_lease(&self, blob: &Blob, lease: &str) -> StoreResult<()> {
        let client = self.blob(&blob.object.address);
        let options = BlobClientAcquireLeaseOptions {
            if_match: Some(etag_of(blob)),
            proposed_lease_id: Some(lease.into()),
            ..Default::default()
        };
        let send = async || client.acquire_lease(FOR_EVER, Some(options.clone())).await;
        self.request(&blob.object.address, Verb::Create, send)
            .map(drop)
    }

    /// Ends the lease with this ID. A blob that has another, or none, is left as it is.
    pub fn release_lease(&self, address: &Address, lease: &str) -> StoreResult<()> {
        let client = self.blob(address);
        let send = async || client.release_lease(lease.into(), None).await;
        match self.request(address, Verb::Release, send) {
            Err(error) if error.kind == StoreErrorKind::Changed || is_missing_blob(&error) => {
                Ok(())
            }
            released => released.map(drop),
        }
    }

    /// Ends whatever lease a blob has. It fails with `Changed` if the blob has another ETag, as it
    /// does once another run has labelled it.
    pub fn break_lease(&self, blob: &Blob) -> StoreResult<()> {
        let client = self.blob(&blob.object.address);
        let options = BlobClientBreakLeaseOptions {
            if_match: Some(etag_of(blob)),
            break_period: Some(0),
            ..Default::default()
        };
        let send = async || client.break_lease(Some(options.clone())).await;
        self.request(&blob.object.address, Verb::Delete, send)
            .map(drop)
    }

    /// Deletes a blob with its snapshots, and so ends its lease. One that is gone counts as deleted.
    /// It fails with `Changed` unless the blob has its ETag still, and this lease or none.
    pub fn delete(&self, blob: &Blob, lease: Option<&str>, verb: Verb) -> StoreResult<()> {
        let address = &blob.object.address;
        tracing::debug!(%address, "deleting");
        let client = self.blob(address);
        let options = BlobClientDeleteOptions {
            if_match: Some(etag_of(blob)),
            lease_id: lease.map(String::from),
            delete_snapshots: Some(DeleteSnapshotsOptionType::Include),
            ..Default::default()
        };
        let send = async || client.delete(Some(options.clone())).await;
        let Err(error) = self.request(address, verb, send) else {
            return Ok(());
        };
        let is_gone = match error.kind {
            StoreErrorKind::Changed => matches!(self.look(address, verb), Ok(None)),
            _ => is_missing_blob(&error),
        };
        if is_gone { Ok(()) } else { Err(error) }
    }

    fn blob(&self, address: &Address) -> BlobClient {
        self.client.blob_client(&address.object)
    }

    fn request<T>(
        &self,
        address: &Address,
        verb: Verb,
        send: impl AsyncFn() -> azure_core::Result<T>,
    ) -> StoreResult<T> {
        let send = async || send().await.map_err(|error| store_error(&error));
        self.network.request(&address.bucket, verb, send)
    }
}

fn etag_of(blob: &Blob) -> Etag {
    blob.etag.as_str().into()
}
