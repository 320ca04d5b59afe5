//! How GCS describes an object. A [`Version`] here is an object's generation.

use crate::backend::Bucket;
use crate::store::error::{StoreError, StoreErrorKind, StoreResult};
use crate::store::object::{Encryption, Object, Version, WRITE_MARK};
use base64::prelude::{BASE64_STANDARD, Engine};
use google_cloud_storage::model;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use std::collections::BTreeMap;

pub const CONTENT_TYPE: &str = "application/json";
/// As a precondition, this generation says that there must be no such object.
pub const NO_GENERATION: i64 = 0;
const ENCODING: &str = "contentEncoding";
/// A bucket that retains each new object for longer than this would keep our lock too.
const LONGEST_HARMLESS_RETENTION: SignedDuration = SignedDuration::from_secs(5);

/// The fields that we need of an object in the JSON API. GCS leaves out those that are empty.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Resource {
    name: String,
    generation: String,
    size: String,
    time_created: String,
    metadata: BTreeMap<String, String>,
    kms_key_name: String,
    customer_encryption: Option<CustomerEncryption>,
    content_type: String,
    content_encoding: String,
    content_language: String,
    content_disposition: String,
    cache_control: String,
    temporary_hold: bool,
    event_based_hold: bool,
    /// The later end of the bucket's retention period and of the object's own.
    retention_expiration_time: String,
    retention: Option<Retention>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CustomerEncryption {
    key_sha256: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Retention {
    retain_until_time: String,
}

impl Resource {
    /// Returns the object in our own terms.
    pub fn into_object(self, bucket: &Bucket) -> Object {
        let hold = self.hold(Timestamp::now());
        let customer_key = self.customer_encryption.map(|customer| {
            let sha256 = BASE64_STANDARD.decode(customer.key_sha256);
            sha256.unwrap_or_default()
        });
        let headers = [
            ("contentType", self.content_type),
            (ENCODING, self.content_encoding),
            ("contentLanguage", self.content_language),
            ("contentDisposition", self.content_disposition),
            ("cacheControl", self.cache_control),
        ];
        let headers = headers.into_iter().filter(|(_, value)| !value.is_empty());
        Object {
            address: bucket.object(self.name),
            version: Version(self.generation),
            size: self.size.parse().unwrap_or_default(),
            // The update time also moves when a lifecycle rule changes the storage class.
            written: self.time_created.parse().ok(),
            hold,
            encryption: encryption(customer_key, &self.kms_key_name),
            write_mark: self.metadata.get(WRITE_MARK).cloned(),
            metadata: self.metadata,
            headers: headers.collect(),
        }
    }

    fn hold(&self, now: Timestamp) -> Option<String> {
        if self.temporary_hold {
            return Some("a temporary hold".into());
        }
        if self.event_based_hold {
            return Some("an event-based hold".into());
        }
        let own_end = self.retention.as_ref();
        let own_end: Option<Timestamp> = own_end.and_then(|own| own.retain_until_time.parse().ok());
        let end = self.retention_expiration_time.parse().ok().max(own_end)?;
        if end > now {
            return Some(format!(
                "retention until {}",
                end.strftime("%Y-%m-%d %H:%M UTC")
            ));
        }
        let period = end.duration_since(self.time_created.parse().ok()?);
        let retains_new_objects = Some(end) != own_end && period > LONGEST_HARMLESS_RETENTION;
        retains_new_objects.then(|| "its bucket's retention policy".into())
    }
}

/// Returns the object that Google's client says it has uploaded.
pub fn object_from_upload(bucket: &Bucket, object: model::Object) -> Object {
    let customer_key = object.customer_encryption;
    let customer_key = customer_key.map(|customer| customer.key_sha256_bytes.to_vec());
    let size = object.size.try_into().unwrap_or_default();
    let created = object.create_time;
    Object {
        written: created.and_then(|time| Timestamp::new(time.seconds(), time.nanos()).ok()),
        encryption: encryption(customer_key, &object.kms_key),
        write_mark: object.metadata.get(WRITE_MARK).cloned(),
        metadata: object.metadata.into_iter().collect(),
        ..Object::plain(bucket.object(object.name), object.generation, size)
    }
}

fn encryption(customer_key_sha256: Option<Vec<u8>>, kms_key_version: &str) -> Encryption {
    // An object names the version of its KMS key, but a write must name the key alone.
    let kms_key = kms_key_version.split("/cryptoKeyVersions/").next();
    match (customer_key_sha256, kms_key) {
        (Some(sha256), _) => Encryption::CustomerKey { sha256 },
        (None, None | Some("")) => Encryption::Default,
        (None, Some(name)) => Encryption::KmsKey(name.into()),
    }
}

/// Whether an object is stored compressed. The engines read such a state as plain text.
pub fn is_compressed(object: &Object) -> bool {
    let mut headers = object.headers.iter();
    headers.any(|(name, value)| *name == ENCODING && value == "gzip")
}

/// Text that is no generation cannot be any object's version, so it counts as a failed match.
pub fn generation(version: &Version) -> StoreResult<i64> {
    let generation = version.0.parse().ok();
    let generation = generation.filter(|number| *number != NO_GENERATION);
    generation.ok_or_else(|| StoreError::new(StoreErrorKind::Changed, "it has no such generation"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_hold_or_a_retention_that_would_stop_a_write_is_named() {
        let (past, future) = ("2026-02-01T00:00:00Z", "2026-04-01T00:00:00Z");
        let until_april = Some("retention until 2026-04-01 00:00 UTC");
        let cases = [
            (json!({}), None),
            (json!({"temporaryHold": true}), Some("a temporary hold")),
            (json!({"eventBasedHold": true}), Some("an event-based hold")),
            (json!({"retentionExpirationTime": future}), until_april),
            (
                json!({"retention": {"retainUntilTime": future}}),
                until_april,
            ),
            (
                json!({"retentionExpirationTime": past}),
                Some("its bucket's retention policy"),
            ),
            (
                json!({"retentionExpirationTime": past, "retention": {"retainUntilTime": past}}),
                None,
            ),
        ];
        for (mut fields, expected) in cases {
            fields["timeCreated"] = json!("2026-01-01T00:00:00Z");
            let resource = Resource::deserialize(&fields).unwrap();
            let hold = resource.hold("2026-03-01T00:00:00Z".parse().unwrap());
            assert_eq!(hold.as_deref(), expected, "{fields}");
        }
    }
}
