//! Downloads and uploads, which Google's own client makes.

use super::errors::{Permission, client_error};
use super::keys::Key;
use super::resource::{CONTENT_TYPE, NO_GENERATION, generation, is_compressed, object_from_upload};
use crate::backend::Address;
use crate::store::contract::Consumer;
use crate::store::customer_keys::CustomerKey;
use crate::store::error::{StoreError, StoreResult, innermost_cause};
use crate::store::network::{LONGEST_SILENCE, Network};
use crate::store::object::{Object, WRITE_MARK};
use crate::store::outages::Verb;
use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use google_cloud_auth::credentials::Credentials;
use google_cloud_gax::retry_policy::NeverRetry;
use google_cloud_storage::client::Storage;
use google_cloud_storage::model_ext::KeyAes256;
use google_cloud_storage::read_resume_policy::NeverResume;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

/// The upload of a whole object.
pub struct Upload<'a> {
    pub to: &'a Address,
    pub bytes: Bytes,
    pub key: Option<Key>,
    /// The object that is overwritten and whose metadata is kept, or `None` if there must be none.
    pub replacing: Option<&'a Object>,
    pub verb: Verb,
    pub needs: Permission,
}

/// Google's client for one endpoint and one sign-in.
pub struct Transfers {
    pub origin: String,
    pub universe: String,
    pub credentials: Credentials,
    pub network: Arc<Network>,
    /// The client, and when it was last handed out.
    pub last: Mutex<Option<(Storage, Instant)>>,
}

impl Transfers {
    /// Returns a client whose connections have not been quiet for long. Google's has no setting
    /// for that, so it is built anew.
    pub fn client(&self) -> StoreResult<Storage> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let client = match last.take() {
            Some((client, used)) if used.elapsed() < LONGEST_SILENCE => client,
            _ => self.build_client()?,
        };
        *last = Some((client.clone(), Instant::now()));
        Ok(client)
    }

    fn build_client(&self) -> StoreResult<Storage> {
        let builder = Storage::builder()
            .with_retry_policy(NeverRetry)
            .with_read_resume_policy(NeverResume)
            .with_endpoint(&self.origin)
            .with_universe_domain(&self.universe)
            .with_credentials(self.credentials.clone());
        let built = self.network.block_on(builder.build());
        built.map_err(|error| StoreError::other(innermost_cause(&error)))
    }

    /// Hands `consume` the bytes of one version as an engine would get them, and starts again if
    /// they break off.
    pub fn read(
        &self,
        object: &Object,
        key: Option<&Key>,
        consume: Consumer<'_>,
    ) -> StoreResult<()> {
        let address = &object.address;
        tracing::debug!(%address, "reading");
        let failed = |error| client_error(&error, Permission::Get);
        self.network.retries.run(&address.bucket, Verb::Read, || {
            let mut request = self
                .client()?
                .read_object(bucket_name(address), &address.object)
                .set_if_generation_match(generation(&object.version)?);
            if let Some(Key::Customer(key)) = key {
                request = request.set_key(client_key(key)?);
            }
            let sent = async { request.send().await.map_err(failed) };
            let mut response = self.network.attempt(Verb::Read, sent)?;
            let next_chunk = async || response.next().await.transpose().map_err(failed);
            let mut stored = self.network.download(next_chunk);
            let consumed = if is_compressed(object) {
                consume(&mut MultiGzDecoder::new(stored))
            } else {
                consume(&mut stored)
            };
            consumed.map_err(|error| StoreError::unanswered(&error))
        })
    }

    /// Uploads an object with this write mark. It fails with `Changed` unless it replaces just
    /// what the request names.
    pub fn upload(&self, upload: &Upload<'_>, mark: &str) -> StoreResult<Object> {
        let Upload { to, replacing, .. } = *upload;
        let replaced = replacing.map(|old| generation(&old.version)).transpose()?;
        let mut metadata = replacing
            .map(|old| old.metadata.clone())
            .unwrap_or_default();
        metadata.insert(WRITE_MARK.into(), mark.into());
        let written = self.network.retries.run(&to.bucket, upload.verb, || {
            let request = self
                .client()?
                .write_object(bucket_name(to), &to.object, upload.bytes.clone())
                .set_if_generation_match(replaced.unwrap_or(NO_GENERATION))
                .set_content_type(CONTENT_TYPE)
                .set_metadata(metadata.clone());
            let request = match &upload.key {
                None => request,
                Some(Key::Kms(name)) => request.set_kms_key(name),
                Some(Key::Customer(key)) => request.set_key(client_key(key)?),
            };
            self.network.attempt(upload.verb, async {
                let sent = request.send_unbuffered().await;
                sent.map_err(|error| client_error(&error, upload.needs))
            })
        })?;
        Ok(object_from_upload(&to.bucket, written))
    }
}

fn bucket_name(address: &Address) -> String {
    format!("projects/_/buckets/{}", address.bucket.name)
}

fn client_key(key: &CustomerKey) -> StoreResult<KeyAes256> {
    KeyAes256::new(key.bytes()).map_err(StoreError::other)
}
