//! From a backend's settings to the address of its default workspace.

use super::{Address, Bucket, Pattern, Scheme};
use crate::hcl::{ANY_TEXT, Gap, Problem, Value, clean_slash_path};
use std::collections::BTreeMap;

/// The `gcs` arguments that say how to reach a bucket.
const ACCESS_ARGUMENTS: [&str; 7] = [
    "access_token",
    "credentials",
    "encryption_key",
    "impersonate_service_account",
    "impersonate_service_account_delegates",
    "kms_encryption_key",
    "storage_custom_endpoint",
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Setting {
    Text(String),
    List(Vec<String>),
    /// It is set, to something that could not be worked out for this reason.
    Unknown(String),
}

/// How a unit reaches its bucket. It may hold secrets, so it has no `Debug`.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct BackendSettings {
    pub settings: BTreeMap<&'static str, Setting>,
}

impl BackendSettings {
    pub fn from_arguments(argument: impl Fn(&str) -> Option<Value>) -> Self {
        let setting = |value: Value| match &value {
            Value::Sequence(..) => value
                .texts()
                .map(|texts| Setting::List(texts.iter().map(|t| t.to_string()).collect())),
            _ => value.to_text().map(|text| Setting::Text(text.to_string())),
        };
        let settings = ACCESS_ARGUMENTS.into_iter().filter_map(|name| {
            let setting = setting(argument(name)?)
                .unwrap_or_else(|gap| Setting::Unknown(gap.problem().reason.clone()));
            (setting != Setting::Text(String::new())).then_some((name, setting))
        });
        Self {
            settings: settings.collect(),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Location {
    Known(Address),
    /// The unit keeps its state in its working folder.
    NoBackend,
    /// A kind of backend that has no address here, such as `http`.
    Unsupported(String),
    /// The pattern is `None` when not even the kind of backend is known.
    Unresolved(Problem, Option<Pattern>),
}

impl Location {
    /// `argument` gives the backend's arguments that are set and not null.
    pub fn of(kind: &str, argument: impl Fn(&str) -> Option<Value>) -> Self {
        let mut worst: Option<Gap> = None;
        let mut text = |name: &str, default: Option<&str>| -> String {
            let required = || Gap::error(format!("the {kind} backend has no `{name}`"));
            let text = match (argument(name), default) {
                (Some(value), _) => value.to_text(),
                (None, Some(default)) => Ok(default.into()),
                (None, None) => Err(required()),
            };
            match text.and_then(|text| {
                if text.is_empty() && default.is_none() {
                    Err(required())
                } else {
                    Ok(text)
                }
            }) {
                Ok(text) => text.to_string(),
                Err(gap) => {
                    let shape = gap.shape().to_string();
                    worst = Some(
                        worst
                            .take()
                            .map_or(gap.clone(), |earlier| earlier.or_worse(gap)),
                    );
                    shape
                }
            }
        };
        let (scheme, name, object) = match kind {
            "gcs" => (
                Scheme::Gs,
                text("bucket", None),
                gcs_object(&text("prefix", Some(""))),
            ),
            "s3" => (Scheme::S3, text("bucket", None), text("key", None)),
            "azurerm" => {
                let name = [
                    text("storage_account_name", None),
                    text("container_name", None),
                ]
                .join("/");
                (Scheme::Azure, name, text("key", None))
            }
            "local" => (
                Scheme::File,
                String::new(),
                text("path", Some("terraform.tfstate")),
            ),
            other => return Self::Unsupported(other.into()),
        };
        let address = Bucket { scheme, name }.object(object);
        match worst {
            None => Self::Known(address),
            Some(gap) => Self::Unresolved(gap.problem().clone(), Some(Pattern::new(address))),
        }
    }

    pub fn address(&self) -> Option<&Address> {
        match self {
            Self::Known(address) => Some(address),
            _ => None,
        }
    }
}

fn gcs_object(prefix: &str) -> String {
    let prefix = prefix.trim_start_matches('/');
    // A `..` after a hole could undo any number of folders.
    let prefix = match prefix.rsplit_once("/..") {
        Some((before, after)) if before.contains(ANY_TEXT) => format!("{ANY_TEXT}{after}"),
        _ => prefix.into(),
    };
    clean_slash_path(&format!("./{prefix}/default.tfstate"))
}
