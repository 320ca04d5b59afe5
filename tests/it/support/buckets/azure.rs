//! A container on Azurite.

use super::{TestBucket, new_name, server_named_by, wait};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;
use reqwest::{Client, Method};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The dummy key that `scripts/test` gives the account `acmestate`. It gives `acmeother` another.
pub const ACCESS_KEY: &str = "bm90IGEgc2VjcmV0";
const OTHER_KEY: &str = "bm9yIGlzIHRoaXMu";
const USUAL_ACCOUNT: &str = "acmestate";

/// Returns a SAS for the whole of an account, with these permissions.
pub fn account_sas(account: &str, permissions: &str) -> String {
    let (version, end) = ("2019-12-12", "2099-01-01T00:00:00Z");
    let signed = format!("{account}\n{permissions}\nb\nsco\n\n{end}\n\n\n{version}\n");
    let key = BASE64_STANDARD.decode(key_of(account)).unwrap();
    let signature = Hmac::<sha2::Sha256>::new_from_slice(&key)
        .unwrap()
        .chain_update(signed);
    let signature = escaped(&BASE64_STANDARD.encode(signature.finalize().into_bytes()));
    format!("sv={version}&ss=b&srt=sco&sp={permissions}&se={end}&sig={signature}")
}

fn key_of(account: &str) -> &'static str {
    if account == USUAL_ACCOUNT {
        ACCESS_KEY
    } else {
        OTHER_KEY
    }
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
}

/// One entry of a listing.
struct Entry {
    name: String,
    is_leased: bool,
    label: Option<String>,
}

pub struct AzureContainer {
    pub account: &'static str,
    pub name: String,
    server: String,
    http: Client,
}

impl AzureContainer {
    pub fn new() -> Self {
        Self::in_account(USUAL_ACCOUNT)
    }

    pub fn in_account(account: &'static str) -> Self {
        let container = Self {
            account,
            name: new_name(),
            server: server_named_by("TGORPHAN_TEST_AZURITE"),
            http: Client::builder().no_proxy().build().unwrap(),
        };
        container
            .send(Method::PUT, "", "restype=container", &[], "")
            .unwrap();
        container
    }

    /// Returns the body of the reply, or the status of a refusal.
    fn send(
        &self,
        method: Method,
        blob: &str,
        query: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<String, u16> {
        let path = format!("{}/{}/{}", self.account, self.name, escaped(blob));
        let sas = account_sas(self.account, "rwdlac");
        let url = format!(
            "{}/{}?{query}&{sas}",
            self.server,
            path.trim_end_matches('/')
        );
        let mut request = self.http.request(method, url).body(body.to_string());
        request = request.header("content-length", body.len());
        for &(name, value) in headers {
            request = request.header(name, value);
        }
        wait(async {
            let reply = request.send().await.unwrap();
            if !reply.status().is_success() {
                return Err(reply.status().as_u16());
            }
            Ok(reply.text().await.unwrap())
        })
    }

    /// Takes a lease, as a person might in the portal, and writes no label.
    pub fn lease(&self, name: &str) {
        let headers = [
            ("x-ms-lease-action", "acquire"),
            ("x-ms-lease-duration", "-1"),
        ];
        self.send(Method::PUT, name, "comp=lease", &headers, "")
            .unwrap();
    }

    /// Makes a snapshot of a blob.
    pub fn snapshot(&self, name: &str) {
        self.send(Method::PUT, name, "comp=snapshot", &[], "")
            .unwrap();
    }

    /// Returns the names of the blobs that have a lock's label, be they leased or not.
    pub fn labelled(&self) -> Vec<String> {
        let entries = self.list().into_iter().filter(|it| it.label.is_some());
        entries.map(|entry| entry.name).collect()
    }

    fn list(&self) -> Vec<Entry> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new("<Name>(.*?)<").unwrap());
        static LABEL: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("(?i)<terraformlockid>(.+?)<").unwrap());
        let query = "restype=container&comp=list&include=metadata";
        let listing = self.send(Method::GET, "", query, &[], "").unwrap();
        let entry = |xml: &str| Entry {
            name: NAME.captures(xml).unwrap()[1].replace("&amp;", "&"),
            is_leased: xml.contains("<LeaseStatus>locked<"),
            label: LABEL.captures(xml).map(|label| {
                String::from_utf8(BASE64_STANDARD.decode(&label[1]).unwrap()).unwrap()
            }),
        };
        listing.split("<Blob>").skip(1).map(entry).collect()
    }
}

impl TestBucket for AzureContainer {
    fn url(&self, name: &str) -> String {
        format!("az://{}/{}/{name}", self.account, self.name)
    }

    fn server(&self) -> String {
        self.server.clone()
    }

    fn backend(&self) -> (&'static str, String) {
        let Self { account, name, .. } = self;
        (
            "azurerm",
            format!("storage_account_name = {account:?}\ncontainer_name = {name:?}"),
        )
    }

    fn put(&self, name: &str, text: &str) -> bool {
        let headers = [("x-ms-blob-type", "BlockBlob")];
        self.send(Method::PUT, name, "", &headers, text).is_ok()
    }

    fn everything(&self) -> BTreeMap<String, String> {
        let text = |name: &str| self.send(Method::GET, name, "", &[], "").unwrap();
        let names = self.list().into_iter().map(|entry| entry.name);
        names.map(|name| (name.clone(), text(&name))).collect()
    }

    fn lock(&self, name: &str, label: &str) {
        if !self.list().iter().any(|entry| entry.name == name) {
            self.put(name, "");
        }
        let label = BASE64_STANDARD.encode(label);
        let headers = [("x-ms-meta-terraformlockid", label.as_str())];
        self.send(Method::PUT, name, "comp=metadata", &headers, "")
            .unwrap();
        self.lease(name);
    }

    fn locks(&self) -> Vec<String> {
        let leased = self.list().into_iter().filter(|entry| entry.is_leased);
        leased
            .map(|entry| entry.label.unwrap_or_default())
            .collect()
    }

    fn clear(&self) {
        self.send(Method::DELETE, "", "restype=container", &[], "")
            .unwrap();
        self.send(Method::PUT, "", "restype=container", &[], "")
            .unwrap();
    }
}
