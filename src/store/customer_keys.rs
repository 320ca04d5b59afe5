//! The keys that a caller supplies with each request, on GCS and on S3.

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretBox};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

/// A customer-supplied AES-256 key.
#[derive(Clone)]
pub struct CustomerKey(Arc<SecretBox<[u8; 32]>>);

impl CustomerKey {
    /// Reads a key in base64. It returns `None` for anything but 32 bytes.
    pub fn parse(text: &str) -> Option<Self> {
        let base64 = text.trim_start_matches('\u{feff}').trim();
        let bytes: [u8; 32] = BASE64_STANDARD.decode(base64).ok()?.try_into().ok()?;
        Some(Self(Arc::new(SecretBox::new(Box::new(bytes)))))
    }

    /// Returns the key itself, to be sent to the server.
    pub fn bytes(&self) -> &[u8] {
        self.0.expose_secret()
    }

    /// Returns the key as a backend's argument and a request's header take it.
    pub fn base64(&self) -> String {
        BASE64_STANDARD.encode(self.bytes())
    }

    /// Returns the hash by which an object names the key.
    pub fn sha256(&self) -> Vec<u8> {
        Sha256::digest(self.bytes()).to_vec()
    }
}

/// Every key of one cloud that the tree, its history or the environment gives, by SHA-256.
#[derive(Default)]
pub struct Keyring(RwLock<BTreeMap<Vec<u8>, CustomerKey>>);

impl Keyring {
    /// Remembers a key.
    pub fn add(&self, key: CustomerKey) {
        let mut keys = self.0.write().unwrap_or_else(PoisonError::into_inner);
        keys.insert(key.sha256(), key);
    }

    /// Returns the key with this hash, if we were given it.
    pub fn find(&self, sha256: &[u8]) -> Option<CustomerKey> {
        let keys = self.0.read().unwrap_or_else(PoisonError::into_inner);
        keys.get(sha256).cloned()
    }

    /// Returns every key.
    pub fn all(&self) -> Vec<CustomerKey> {
        let keys = self.0.read().unwrap_or_else(PoisonError::into_inner);
        keys.values().cloned().collect()
    }
}
