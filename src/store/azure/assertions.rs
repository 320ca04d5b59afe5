//! The tokens with which an application proves itself to Entra ID, in place of a password.

use super::errors::unusable_credentials;
use crate::store::error::StoreResult;
use crate::store::secret::Secret;
use async_trait::async_trait;
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use azure_core::Error;
use azure_core::error::ErrorKind;
use azure_core::http::ClientMethodOptions;
use azure_identity::ClientAssertion;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use p12_keystore::{KeyStore, Pkcs12ImportPolicy};
use serde::Deserialize;
use serde_json::json;
use sha1::{Digest, Sha1};
use std::path::PathBuf;
use url::Url;

/// Whom a token from GitHub must be meant for.
const AUDIENCE: &str = "api://AzureADTokenExchange";
const VALID_SECONDS: i64 = 600;

/// Where a fresh token comes from.
#[derive(Debug)]
pub enum Assertion {
    Token(Secret),
    File(PathBuf),
    /// GitHub's service hands it out, to whoever has the job's own token.
    Request(reqwest::Client, Url, Secret),
    Signed(Certificate),
}

#[async_trait]
impl ClientAssertion for Assertion {
    async fn secret(&self, _: Option<ClientMethodOptions<'_>>) -> azure_core::Result<String> {
        match self {
            Self::Token(token) => Ok(token.expose().into()),
            Self::File(file) => match std::fs::read_to_string(file) {
                Ok(text) => Ok(Secret::new(&text).expose().into()),
                Err(error) => Err(failure(format!("{}: {error}", file.display()))),
            },
            Self::Request(http, url, token) => {
                request_token(http, url, token).await.map_err(|error| {
                    let is_refusal = error.status().is_some_and(|it| it.is_client_error());
                    let kind = if is_refusal {
                        ErrorKind::Credential
                    } else {
                        ErrorKind::Io
                    };
                    Error::new(kind, error.without_url())
                })
            }
            Self::Signed(certificate) => certificate.sign(),
        }
    }
}

fn failure(message: String) -> Error {
    Error::with_message(ErrorKind::Credential, message)
}

async fn request_token(
    http: &reqwest::Client,
    url: &Url,
    token: &Secret,
) -> reqwest::Result<String> {
    #[derive(Deserialize)]
    struct Reply {
        value: String,
    }
    let mut request = http.get(url.clone()).bearer_auth(token.expose());
    if !url.query_pairs().any(|(name, _)| name == "audience") {
        request = request.query(&[("audience", AUDIENCE)]);
    }
    let reply: Reply = request.send().await?.error_for_status()?.json().await?;
    Ok(reply.value)
}

/// An application's certificate with its private key. Microsoft's library reads one only through
/// OpenSSL, which nothing else here needs.
#[derive(Debug)]
pub struct Certificate {
    key: RsaKeyPair,
    /// The SHA-1 of the certificate, by which Entra ID finds it.
    thumbprint: Vec<u8>,
    client: String,
    token_service: String,
}

impl Certificate {
    /// Reads a PKCS #12 archive that is given in base64.
    pub fn read(
        archive: &Secret,
        password: &Secret,
        client: &str,
        token_service: String,
    ) -> StoreResult<Self> {
        let unusable = |why: &str| unusable_credentials(format!("the client certificate {why}"));
        let base64: String = archive.expose().split_whitespace().collect();
        let bytes = BASE64_STANDARD
            .decode(base64)
            .map_err(|_| unusable("is not base64"))?;
        let store = KeyStore::from_pkcs12(&bytes, password.expose(), Pkcs12ImportPolicy::Strict)
            .map_err(|_| unusable("is no PKCS #12 archive, or has another password"))?;
        let (_, chain) = store
            .private_key_chain()
            .ok_or_else(|| unusable("has no private key"))?;
        let certificate = chain
            .certs()
            .first()
            .ok_or_else(|| unusable("is missing"))?;
        Ok(Self {
            key: RsaKeyPair::from_pkcs8(chain.key().as_der())
                .map_err(|_| unusable("has no RSA key"))?,
            thumbprint: Sha1::digest(certificate.as_der()).to_vec(),
            client: client.into(),
            token_service,
        })
    }

    fn sign(&self) -> azure_core::Result<String> {
        let now = Timestamp::now().as_second();
        let thumbprint = BASE64_URL_SAFE_NO_PAD.encode(&self.thumbprint);
        let header = json!({"alg": "RS256", "typ": "JWT", "x5t": thumbprint});
        let claims = json!({
            "aud": self.token_service,
            "iss": self.client,
            "sub": self.client,
            "jti": uuid::Uuid::new_v4().to_string(),
            "nbf": now,
            "exp": now + VALID_SECONDS,
        });
        let message = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()));
        let message = message.join(".");
        let mut signature = vec![0; self.key.public_modulus_len()];
        self.key
            .sign(
                &RSA_PKCS1_SHA256,
                &SystemRandom::new(),
                message.as_bytes(),
                &mut signature,
            )
            .map_err(|_| failure("cannot sign with the client certificate".into()))?;
        Ok(format!(
            "{message}.{}",
            BASE64_URL_SAFE_NO_PAD.encode(signature)
        ))
    }
}
