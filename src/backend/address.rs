//! Where a state is kept. Each kind of address has one printed form.

use crate::base::text::printable;
use crate::hcl::normalized;
use std::fmt::{self, Display, Formatter};

pub const DEFAULT_WORKSPACE: &str = "default";
const STATE_SUFFIX: &str = ".tfstate";
const LOCK_SUFFIX: &str = ".tflock";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scheme {
    Gs,
    S3,
    Azure,
    File,
}

impl Scheme {
    pub fn name(self) -> &'static str {
        match self {
            Self::Gs => "gs",
            Self::S3 => "s3",
            Self::Azure => "az",
            Self::File => "file",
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
    pub fn object(&self, name: impl Into<String>) -> Address {
        Address {
            bucket: self.clone(),
            object: name.into(),
        }
    }

    pub fn url(&self) -> String {
        format!("{}://{}", self.scheme.name(), self.name)
    }
}

impl Display for Bucket {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.url()))
    }
}

/// One object. Its name is kept exactly as it was listed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub bucket: Bucket,
    pub object: String,
}

/// The folder that holds all of one unit's workspaces. Its Windows spelling is the same home.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Home {
    pub bucket: Bucket,
    /// Empty, or ending in a slash.
    pub folder: String,
}

impl Address {
    /// Reads `gs://bucket` or `gs://bucket/object`.
    pub fn parse_gs(url: &str) -> Option<Self> {
        let rest = url.strip_prefix("gs://")?;
        let (name, object) = rest.split_once('/').unwrap_or((rest, ""));
        (!name.is_empty()).then(|| {
            Bucket {
                scheme: Scheme::Gs,
                name: name.into(),
            }
            .object(object)
        })
    }

    /// The exact text. `Display` is for people, and spells out control characters.
    pub fn url(&self) -> String {
        let slash = if self.bucket.scheme == Scheme::File {
            ""
        } else {
            "/"
        };
        [
            self.bucket.scheme.name(),
            "://",
            &self.bucket.name,
            slash,
            &self.object,
        ]
        .concat()
    }

    /// The name up to and including its last slash.
    pub fn folder(&self) -> &str {
        &self.object[..self.object.rfind('/').map_or(0, |slash| slash + 1)]
    }

    pub fn home(&self) -> Home {
        Home {
            bucket: self.bucket.clone(),
            folder: self.folder().replace('\\', "/"),
        }
    }

    /// The text before the value of `path_relative_to_include()`, if one of these values is in the name.
    pub fn namespace(&self, relative_paths: &[String]) -> Option<Self> {
        let (folder, rooted) = (self.folder(), format!("/{}", self.folder()));
        let start = |relative: &String| {
            let relative = normalized(relative);
            let at_a_segment = ["/", ".", ""]
                .iter()
                .find_map(|after| rooted.rfind(&format!("/{relative}{after}")));
            at_a_segment
                .or_else(|| folder.rfind(&format!("{relative}/")))
                .or_else(|| folder.find(&*relative))
        };
        let start = relative_paths
            .iter()
            .filter(|relative| *relative != ".")
            .filter_map(start)
            .min()?;
        Some(self.bucket.object(&folder[..start]))
    }

    pub fn workspace(&self) -> &str {
        let name = &self.object[self.folder().len()..];
        name.strip_suffix(STATE_SUFFIX).unwrap_or(name)
    }

    pub fn in_workspace(&self, workspace: &str) -> Self {
        self.bucket
            .object([self.folder(), workspace, STATE_SUFFIX].concat())
    }

    pub fn is_state(&self) -> bool {
        self.object.ends_with(STATE_SUFFIX)
    }

    pub fn lock(&self) -> Self {
        self.bucket
            .object([self.folder(), self.workspace(), LOCK_SUFFIX].concat())
    }

    /// The state that this object locks, if it is a lock.
    pub fn locked_state(&self) -> Option<Self> {
        Some(
            self.bucket
                .object([self.object.strip_suffix(LOCK_SUFFIX)?, STATE_SUFFIX].concat()),
        )
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.url()))
    }
}
