//! The headers that a write needs: its encryption, its ACL and its tags. A copy keeps none of its
//! source's, and a bucket's policy may demand them of every write.

use crate::backend::s3::KEY_VARIABLE;
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::customer_keys::CustomerKey;
use crate::store::error::{StoreError, StoreResult};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

/// The key that a write names.
#[derive(Clone, Default)]
pub enum Key {
    /// It names none, and so gets the bucket's default.
    #[default]
    Unnamed,
    /// The key that S3 manages itself.
    Managed,
    Kms(String),
    Customer(CustomerKey),
}

/// What an object is for. The backend has tags for each.
#[derive(Clone, Copy)]
pub enum Purpose {
    State,
    Lock,
}

/// How an object is to be stored.
#[derive(Clone, Default)]
pub struct Protection {
    pub key: Key,
    pub acl: Option<String>,
    /// The tags, as the query of a URL.
    pub tags: Option<String>,
}

impl Protection {
    /// Returns how a unit's engine would write. It fails if its customer key is not known.
    pub fn of_unit(
        connection: &Connection,
        environment: &Environment,
        purpose: Purpose,
    ) -> StoreResult<Self> {
        // The engines name a key only if `encrypt` is on.
        let key = if connection.flag("encrypt", &[], environment) != Some(true) {
            Key::Unnamed
        } else if let Some(name) = connection.argument("kms_key_id") {
            Key::Kms(name.into())
        } else {
            customer_key(connection, environment)?.map_or(Key::Managed, Key::Customer)
        };
        let tags = connection.map(match purpose {
            Purpose::State => "state_tags",
            Purpose::Lock => "lock_tags",
        });
        let escaped = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
        let tags = tags
            .iter()
            .map(|(name, value)| format!("{}={}", escaped(name), escaped(value)));
        let tags: Vec<String> = tags.collect();
        Ok(Self {
            key,
            acl: connection.argument("acl").map(String::from),
            tags: (!tags.is_empty()).then(|| tags.join("&")),
        })
    }

    /// Returns the customer's key, if the object is to be under one.
    pub fn customer_key(&self) -> Option<&CustomerKey> {
        match &self.key {
            Key::Customer(key) => Some(key),
            Key::Unnamed | Key::Managed | Key::Kms(_) => None,
        }
    }
}

/// Returns the customer's key that a unit's settings or the environment name, if any.
pub fn customer_key(
    connection: &Connection,
    environment: &Environment,
) -> StoreResult<Option<CustomerKey>> {
    let argument = "sse_customer_key";
    let Some(text) = connection.argument_or_variable(argument, &[KEY_VARIABLE], environment) else {
        let hint = format!("Set {KEY_VARIABLE} to it.");
        connection
            .require_known(argument)
            .map_err(|error| error.with_hint(hint))?;
        return Ok(None);
    };
    let malformed = || StoreError::other(format!("`{argument}` is not 32 bytes in base64"));
    CustomerKey::parse(text).map(Some).ok_or_else(malformed)
}
