//! Where an object is kept. Each kind of address has one printed form.

use crate::base::text::printable;
use crate::hcl::normalized;
use std::fmt::{self, Display, Formatter};
use strum::{EnumIter, EnumString, IntoEnumIterator, IntoStaticStr};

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

    /// Whether `store` can list and change such buckets. Other addresses are only resolved.
    pub fn is_scanned(self) -> bool {
        self == Self::Gs
    }

    /// Returns the schemes whose buckets are scanned.
    pub fn scanned() -> impl Iterator<Item = Self> {
        Self::iter().filter(|scheme| scheme.is_scanned())
    }

    /// Returns the schemes that keep states in a bucket, and not on the disk.
    pub fn remote() -> impl Iterator<Item = Self> {
        Self::iter().filter(|scheme| *scheme != Self::File)
    }

    /// Names the scanned services for a message, as in "only GCS buckets can be listed".
    pub fn scanned_services() -> String {
        let services: Vec<&str> = Self::scanned().map(Self::service).collect();
        services.join(" or ")
    }

    /// Spells how a scanned address starts for a message, as in "does not start with gs://".
    pub fn scanned_prefixes() -> String {
        let prefixes: Vec<String> = Self::scanned()
            .map(|scheme| format!("{}://", scheme.name()))
            .collect();
        prefixes.join(" or ")
    }

    fn service(self) -> &'static str {
        match self {
            Self::Gs => "GCS",
            Self::S3 => "S3",
            Self::Azure => "Azure",
            Self::File => "local",
        }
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
    /// Reads the URL of a bucket or of an object in it. Only a scanned scheme is understood.
    pub fn parse(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://")?;
        Self::parse_path(scheme, rest)
    }

    /// Reads the two parts of a URL that stand before and after its `://`.
    pub fn parse_path(scheme: &str, path: &str) -> Option<Self> {
        let scheme: Scheme = scheme.parse().ok()?;
        let (name, object) = path.split_once('/').unwrap_or((path, ""));
        if !scheme.is_scanned() || name.is_empty() {
            return None;
        }
        let bucket = Bucket {
            scheme,
            name: name.into(),
        };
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

    /// Returns the text before the value of `path_relative_to_include()`, if the folder holds one
    /// of `relative_paths`, which are the values that the function had.
    pub fn namespace(&self, relative_paths: &[String]) -> Option<Self> {
        let folder = self.folder();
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
