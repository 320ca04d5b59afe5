//! The keys that states are encrypted with.

use crate::backend::Bucket;
use crate::backend::gcs::{KEY_VARIABLE, KMS_KEY_VARIABLE};
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::customer_keys::{CustomerKey, Keyring};
use crate::store::error::{StoreError, StoreResult};
use crate::store::object::{Encryption, Object};

/// A key that a request names.
#[derive(Clone)]
pub enum Key {
    Customer(CustomerKey),
    Kms(String),
}

impl Key {
    /// Returns the key under which a unit's engine would write, unless it uses the bucket's own.
    pub fn of_unit(connection: &Connection, environment: &Environment) -> Option<Self> {
        if let Some(key) = customer_key(connection, environment) {
            return Some(Self::Customer(key));
        }
        let name =
            connection.argument_or_variable("kms_encryption_key", &[KMS_KEY_VARIABLE], environment);
        Some(Self::Kms(name?.into()))
    }

    /// Returns the key that an object is under, unless that is the bucket's own. It fails for a
    /// customer-supplied key that we were not given.
    pub fn of_object(object: &Object, keyring: &Keyring) -> StoreResult<Option<Self>> {
        let sha256 = match &object.encryption {
            Encryption::Default => return Ok(None),
            Encryption::KmsKey(name) => return Ok(Some(Self::Kms(name.clone()))),
            Encryption::CustomerKey { sha256 } => sha256,
        };
        match keyring.find(sha256) {
            Some(key) => Ok(Some(Self::Customer(key))),
            None => Err(StoreError::other(format!(
                "it is under a customer-supplied key that neither the tree nor {KEY_VARIABLE} gives"
            ))),
        }
    }

    /// Whether a copy from one bucket may stay under this key in another. A KMS key may not, since
    /// it must lie where its bucket does, and be open to that bucket's project.
    pub fn goes_along(&self, from: &Bucket, to: &Bucket) -> bool {
        matches!(self, Self::Customer(_)) || from == to
    }
}

/// Returns the customer-supplied key that a unit's engine would use. The setting is base64, or a
/// file of it.
pub fn customer_key(connection: &Connection, environment: &Environment) -> Option<CustomerKey> {
    let setting =
        connection.argument_or_variable("encryption_key", &[KEY_VARIABLE], environment)?;
    let in_file = std::fs::read_to_string(connection.find_file(setting, environment));
    CustomerKey::parse(in_file.as_deref().unwrap_or(setting))
}
