//! Text that is never printed.

use secrecy::{ExposeSecret, SecretString};

/// A password, key or token. It can be compared, so that equal sign-ins share a client.
#[derive(Clone, Debug)]
pub struct Secret(SecretString);

impl Secret {
    /// Takes a setting's value. One that comes from a file or a pipe often ends in a line break.
    pub fn new(text: &str) -> Self {
        Self(text.trim_start_matches('\u{feff}').trim().into())
    }

    /// Returns the text, to be handed to a client.
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.expose() == other.expose()
    }
}
