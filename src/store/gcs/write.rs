//! Conditional writes. A retry of a write whose reply was lost fails against itself, so each carries a mark to know it by.

use super::{Gcs, bucket_name, client_key, object, retry};
use crate::backend::Address;
use crate::store::{
    Answer, CopyRequest, Object, Store, StoreError, StoreErrorKind, WRITE_MARK, Writer,
};
use bytes::Bytes;
use google_cloud_storage::model::{self, CommonObjectRequestParams};

const CONTENT_TYPE: &str = "application/json";

impl Gcs {
    fn marked_write(
        &self,
        address: &Address,
        write: impl FnOnce(&str) -> Answer<model::Object>,
    ) -> Answer<Object> {
        tracing::debug!(%address, "writing");
        let mark = uuid::Uuid::new_v4().to_string();
        match write(&mark) {
            Ok(written) => Ok(object(&address.bucket, written)),
            Err(error)
                if matches!(
                    error.trouble,
                    StoreErrorKind::Changed
                        | StoreErrorKind::Unavailable
                        | StoreErrorKind::NotFound
                ) =>
            {
                let there = self.stat(address).map_err(|unsure| {
                    if error.trouble == StoreErrorKind::Changed {
                        unsure
                    } else {
                        error.clone()
                    }
                })?;
                there
                    .filter(|there| there.metadata.get(WRITE_MARK) == Some(&mark))
                    .ok_or(error)
            }
            Err(error) => Err(error),
        }
    }
}

impl Writer for Gcs {
    fn create(&self, address: &Address, bytes: Vec<u8>) -> Answer<Object> {
        let bytes = Bytes::from(bytes);
        self.marked_write(address, |mark| {
            retry::persist(|| {
                let upload = self.data.write_object(
                    bucket_name(&address.bucket),
                    &address.object,
                    bytes.clone(),
                );
                let upload = upload
                    .set_if_generation_match(0)
                    .set_content_type(CONTENT_TYPE);
                self.call(Box::pin(
                    upload.set_metadata([(WRITE_MARK, mark)]).send_unbuffered(),
                ))
            })
        })
    }

    fn copy(&self, copy: &CopyRequest<'_>) -> Answer<Object> {
        let mut request = self
            .control
            .rewrite_object()
            .set_source_bucket(bucket_name(&copy.from.address.bucket))
            .set_source_object(&copy.from.address.object)
            .set_if_source_generation_match(copy.from.generation)
            .set_destination_bucket(bucket_name(&copy.to.bucket))
            .set_destination_name(&copy.to.object)
            .set_if_generation_match(copy.replacing)
            .set_destination_kms_key(copy.to_kms_key.clone().unwrap_or_default());
        if let Some(key) = &copy.from_key {
            request = request
                .set_copy_source_encryption_algorithm("AES256")
                .set_copy_source_encryption_key_bytes(key.0.to_vec())
                .set_copy_source_encryption_key_sha256_bytes(key.sha256());
        }
        if let Some(key) = &copy.to_key {
            request = request.set_common_object_request_params(CommonObjectRequestParams::from(
                client_key(key)?,
            ));
        }
        self.marked_write(copy.to, |mark| {
            let metadata = copy
                .from
                .metadata
                .clone()
                .into_iter()
                .chain([(WRITE_MARK.into(), mark.into())]);
            let request = request.set_destination(
                model::Object::new()
                    .set_content_type(CONTENT_TYPE)
                    .set_metadata(metadata),
            );
            let mut token = String::new();
            loop {
                let step =
                    retry::persist(|| self.call(request.clone().set_rewrite_token(&token).send()))?;
                if step.done {
                    return step.resource.ok_or_else(|| {
                        StoreError::new(StoreErrorKind::Unavailable, "the copy gave no object")
                    });
                }
                token = step.rewrite_token;
            }
        })
    }

    fn delete(&self, object: &Object) -> Answer<()> {
        tracing::debug!(address = %object.address, "deleting");
        // Naming the generation itself would remove that version for good, even in a versioned bucket.
        let request = self
            .control
            .delete_object()
            .set_bucket(bucket_name(&object.address.bucket));
        let request = request
            .set_object(&object.address.object)
            .set_if_generation_match(object.generation);
        match retry::persist(|| self.call(request.clone().send())) {
            Err(error) if error.trouble == StoreErrorKind::NotFound => Ok(()),
            Err(error)
                if error.trouble == StoreErrorKind::Changed
                    && matches!(self.stat(&object.address), Ok(None)) =>
            {
                Ok(())
            }
            answer => answer,
        }
    }
}
