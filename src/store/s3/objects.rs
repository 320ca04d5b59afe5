//! The requests that we make of S3. A [`Version`] here is an ETag.

use super::errors::{AwsError, store_error};
use super::protection::{Key, Protection};
use super::session::Session;
use crate::backend::{Address, Bucket};
use crate::store::contract::Consumer;
use crate::store::customer_keys::CustomerKey;
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::object::{Encryption, Object, Version, WRITE_MARK};
use crate::store::outages::Verb;
use aws_sdk_s3::Client;
use aws_sdk_s3::error::ProvideErrorMetadata;
use aws_sdk_s3::operation::list_objects_v2::ListObjectsV2Output;
use aws_sdk_s3::primitives::DateTime;
use aws_sdk_s3::types::{EncodingType, ServerSideEncryption};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use jiff::Timestamp;
use md5::{Digest, Md5};
use percent_encoding::percent_decode_str;
use std::collections::{BTreeMap, HashMap};
use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

const CONTENT_TYPE: &str = "application/json";
const REGION_HEADER: &str = "x-amz-bucket-region";
const NOT_IMPLEMENTED: u16 = 501;
/// Whoever lists states goes on to read them, so the hint names both.
const TO_LIST: &str = "s3:ListBucket and s3:GetObject";
const TO_READ: &str = "s3:GetObject, and kms:Decrypt under a KMS key";
const TO_WRITE: &str = "s3:PutObject, and kms:GenerateDataKey under a KMS key";
const TO_DELETE: &str = "s3:DeleteObject and s3:GetObject";

/// Where a page of a listing starts.
pub enum PageStart {
    First,
    /// At the token that the page before has given.
    Token(String),
    /// At the first name that sorts after this one.
    After(String),
}

/// One page of a listing. It may be empty and still have a next one.
pub struct Page {
    pub objects: Vec<Object>,
    pub next: Option<PageStart>,
}

/// The upload of a whole object.
pub struct Upload<'a> {
    pub to: &'a Address,
    pub bytes: Bytes,
    pub metadata: BTreeMap<String, String>,
    pub protection: Protection,
    /// The object that is overwritten, or `None` if there must be none.
    pub replacing: Option<&'a Object>,
    pub verb: Verb,
}

/// One bucket, as one session reaches it.
pub struct Objects {
    pub session: Arc<Session>,
    /// Its region, if that has turned out to be another than the session's.
    region: OnceLock<String>,
    /// Whether the server has said that it knows no conditions on writes.
    refuses_conditions: AtomicBool,
}

impl Objects {
    /// Makes no request.
    pub fn new(session: Arc<Session>) -> Self {
        Self {
            session,
            region: OnceLock::new(),
            refuses_conditions: AtomicBool::new(false),
        }
    }

    /// Returns the bucket's region, as far as it is known by now.
    pub fn region(&self) -> &str {
        self.region
            .get()
            .map_or(self.session.region(), String::as_str)
    }

    /// Returns one page of the objects whose names start with a prefix.
    pub fn list(&self, prefix: &Address, start: &PageStart, verb: Verb) -> StoreResult<Page> {
        let page = self.request(&prefix.bucket, verb, TO_LIST, async |client| {
            // XML cannot hold every character that a name can.
            let request = client
                .list_objects_v2()
                .bucket(&prefix.bucket.name)
                .prefix(&prefix.object)
                .encoding_type(EncodingType::Url);
            match start {
                PageStart::First => request.send().await,
                PageStart::Token(token) => request.continuation_token(token).send().await,
                PageStart::After(name) => request.start_after(name).send().await,
            }
        })?;
        page_of(&prefix.bucket, page)
    }

    /// Describes an object. A missing object and a missing bucket both fail with `NotFound`.
    pub fn head(
        &self,
        address: &Address,
        key: Option<&CustomerKey>,
        verb: Verb,
    ) -> StoreResult<Object> {
        let found = self.request(&address.bucket, verb, TO_READ, async |client| {
            let request = client
                .head_object()
                .bucket(&address.bucket.name)
                .key(&address.object);
            request
                .set_sse_customer_algorithm(key.map(|_| "AES256".into()))
                .set_sse_customer_key(key.map(CustomerKey::base64))
                .set_sse_customer_key_md5(key.map(|key| md5_in_base64(key.bytes())))
                .send()
                .await
        })?;
        let object = listed(
            address.clone(),
            found.e_tag,
            found.last_modified,
            found.content_length,
        )?;
        Ok(described(object, found.metadata, found.ssekms_key_id, key))
    }

    /// Hands `consume` the bytes of one version, and starts again if they break off.
    pub fn get(
        &self,
        object: &Object,
        key: Option<&CustomerKey>,
        consume: Consumer<'_>,
    ) -> StoreResult<Object> {
        let address = &object.address;
        tracing::debug!(%address, "reading");
        let network = &self.session.network;
        network.retries.run(&address.bucket, Verb::Read, || {
            let mut found = self.attempt(Verb::Read, TO_READ, &async |client: Client| {
                let request = client
                    .get_object()
                    .bucket(&address.bucket.name)
                    .key(&address.object);
                request
                    .if_match(&object.version.0)
                    .set_sse_customer_algorithm(key.map(|_| "AES256".into()))
                    .set_sse_customer_key(key.map(CustomerKey::base64))
                    .set_sse_customer_key_md5(key.map(|key| md5_in_base64(key.bytes())))
                    .send()
                    .await
            })?;
            let now = listed(
                address.clone(),
                found.e_tag,
                found.last_modified,
                found.content_length,
            )?;
            if !is_same_write(&now, object) {
                return Err(StoreError::changed());
            }
            let broken = |error| StoreError::unanswered(&error);
            let next_chunk = async || found.body.try_next().await.map_err(broken);
            let consumed = consume(&mut network.download(next_chunk));
            consumed.map_err(|error| StoreError::unanswered(&error))?;
            Ok(described(now, found.metadata, found.ssekms_key_id, key))
        })
    }

    /// Uploads an object with this write mark. A server that heeds conditions fails with `Changed`
    /// unless it replaces just what the request names.
    pub fn put(&self, upload: &Upload<'_>, mark: &str) -> StoreResult<Object> {
        let (to, protection) = (upload.to, &upload.protection);
        tracing::debug!(address = %to, "writing");
        let mut metadata: HashMap<String, String> = upload.metadata.clone().into_iter().collect();
        metadata.insert(WRITE_MARK.into(), mark.into());
        let md5 = md5_in_base64(&upload.bytes);
        let written = self.conditional(
            &to.bucket,
            upload.verb,
            TO_WRITE,
            async |client, has_conditions| {
                let request = client
                    .put_object()
                    .bucket(&to.bucket.name)
                    .key(&to.object)
                    .body(upload.bytes.clone().into())
                    .content_md5(&md5)
                    .content_type(CONTENT_TYPE)
                    .set_metadata(Some(metadata.clone()))
                    .set_acl(protection.acl.as_deref().map(Into::into))
                    .set_tagging(protection.tags.clone());
                let request = match &protection.key {
                    Key::Unnamed => request,
                    Key::Managed => request.server_side_encryption(ServerSideEncryption::Aes256),
                    Key::Kms(name) => request
                        .server_side_encryption(ServerSideEncryption::AwsKms)
                        .ssekms_key_id(name),
                    Key::Customer(key) => request
                        .sse_customer_algorithm("AES256")
                        .sse_customer_key(key.base64())
                        .sse_customer_key_md5(md5_in_base64(key.bytes())),
                };
                match upload.replacing {
                    _ if !has_conditions => request.send().await,
                    Some(old) => request.if_match(&old.version.0).send().await,
                    None => request.if_none_match("*").send().await,
                }
            },
        )?;
        let size = upload.bytes.len().try_into().ok();
        let object = listed(to.clone(), written.e_tag, None, size)?;
        Ok(described(
            object,
            Some(metadata),
            written.ssekms_key_id,
            protection.customer_key(),
        ))
    }

    /// Deletes an object. A server that heeds conditions fails with `Changed` unless this is its
    /// current version. Naming a version's ID would remove that for good, so this names none.
    pub fn delete(&self, object: &Object, verb: Verb) -> StoreResult<()> {
        let address = &object.address;
        tracing::debug!(%address, "deleting");
        self.conditional(
            &address.bucket,
            verb,
            TO_DELETE,
            async |client, has_conditions| {
                let request = client
                    .delete_object()
                    .bucket(&address.bucket.name)
                    .key(&address.object);
                let condition = has_conditions.then(|| object.version.0.clone());
                request.set_if_match(condition).send().await
            },
        )?;
        Ok(())
    }

    /// Makes a write with its conditions, and without them on a server that refuses any.
    fn conditional<T, E: ProvideErrorMetadata + Error + 'static>(
        &self,
        bucket: &Bucket,
        verb: Verb,
        needs: &str,
        send: impl AsyncFn(Client, bool) -> Result<T, AwsError<E>>,
    ) -> StoreResult<T> {
        if !self.refuses_conditions.load(Ordering::Relaxed) {
            match self.request(bucket, verb, needs, async |client| send(client, true).await) {
                Err(error) if error.status == Some(NOT_IMPLEMENTED) => {
                    self.refuses_conditions.store(true, Ordering::Relaxed);
                }
                answer => return answer,
            }
        }
        self.request(bucket, verb, needs, async |client| {
            send(client, false).await
        })
    }

    fn request<T, E: ProvideErrorMetadata + Error + 'static>(
        &self,
        bucket: &Bucket,
        verb: Verb,
        needs: &str,
        send: impl AsyncFn(Client) -> Result<T, AwsError<E>>,
    ) -> StoreResult<T> {
        // Signing in has retries of its own.
        self.session.s3(self.region())?;
        let retries = &self.session.network.retries;
        retries.run(bucket, verb, || self.attempt(verb, needs, &send))
    }

    /// Makes one attempt. If the bucket turns out to lie in another region, the attempt counts as
    /// unanswered, and the next goes there.
    fn attempt<T, E: ProvideErrorMetadata + Error + 'static>(
        &self,
        verb: Verb,
        needs: &str,
        send: &impl AsyncFn(Client) -> Result<T, AwsError<E>>,
    ) -> StoreResult<T> {
        let region = self.region();
        let client = self.session.s3(region)?;
        self.session.network.attempt(verb, async {
            send(client).await.map_err(|error| {
                let response = error.raw_response();
                match response.and_then(|it| it.headers().get(REGION_HEADER)) {
                    Some(own) if own != region && self.region.get_or_init(|| own.into()) == own => {
                        StoreError::new(StoreErrorKind::Unavailable, format!("it lies in {own}"))
                    }
                    _ => store_error(&error, needs),
                }
            })
        })
    }
}

/// Whether two descriptions are of one write. The same bytes get the same ETag, so the times are
/// compared too, where both are known.
pub fn is_same_write(one: &Object, other: &Object) -> bool {
    let times = one.written.zip(other.written);
    one.version == other.version && times.is_none_or(|(one, other)| one == other)
}

fn page_of(bucket: &Bucket, page: ListObjectsV2Output) -> StoreResult<Page> {
    let next = match (page.is_truncated, page.next_continuation_token) {
        (Some(false), _) => None,
        (_, Some(token)) if !token.is_empty() => Some(PageStart::Token(token)),
        _ => {
            return Err(StoreError::other(
                "the server's listing does not say how it goes on",
            ));
        }
    };
    let mut objects = Vec::new();
    for entry in page.contents.unwrap_or_default() {
        let mut name = entry.key.unwrap_or_default();
        if page.encoding_type == Some(EncodingType::Url) {
            name = percent_decode_str(&name.replace('+', " "))
                .decode_utf8_lossy()
                .into();
        }
        // Some stores give a folder no ETag.
        let tag = entry.e_tag.or_else(|| Some(String::new()));
        objects.push(listed(
            bucket.object(name),
            tag,
            entry.last_modified,
            entry.size,
        )?);
    }
    Ok(Page { objects, next })
}

/// Returns an object as far as a listing describes it.
fn listed(
    address: Address,
    tag: Option<String>,
    modified: Option<DateTime>,
    size: Option<i64>,
) -> StoreResult<Object> {
    let tag = tag.ok_or_else(|| StoreError::other("the server gave no ETag"))?;
    let size = size.and_then(|size| size.try_into().ok());
    Ok(Object {
        // Some stores quote an ETag only in a header.
        version: Version(format!("\"{}\"", tag.trim_matches('"'))),
        // Only a listing has fractions of a second.
        written: modified.and_then(|time| Timestamp::from_second(time.secs()).ok()),
        ..Object::plain(address, "", size.unwrap_or_default())
    })
}

/// Adds what the headers of a reply say. `customer_key` is the one that the request was made with.
fn described(
    object: Object,
    metadata: Option<HashMap<String, String>>,
    kms_key: Option<String>,
    customer_key: Option<&CustomerKey>,
) -> Object {
    let metadata: BTreeMap<String, String> = metadata.into_iter().flatten().collect();
    let encryption = match (customer_key, kms_key) {
        (Some(key), _) => Encryption::CustomerKey {
            sha256: key.sha256(),
        },
        (None, Some(name)) => Encryption::KmsKey(name),
        (None, None) => Encryption::Default,
    };
    Object {
        encryption,
        write_mark: metadata.get(WRITE_MARK).cloned(),
        metadata,
        ..object
    }
}

fn md5_in_base64(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(Md5::digest(bytes))
}
