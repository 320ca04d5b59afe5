//! What a store says of the things in a bucket.

use crate::backend::Address;
use crate::tfstate::State;
use jiff::Timestamp;
use std::collections::BTreeMap;

/// Every object that we write has this metadata, with a value that is new each time.
pub const WRITE_MARK: &str = "tgorphan-write";

/// Tells one write of an object from the next. It is a generation or an ETag, which only its store
/// interprets. An absent object has none.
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
    pub(super) encryption: Encryption,
    pub(super) metadata: BTreeMap<String, String>,
}

impl Object {
    /// Describes an object that has no key, metadata or known time of its own.
    pub fn plain(address: Address, version: impl ToString, size: u64) -> Self {
        Self {
            address,
            version: Version(version.to_string()),
            size,
            written: None,
            encryption: Encryption::Default,
            metadata: BTreeMap::new(),
        }
    }

    /// Returns a key that sorts objects by when they were written. Versions break a tie, which is
    /// exact where they are counters, as generations are.
    pub fn write_order(&self) -> impl Ord + use<> {
        let Version(version) = self.version.clone();
        (self.written, version.len(), version)
    }

    /// Whether tgorphan made its last write, which is then no sign that the state is in use.
    pub fn is_written_by_us(&self) -> bool {
        self.metadata.contains_key(WRITE_MARK)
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

/// A lock that a listing has shown. [`Stores::read_lock`](super::Stores::read_lock) says who
/// holds it.
#[derive(Clone, Debug)]
pub struct ListedLock {
    /// The state that it locks, which need not exist.
    pub state: Address,
    /// The version of whatever the store keeps the lock in.
    pub(super) version: Version,
}

/// One entry of a listing.
#[derive(Clone, Debug)]
pub enum Listed {
    Object(Object),
    Lock(ListedLock),
}

/// A state, with the version that it was read from.
#[derive(Clone, Debug)]
pub struct Fetched {
    pub object: Object,
    pub state: State,
}
