//! Signs each request with an account's key, or adds a SAS to it. Microsoft's client has neither.

use super::access::AccountSecret;
use super::errors::unusable_credentials;
use crate::store::error::StoreResult;
use crate::store::secret::Secret;
use async_trait::async_trait;
use azure_core::http::policies::{Policy, PolicyResult};
use azure_core::http::{Context, Request};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use sha2::Sha256;
use std::collections::BTreeMap;
use std::fmt::{self, Debug, Formatter};
use std::sync::Arc;

/// The headers whose values are signed, in order, before those that start with `x-ms-`.
const SIGNED_HEADERS: [&str; 11] = [
    "content-encoding",
    "content-language",
    "content-length",
    "content-md5",
    "content-type",
    "date",
    "if-modified-since",
    "if-match",
    "if-none-match",
    "if-unmodified-since",
    "range",
];

/// The step in a client's pipeline that proves our right to a request.
pub enum Signer {
    SharedKey {
        account: String,
        key: Box<Hmac<Sha256>>,
    },
    Sas(Secret),
}

impl Signer {
    /// Fails if a key is not base64.
    pub fn new(account: &str, secret: &AccountSecret) -> StoreResult<Self> {
        let text = match secret {
            AccountSecret::Sas(query) => return Ok(Self::Sas(query.clone())),
            AccountSecret::Key(text) => text,
        };
        let bytes = BASE64_STANDARD.decode(text.expose()).ok();
        let key = bytes.and_then(|bytes| Hmac::new_from_slice(&bytes).ok());
        Ok(Self::SharedKey {
            account: account.into(),
            key: Box::new(key.ok_or_else(|| unusable_credentials("the access key is not base64"))?),
        })
    }
}

impl Debug for Signer {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        formatter.write_str("Signer")
    }
}

#[async_trait]
impl Policy for Signer {
    async fn send(
        &self,
        context: &Context,
        request: &mut Request,
        next: &[Arc<dyn Policy>],
    ) -> PolicyResult {
        match self {
            Self::Sas(sas) => {
                let own = request.url().query().into_iter();
                let parts: Vec<&str> = own.chain([sas.expose()]).collect();
                let query = parts.join("&");
                request.url_mut().set_query(Some(&query));
            }
            Self::SharedKey { account, key } => {
                let now = Timestamp::now().strftime("%a, %d %b %Y %H:%M:%S GMT");
                request.insert_header("x-ms-date", now.to_string());
                let signed = key.clone().chain_update(text_to_sign(account, request));
                let signature = BASE64_STANDARD.encode(signed.finalize().into_bytes());
                request.insert_header("authorization", format!("SharedKey {account}:{signature}"));
            }
        }
        next[0].send(context, request, &next[1..]).await
    }
}

/// Returns a request in the canonical form of Shared Key authorisation.
fn text_to_sign(account: &str, request: &Request) -> String {
    let headers = request.headers().iter();
    let headers: BTreeMap<&str, &str> = headers
        .map(|(name, it)| (name.as_str(), it.as_str()))
        .collect();
    let mut lines = vec![request.method().as_str().to_string()];
    for name in SIGNED_HEADERS {
        let value = headers
            .get(name)
            .filter(|value| name != "content-length" || **value != "0");
        lines.push(value.copied().unwrap_or_default().into());
    }

    let mut own_headers: Vec<_> = headers
        .iter()
        .filter(|(name, _)| name.starts_with("x-ms-"))
        .collect();
    // The service sorts an underscore before the digits.
    own_headers.sort_by_key(|(name, _)| name.replace('_', " "));
    for (name, value) in own_headers {
        lines.push(format!("{name}:{}", value.trim()));
    }

    lines.push(format!("/{account}{}", request.url().path()));
    let query = request.url().query_pairs();
    let query: BTreeMap<String, _> = query
        .map(|(name, value)| (name.to_lowercase(), value))
        .collect();
    lines.extend(query.iter().map(|(name, value)| format!("{name}:{value}")));
    lines.join("\n")
}
