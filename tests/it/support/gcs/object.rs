//! A stored object, and the way that a request names one.

use super::error::{Result, refusal};
use hyper::body::Bytes;
use sha2::{Digest, Sha256};
use std::collections::HashMap;
use std::time::SystemTime;

/// The metadata that a writer chooses.
#[derive(Clone, Default, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Attributes {
    pub content_type: String,
    pub metadata: HashMap<String, String>,
    pub kms_key_name: String,
    pub content_encoding: String,
    pub cache_control: String,
    /// It is only reported, and stops nothing here.
    pub temporary_hold: bool,
}

/// The checksums of an object's data.
#[derive(Clone, Copy)]
pub struct Hashes {
    pub crc32c: u32,
    pub md5: [u8; 16],
}

impl Hashes {
    pub fn of(data: &[u8]) -> Self {
        Self {
            crc32c: crc32c::crc32c(data),
            md5: md5::Md5::digest(data).into(),
        }
    }
}

/// One generation of an object. Nothing updates it, so `created` is also its update time.
#[derive(Clone)]
pub struct Object {
    pub bucket: String,
    pub name: String,
    pub generation: i64,
    pub created: SystemTime,
    pub deleted: Option<SystemTime>,
    pub data: Bytes,
    /// These are withheld from a caller that lacks the object's key.
    pub hashes: Option<Hashes>,
    /// The hash of the customer-supplied key that encrypts the object, if one does.
    pub key_sha256: Option<Vec<u8>>,
    pub attributes: Attributes,
}

impl Object {
    /// Returns the object as a caller sees it who has sent no key.
    pub fn seen_without_key(mut self) -> Self {
        if self.key_sha256.is_some() {
            self.hashes = None;
        }
        self
    }

    /// Fails with a 400 unless the caller has sent just the key that the object has, or none.
    pub fn check_key(&self, given: Option<&[u8]>) -> Result<()> {
        let problem = match (self.key_sha256.as_deref(), given) {
            (stored, given) if stored == given => return Ok(()),
            (_, None) => "The target object is encrypted by a customer-supplied encryption key.",
            (None, _) => {
                "The target object is not encrypted by a customer-supplied encryption key."
            }
            _ => "The provided encryption key is incorrect.",
        };
        Err(refusal(400, problem))
    }
}

/// The object that a request addresses, with its precondition and key.
#[derive(Clone, Default)]
pub struct Target {
    pub bucket: String,
    pub name: String,
    /// The generation to act on, which need not be the live one.
    pub generation: Option<i64>,
    /// The generation that must be found there. As in GCS, zero means that there must be none.
    pub if_generation: Option<i64>,
    pub key_sha256: Option<Vec<u8>>,
}

impl Target {
    /// Addresses the live generation, with no precondition and no key.
    pub fn new(bucket: &str, name: &str) -> Self {
        Self {
            bucket: bucket.into(),
            name: name.into(),
            ..Self::default()
        }
    }

    /// Attaches a customer-supplied key. Empty arguments mean that there is none.
    ///
    /// Fails with a 400 if the key is not 256 bits long, or if the hash is not its own.
    pub fn keyed(mut self, key: &[u8], sha256: &[u8]) -> Result<Self> {
        if key.is_empty() && sha256.is_empty() {
            return Ok(self);
        }
        if key.len() != 32 || Sha256::digest(key)[..] != *sha256 {
            let problem = "The encryption key is not 256 bits or does not match its hash.";
            return Err(refusal(400, problem));
        }
        self.key_sha256 = Some(sha256.to_vec());
        Ok(self)
    }

    /// Fails with a 412 if the precondition asks for another generation than the one found.
    pub fn check_precondition(&self, found: i64) -> Result<()> {
        if self.if_generation.is_some_and(|wanted| wanted != found) {
            let problem = "At least one of the pre-conditions you specified did not hold.";
            return Err(refusal(412, problem));
        }
        Ok(())
    }
}
