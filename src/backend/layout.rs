//! Chooses between the backends' rules for names.

use super::address::{Address, Scheme};
use super::naming::{Arguments, Reading};
use super::{azure, gcs, s3};
use crate::hcl::{ANY_SEGMENT, ANY_TEXT, Value};
use strum::IntoEnumIterator;

const LOCAL_ARGUMENTS: Arguments = Arguments {
    kind: "local",
    bucket: &[],
    key: "path",
    default_key: Some("terraform.tfstate"),
    access: &[],
};

/// How a backend lays a unit's workspaces out in its bucket.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Layout {
    Gcs,
    S3 {
        /// The value of `workspace_key_prefix`, with holes where it is not known.
        workspace_prefix: String,
    },
    Azure,
    /// A file on the disk. It is never listed, so only its default workspace has an address.
    Local,
}

impl Layout {
    /// Returns the layout that a scheme's backend has unless its arguments say otherwise.
    pub fn usual_for(scheme: Scheme) -> Self {
        match scheme {
            Scheme::Gs => Self::Gcs,
            Scheme::S3 => Self::S3 {
                workspace_prefix: s3::DEFAULT_WORKSPACE_PREFIX.into(),
            },
            Scheme::Azure => Self::Azure,
            Scheme::File => Self::Local,
        }
    }

    /// Returns the usual layout of a kind of backend, or `None` if it has no addresses here.
    pub fn of_kind(kind: &str) -> Option<Self> {
        Scheme::iter()
            .map(Self::usual_for)
            .find(|layout| layout.kind() == kind)
    }

    /// Applies the backend's arguments that change the layout.
    pub(super) fn configured(self, argument: impl Fn(&str) -> Option<Value>) -> Self {
        if matches!(self, Self::S3 { .. })
            && let Some(value) = argument(s3::WORKSPACE_PREFIX_ARGUMENT)
        {
            let workspace_prefix = match value.to_text() {
                Ok(text) => text.to_string(),
                Err(gap) => gap.shape().to_string(),
            };
            return Self::S3 { workspace_prefix };
        }
        self
    }

    /// Returns the scheme of this backend's addresses.
    pub fn scheme(&self) -> Scheme {
        match self {
            Self::Gcs => Scheme::Gs,
            Self::S3 { .. } => Scheme::S3,
            Self::Azure => Scheme::Azure,
            Self::Local => Scheme::File,
        }
    }

    /// Returns the label of this backend's `backend` block.
    pub fn kind(&self) -> &'static str {
        self.arguments().kind
    }

    /// Returns the name of the argument that gives a unit its place in the bucket.
    pub fn key_argument(&self) -> &'static str {
        self.arguments().key
    }

    pub(super) fn arguments(&self) -> &'static Arguments {
        match self {
            Self::Gcs => &gcs::ARGUMENTS,
            Self::S3 { .. } => &s3::ARGUMENTS,
            Self::Azure => &azure::ARGUMENTS,
            Self::Local => &LOCAL_ARGUMENTS,
        }
    }

    /// Returns the key that the engines use, given the value of the key argument.
    pub(super) fn key_for(&self, value: &str) -> String {
        match self {
            Self::Gcs => gcs::key_for_prefix(value),
            Self::S3 { .. } | Self::Azure | Self::Local => value.into(),
        }
    }

    /// Returns the key that a person means by a name in a bucket.
    pub(super) fn key_at(&self, name: &str) -> String {
        match self {
            Self::Gcs => gcs::key_at(name),
            Self::S3 { .. } | Self::Azure | Self::Local => name.into(),
        }
    }

    /// Returns the one spelling by which the spellings of a key are compared.
    pub(super) fn usual_spelling(&self, key: &str) -> String {
        match self {
            Self::Gcs => gcs::usual_spelling(key),
            Self::S3 { .. } => s3::usual_spelling(key),
            Self::Azure | Self::Local => key.into(),
        }
    }

    pub(super) fn state_name(&self, key: &str, workspace: &str) -> String {
        match self {
            Self::Gcs => gcs::state_name(key, workspace),
            Self::S3 { workspace_prefix } => s3::state_name(workspace_prefix, key, workspace),
            Self::Azure => azure::state_name(key, workspace),
            Self::Local => key.into(),
        }
    }

    pub(super) fn readings<'a>(&self, name: &'a str) -> Vec<Reading<'a>> {
        match self {
            Self::Gcs => gcs::reading(name).into_iter().collect(),
            Self::S3 { workspace_prefix } => s3::readings(workspace_prefix, name),
            Self::Azure => azure::readings(name),
            Self::Local => vec![Reading::whole(name)],
        }
    }

    /// Returns what the names of all named workspaces start with, where those lie apart from their
    /// unit's key.
    pub fn workspace_folder(&self) -> Option<String> {
        let Self::S3 { workspace_prefix } = self else {
            return None;
        };
        let folder = format!("{workspace_prefix}/");
        let mut parts = folder
            .trim_start_matches('/')
            .split([ANY_TEXT, ANY_SEGMENT]);
        parts.next().map(String::from)
    }

    /// Returns the object that would lock a state, where a lock can be an object.
    pub fn lock_file(&self, state: &Address) -> Option<Address> {
        match self {
            Self::Gcs => Some(gcs::lock_of(state)),
            Self::S3 { .. } => Some(s3::lock_of(state)),
            Self::Azure | Self::Local => None,
        }
    }

    /// Returns the address of the state that an object locks, if it is a lock file.
    pub fn locked_state(&self, object: &Address) -> Option<Address> {
        let name = match self {
            Self::Gcs => gcs::locked_name(&object.object),
            Self::S3 { .. } => s3::locked_name(&object.object),
            Self::Azure | Self::Local => None,
        };
        Some(object.bucket.object(name?))
    }

    /// Returns keys with holes, which between them fit every key that has a folder's name as a
    /// segment. Many trees add `.tfstate` to that segment, so that fits too.
    pub(super) fn keys_naming(&self, folder_name: &str) -> Vec<String> {
        let segments = [folder_name.to_string(), format!("{folder_name}.tfstate")];
        let mut keys = Vec::new();
        for segment in &segments {
            keys.push(self.key_below(&format!("{ANY_TEXT}/{segment}")));
        }
        // Where a key is an object's name and not a folder's, the segment may be its last.
        if *self != Self::Gcs {
            keys.extend(segments.map(|segment| format!("{ANY_TEXT}/{segment}")));
        }
        keys
    }

    /// Returns a key with holes that fits every key in a folder, at any depth.
    pub(super) fn key_below(&self, folder: &str) -> String {
        match self {
            Self::Gcs => format!("{folder}/{ANY_TEXT}/"),
            Self::S3 { .. } | Self::Azure | Self::Local => format!("{folder}/{ANY_TEXT}"),
        }
    }
}
