//! Customer-supplied encryption keys.

use super::Connection;
use crate::base::Environment;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

/// It has no `Debug`, so that it cannot reach a log.
#[derive(Clone)]
pub struct CustomerKey(pub [u8; 32]);

impl CustomerKey {
    /// The key that the engine would use: base64, or a file of it.
    pub fn of(reach: &Connection, environment: &Environment) -> Option<Self> {
        let text = reach.setting("encryption_key", environment, &["GOOGLE_ENCRYPTION_KEY"])?;
        let text =
            std::fs::read_to_string(reach.file(text, environment)).unwrap_or_else(|_| text.into());
        Some(Self(
            BASE64_STANDARD
                .decode(text.trim_start_matches('\u{feff}').trim())
                .ok()?
                .try_into()
                .ok()?,
        ))
    }

    pub fn base64(&self) -> String {
        BASE64_STANDARD.encode(self.0)
    }

    pub fn sha256(&self) -> Vec<u8> {
        Sha256::digest(self.0).to_vec()
    }
}
