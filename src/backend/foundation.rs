//! The cloud resources that a backend cannot work without.

use super::address::Bucket;
use crate::hcl::Value;

/// One resource that a backend stands on, by the name that the backend has for it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Foundation {
    Bucket(Bucket),
    /// The project that holds the bucket.
    GoogleProject(String),
    /// A key of Google's key service, or one version of it.
    GoogleKey(String),
    /// A service account as which the backend signs in.
    GoogleServiceAccount(String),
    /// A key of Amazon's key service, or an alias of one.
    AwsKey(String),
    /// The DynamoDB table that holds the locks.
    LockTable(String),
    /// The Azure resource group that holds the storage account.
    ResourceGroup(String),
}

/// A kind of backend, one of its arguments, and what that names.
type Naming = (&'static str, &'static str, fn(String) -> Foundation);

/// Only Terragrunt takes `project`, `lock_table` and `bucket_sse_kms_key_id`.
const NAMINGS: [Naming; 9] = [
    ("gcs", "project", Foundation::GoogleProject),
    ("gcs", "kms_encryption_key", Foundation::GoogleKey),
    (
        "gcs",
        "impersonate_service_account",
        Foundation::GoogleServiceAccount,
    ),
    (
        "gcs",
        "impersonate_service_account_delegates",
        Foundation::GoogleServiceAccount,
    ),
    ("s3", "kms_key_id", Foundation::AwsKey),
    ("s3", "bucket_sse_kms_key_id", Foundation::AwsKey),
    ("s3", "dynamodb_table", Foundation::LockTable),
    ("s3", "lock_table", Foundation::LockTable),
    ("azurerm", "resource_group_name", Foundation::ResourceGroup),
];

impl Foundation {
    /// Returns what a backend's arguments name, apart from its bucket. A name that cannot be worked
    /// out is left out.
    pub fn named_by(kind: &str, argument: impl Fn(&str) -> Option<Value>) -> Vec<Self> {
        let mut foundations = Vec::new();
        for (_, name, foundation) in NAMINGS.iter().filter(|naming| naming.0 == kind) {
            let Some(value) = argument(name) else {
                continue;
            };
            let texts = value
                .texts()
                .unwrap_or_else(|_| Vec::from_iter(value.to_text()));
            for text in texts.iter().filter(|text| !text.is_empty()) {
                foundations.push(foundation(text.to_string()));
            }
        }
        foundations
    }
}
