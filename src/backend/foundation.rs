//! The cloud resources that a backend cannot work without.

use super::address::Bucket;
use super::holes::fits;
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, Value, has_holes};
use std::slice;

/// One resource that a backend stands on, by the name that the backend has for it. The name of a
/// key or a table may have holes.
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
    /// Returns what a backend's arguments name, apart from its bucket. A name of which too little
    /// is known is left out.
    pub fn named_by(kind: &str, argument: impl Fn(&str) -> Option<Value>) -> Vec<Self> {
        let mut foundations = Vec::new();
        for (_, name, foundation) in NAMINGS.iter().filter(|naming| naming.0 == kind) {
            let Some(value) = argument(name) else {
                continue;
            };
            for item in value.items().unwrap_or(slice::from_ref(&value)) {
                let text = item.to_text().unwrap_or_else(|gap| gap.shape().into());
                let foundation = foundation(text.to_string());
                if !text.is_empty() && (!has_holes(&text) || foundation.shape().is_some()) {
                    foundations.push(foundation);
                }
            }
        }
        foundations
    }

    /// Returns the foundation that this one would be if its holes were filled to give `name`.
    pub fn filled_in(&self, name: &str) -> Option<Self> {
        if !fits(self.shape()?, name) {
            return None;
        }
        match self {
            Self::GoogleKey(_) => Some(Self::GoogleKey(name.into())),
            Self::AwsKey(_) => Some(Self::AwsKey(name.into())),
            Self::LockTable(_) => Some(Self::LockTable(name.into())),
            _ => None,
        }
    }

    /// Returns a name with holes, if it still tells a backend's key or table from any other. That
    /// takes some text in its last part, as in `${stage}-locks`.
    fn shape(&self) -> Option<&str> {
        let (Self::GoogleKey(name) | Self::AwsKey(name) | Self::LockTable(name)) = self else {
            return None;
        };
        let last_part = name.rsplit('/').next()?;
        let known_text = last_part.trim_matches([ANY_TEXT, ANY_SEGMENT, '-', '_']);
        (has_holes(name) && !known_text.is_empty()).then_some(name)
    }
}
