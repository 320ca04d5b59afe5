//! Where an object is kept. Each kind of address has one printed form.

use crate::base::text::printable;
use crate::hcl::normalized;
use std::borrow::Cow;
use std::fmt::{self, Display, Formatter};
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

/// How the addresses of buckets start, for a message.
pub const REMOTE_PREFIXES: &str = "gs://, s3:// or az://";

/// The names that people give to a state's file where its folder names the unit.
const USUAL_FILE_STEMS: [&str; 7] = [
    "default",
    "opentofu",
    "state",
    "terraform",
    "terragrunt",
    "tf",
    "tofu",
];

/// The kind of storage, as the start of an address spells it.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter, EnumString, IntoStaticStr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Scheme {
    Gs,
    S3,
    #[strum(serialize = "az")]
    Azure,
    File,
}

impl Scheme {
    /// Returns the text before `://`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether it keeps states in buckets, which are scanned, and not on the disk.
    pub fn is_remote(self) -> bool {
        self != Self::File
    }

    /// Returns the schemes that keep states in buckets.
    pub fn remote() -> impl Iterator<Item = Self> {
        Self::iter().filter(|scheme| scheme.is_remote())
    }

    /// Whether a name alone tells a state from other objects. Elsewhere a key can be any name.
    pub fn has_one_suffix(self) -> bool {
        self == Self::Gs
    }
}

/// A bucket, or an Azure `account/container`. Local states have one with no name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bucket {
    pub scheme: Scheme,
    pub name: String,
}

impl Bucket {
    /// Returns the address of an object in this bucket.
    pub fn object(&self, name: impl Into<String>) -> Address {
        Address {
            bucket: self.clone(),
            object: name.into(),
        }
    }

    /// Returns the exact text. `Display` is for people, and spells out control characters.
    pub fn url(&self) -> String {
        format!("{}://{}", self.scheme.name(), self.name)
    }
}

impl Display for Bucket {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(&printable(&self.url()))
    }
}

/// One object, or a prefix of objects. Its name is kept exactly as it was listed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub bucket: Bucket,
    pub object: String,
}

impl Address {
    /// Reads the URL of a bucket or of an object in it. A local file has none.
    pub fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        Self::parse_path(scheme, rest)
    }

    /// Reads the two parts of a URL that stand before and after its `://`.
    pub fn parse_path(scheme: &str, path: &str) -> Option<Self> {
        let scheme: Scheme = scheme.parse().ok()?;
        let segments = if scheme == Scheme::Azure { 2 } else { 1 };
        let mut parts = path.splitn(segments + 1, '/');
        let names: Vec<&str> = parts.by_ref().take(segments).collect();
        if !scheme.is_remote() || names.len() < segments || names.contains(&"") {
            return None;
        }
        let bucket = Bucket {
            scheme,
            name: names.join("/"),
        };
        let object = parts.next().unwrap_or_default();
        Some(bucket.object(object))
    }

    /// Returns the exact text. `Display` is for people, and spells out control characters.
    pub fn url(&self) -> String {
        let Bucket { scheme, name } = &self.bucket;
        let slash = if *scheme == Scheme::File { "" } else { "/" };
        [scheme.name(), "://", name, slash, &self.object].concat()
    }

    /// Returns the name up to and including its last slash.
    pub fn folder(&self) -> &str {
        let length = self.object.rfind('/').map_or(0, |slash| slash + 1);
        &self.object[..length]
    }

    /// Returns the part of a default workspace's name that tells its unit from others, as a folder.
    ///
    /// On GCS that is the name's folder. Elsewhere the file's name may be the unit's own, as in
    /// `live/app.tfstate`, and so counts too unless it is a usual one such as `terraform.tfstate`.
    pub fn unit_folder(&self) -> Cow<'_, str> {
        let folder = self.folder();
        let stem = self.object[folder.len()..].split('.').next();
        let is_usual = stem.is_some_and(|stem| stem.is_empty() || USUAL_FILE_STEMS.contains(&stem));
        if is_usual || self.bucket.scheme.has_one_suffix() {
            return folder.into();
        }
        format!("{}/", self.object).into()
    }

    /// Returns the text before the value of `path_relative_to_include()`, if the name holds one
    /// of `relative_paths`, which are the values that the function had.
    pub fn namespace(&self, relative_paths: &[String]) -> Option<Self> {
        let folder: &str = &self.unit_folder();
        let start = relative_paths
            .iter()
            .filter(|relative| *relative != ".")
            .filter_map(|relative| find_path(folder, &normalized(relative)))
            .min()?;
        Some(self.bucket.object(&folder[..start]))
    }
}

/// Returns where a unit's path starts in a folder's name. A match of whole segments is the most
/// believable, so it is tried first.
fn find_path(folder: &str, path: &str) -> Option<usize> {
    let rooted = format!("/{folder}");
    let starting_a_segment = ["/", ".", ""]
        .iter()
        .find_map(|after| rooted.rfind(&format!("/{path}{after}")));
    starting_a_segment
        .or_else(|| folder.rfind(&format!("{path}/")))
        .or_else(|| folder.find(path))
}

impl Display for Address {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str(&printable(&self.url()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_on_azure_is_an_account_and_a_container() {
        let cases = [
            ("gs://b/a/c", Some(("b", "a/c"))),
            ("s3://b", Some(("b", ""))),
            ("az://account/container", Some(("account/container", ""))),
            (
                "az://account/container//a",
                Some(("account/container", "/a")),
            ),
            ("az://account", None),
            ("az://account/", None),
            ("s3:///a", None),
            ("file://a", None),
        ];
        for (url, expected) in cases {
            let address = Address::parse(url);
            let parts = address.as_ref().map(|it| (&*it.bucket.name, &*it.object));
            assert_eq!(parts, expected, "{url}");
        }
    }

    #[test]
    fn a_namespace_ends_where_the_units_path_starts_in_a_folder_or_a_file() {
        let cases = [
            ("gs://b/live/app/default.tfstate", "live/"),
            ("s3://b/live/app/terraform.tfstate", "live/"),
            ("s3://b/live/app.tfstate", "live/"),
            ("s3://b/live/app", "live/"),
            ("az://a/c/prod-app.tfstate", "prod-"),
        ];
        for (url, expected) in cases {
            let namespace = Address::parse(url).unwrap().namespace(&["app".into()]);
            assert_eq!(namespace.unwrap().object, expected, "{url}");
        }
    }
}
