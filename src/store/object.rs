//! What a store says of the things in a bucket.

use super::lock::LockLabel;
use crate::backend::{Address, Layout};
use crate::tfstate::State;
use jiff::Timestamp;
use std::collections::BTreeMap;

/// On GCS and S3, every object that we write has this metadata, with a value that is new each time.
pub const WRITE_MARK: &str = "tgorphan-write";

/// Tells one write of an object from the next. Only its store interprets it. An absent object has
/// none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version(pub(super) String);

/// The key that an object is encrypted with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Encryption {
    /// The bucket's own.
    Default,
    /// A key that the caller must send with each request. Only its SHA-256 is kept here.
    CustomerKey { sha256: Vec<u8> },
    /// The key of this name in the cloud's key service.
    KmsKey(String),
}

/// One version of one object. It holds no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    pub address: Address,
    pub version: Version,
    pub size: u64,
    /// When its content was written. A mirror cannot tell.
    pub written: Option<Timestamp>,
    /// What stops it from being replaced or deleted, as in "a temporary hold".
    pub hold: Option<String>,
    pub(super) encryption: Encryption,
    /// The value that we have marked it with, if its last write was ours.
    pub(super) write_mark: Option<String>,
    /// What its writer has attached to it.
    pub(super) metadata: BTreeMap<String, String>,
    /// The properties that it is served with, such as its encoding, by its store's names for them.
    pub(super) headers: Vec<(&'static str, String)>,
}

impl Object {
    /// Describes an object that has no key, metadata or known time of its own.
    pub fn plain(address: Address, version: impl ToString, size: u64) -> Self {
        Self {
            address,
            version: Version(version.to_string()),
            size,
            written: None,
            hold: None,
            encryption: Encryption::Default,
            write_mark: None,
            metadata: BTreeMap::new(),
            headers: Vec::new(),
        }
    }

    /// Returns a key that sorts objects by when they were written. Versions break a tie, which is
    /// exact where they are counters, as generations are.
    pub fn write_order(&self) -> impl Ord + use<> {
        let Version(version) = self.version.clone();
        (self.written, version.len(), version)
    }

    /// Whether tgorphan made its last write, which is then no sign that the state is in use.
    ///
    /// A listing on S3 cannot tell, so for a listed object ask `Stores::is_written_by_us`.
    pub fn is_written_by_us(&self) -> bool {
        self.write_mark.is_some()
    }

    /// Returns the name of the key in the cloud's key service that it is encrypted with, if any.
    pub fn kms_key(&self) -> Option<&str> {
        match &self.encryption {
            Encryption::KmsKey(name) => Some(name),
            Encryption::Default | Encryption::CustomerKey { .. } => None,
        }
    }

    /// Whether it is an empty object that only stands for a folder, as a cloud's console makes.
    pub fn is_folder_marker(&self) -> bool {
        self.size == 0 && self.address.object.ends_with('/')
    }
}

impl AsRef<Self> for Object {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// A lock that a listing has shown. [`Stores::read_lock`](super::Stores::read_lock) says who
/// holds it.
#[derive(Clone, Debug)]
pub struct ListedLock {
    /// The state that it locks, which need not exist.
    pub state: Address,
    /// The version of whatever the store keeps the lock in.
    pub(super) version: Version,
    /// Its label, where the listing has shown that too.
    pub(super) label: Option<Box<LockLabel>>,
}

/// One entry of a listing.
#[derive(Clone, Debug)]
pub enum Listed {
    Object(Object),
    Lock(ListedLock),
}

impl Listed {
    /// Takes a listed object as a lock if its name is that of a lock file.
    pub(super) fn of(object: Object) -> Self {
        let layout = Layout::usual_for(object.address.bucket.scheme);
        match layout.locked_state(&object.address) {
            Some(state) => Self::Lock(ListedLock {
                state,
                version: object.version,
                label: None,
            }),
            None => Self::Object(object),
        }
    }
}

/// A state, with the version that it was read from.
#[derive(Clone, Debug)]
pub struct Fetched {
    pub object: Object,
    pub state: State,
}
