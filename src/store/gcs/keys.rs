//! The keys that states are encrypted with.

use crate::backend::gcs::{KEY_VARIABLE, KMS_KEY_VARIABLE};
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::error::{StoreError, StoreResult};
use crate::store::object::{Encryption, Object};
use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::{ExposeSecret, SecretBox};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

/// A customer-supplied AES-256 key.
#[derive(Clone)]
pub struct CustomerKey(Arc<SecretBox<[u8; 32]>>);

impl CustomerKey {
    /// Returns the key that a unit's engine would use. The setting is base64, or a file of it.
    fn of(connection: &Connection, environment: &Environment) -> Option<Self> {
        let setting =
            connection.argument_or_variable("encryption_key", &[KEY_VARIABLE], environment)?;
        let in_file = std::fs::read_to_string(connection.find_file(setting, environment));
        let text = in_file.as_deref().unwrap_or(setting);
        let base64 = text.trim_start_matches('\u{feff}').trim();
        let bytes: [u8; 32] = BASE64_STANDARD.decode(base64).ok()?.try_into().ok()?;
        Some(Self(Arc::new(SecretBox::new(Box::new(bytes)))))
    }

    /// Returns the key itself, to be sent to the server.
    pub fn bytes(&self) -> &[u8] {
        self.0.expose_secret()
    }

    /// Returns the key as the `encryption_key` argument takes it.
    pub fn base64(&self) -> String {
        BASE64_STANDARD.encode(self.bytes())
    }

    /// Returns the hash by which the server names the key.
    pub fn sha256(&self) -> Vec<u8> {
        Sha256::digest(self.bytes()).to_vec()
    }
}

/// A key that a request names.
#[derive(Clone)]
pub enum Key {
    Customer(CustomerKey),
    Kms(String),
}

impl Key {
    /// Returns the key under which a unit's engine would write, unless it uses the bucket's own.
    pub fn of_unit(connection: &Connection, environment: &Environment) -> Option<Self> {
        if let Some(key) = CustomerKey::of(connection, environment) {
            return Some(Self::Customer(key));
        }
        let name =
            connection.argument_or_variable("kms_encryption_key", &[KMS_KEY_VARIABLE], environment);
        Some(Self::Kms(name?.into()))
    }
}

/// Every customer-supplied key that the tree, its history or the environment gives, by SHA-256.
#[derive(Default)]
pub struct Keyring(RwLock<BTreeMap<Vec<u8>, CustomerKey>>);

impl Keyring {
    /// Adds the key that a unit's engine would use, if any.
    pub fn learn(&self, connection: &Connection, environment: &Environment) {
        if let Some(key) = CustomerKey::of(connection, environment) {
            let mut keys = self.0.write().unwrap_or_else(PoisonError::into_inner);
            keys.insert(key.sha256(), key);
        }
    }

    /// Returns the key that an object is under, unless that is the bucket's own. It fails for a
    /// customer-supplied key that we were not given.
    pub fn key_of(&self, object: &Object) -> StoreResult<Option<Key>> {
        let sha256 = match &object.encryption {
            Encryption::Default => return Ok(None),
            Encryption::KmsKey(name) => return Ok(Some(Key::Kms(name.clone()))),
            Encryption::CustomerKey { sha256 } => sha256,
        };
        let keys = self.0.read().unwrap_or_else(PoisonError::into_inner);
        match keys.get(sha256) {
            Some(key) => Ok(Some(Key::Customer(key.clone()))),
            None => Err(StoreError::other(format!(
                "it is under a customer-supplied key that neither the tree nor {KEY_VARIABLE} gives"
            ))),
        }
    }
}
