//! A YAML or JSON file as a lazy object, so that a trace names only the entries that were read.

use crate::hcl::{Decoder, Value};
use crate::terragrunt::trace::{BYTES, HashedPath, Key, Level};

/// One file that a run has decoded.
pub struct DecodedFile {
    /// The object at its top level.
    pub object: Value,
    pub decoder: Decoder,
    pub traced_as: HashedPath,
}

impl DecodedFile {
    /// Returns one entry, if there is one.
    pub fn entry(&self, name: &str) -> Option<Value> {
        self.object.fields().ok()?.get(name).cloned()
    }

    /// Returns the key to trace for reading one entry, or for finding that it is not there.
    pub fn key_of_entry(&self, name: &str) -> Key {
        self.traced_as.entry(self.decoder, Some(name))
    }

    /// Returns the key to trace for a use of the whole object.
    pub fn key_of_whole(&self) -> Key {
        self.traced_as.item(Level::Top, BYTES)
    }
}
