//! What we know of particular resource types and their attributes.

use super::instance::Instance;
use serde_json::Value as Json;

/// Attributes, as JSON pointers, that make a provider or its API refuse a delete that planned
/// cleanly.
const PROTECTIONS: [&str; 9] = [
    "/deletion_protection",
    "/deletion_protection_enabled",
    "/enable_deletion_protection",
    "/delete_protection",
    "/delete_protection_state",
    "/deletion_policy",
    "/enable_drop_protection",
    "/disable_api_termination",
    "/settings/0/deletion_protection_enabled",
];

/// The strings that turn such an attribute on.
const PROTECTING_VALUES: [&str; 5] = [
    "true",
    "PREVENT",
    "PROTECTED",
    "ACTIVE",
    "DELETE_PROTECTION_ENABLED",
];

/// A type of resource that a backend can keep states in.
struct BucketType {
    kind: &'static str,
    scheme: &'static str,
    name_attribute: &'static str,
}

const BUCKET_TYPES: [BucketType; 2] = [
    BucketType {
        kind: "google_storage_bucket",
        scheme: "gs",
        name_attribute: "name",
    },
    BucketType {
        kind: "aws_s3_bucket",
        scheme: "s3",
        name_attribute: "bucket",
    },
];

/// Returns the attribute that protects an instance from deletion, spelled as `name = value`.
pub fn protection(instance: &Instance) -> Option<String> {
    let attributes = instance.attributes.as_ref()?;
    PROTECTIONS.into_iter().find_map(|pointer| {
        let value = attributes.pointer(pointer)?;
        let is_on = match value {
            Json::Bool(is_on) => *is_on,
            Json::String(text) => PROTECTING_VALUES.contains(&text.as_str()),
            _ => false,
        };
        let name = pointer.trim_start_matches('/').replace("/0/", ".");
        is_on.then(|| format!("{name} = {value}"))
    })
}

/// Whether the provider would report the instance as destroyed, and leave it running.
pub fn is_abandoned_on_delete(instance: &Instance) -> bool {
    let policy = instance.attribute("deletion_policy");
    policy.is_some_and(|policy| policy == "ABANDON")
}

/// Returns the URL of the bucket that an instance is, such as `s3://name`.
pub fn bucket_url(instance: &Instance) -> Option<String> {
    let bucket_type = BUCKET_TYPES
        .iter()
        .find(|each| each.kind == &*instance.kind)?;
    let name = instance
        .attribute(bucket_type.name_attribute)
        .or(instance.attribute("id"))?;
    Some(format!("{}://{}", bucket_type.scheme, name.as_str()?))
}
