//! Which servers the tree may name.
//!
//! Whoever can open a pull request can write the tree, and a server that it names is sent our
//! credentials. So it may name only its cloud's own hosts, loopback, and what the user vouches for.

use super::error::{StoreError, StoreResult};
use crate::base::Environment;
use url::{Host, Url};

/// The variable in which the user vouches for hosts. Commas separate their names.
const TRUSTED_HOSTS_VARIABLE: &str = "TGORPHAN_TRUSTED_HOSTS";

/// Reads an HTTP or HTTPS URL. One that has no scheme gets `usual_scheme`.
///
/// A URL may hold a password or a token, so the error calls it by the name of its `setting`.
pub fn parse_url(setting: &str, text: &str, usual_scheme: &str) -> StoreResult<Url> {
    let url = if text.contains("://") {
        Url::parse(text)
    } else {
        Url::parse(&format!("{usual_scheme}://{text}"))
    };
    url.ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| StoreError::other(format!("`{setting}` is not a URL")))
}

/// Whether a server that the tree names may be sent our credentials. `is_own_host` knows the names
/// of the cloud's own servers, which count only over HTTPS.
pub fn is_trusted(url: &Url, environment: &Environment, is_own_host: fn(&str) -> bool) -> bool {
    let is_own_or_loopback = match url.host() {
        Some(Host::Domain("localhost")) => true,
        Some(Host::Domain(name)) => url.scheme() == "https" && is_own_host(name),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    let host = url.host_str().unwrap_or_default();
    let vouched = environment.first(&[TRUSTED_HOSTS_VARIABLE]);
    let mut vouched = vouched.into_iter().flat_map(|names| names.split(','));
    is_own_or_loopback || vouched.any(|name| name.trim().eq_ignore_ascii_case(host))
}

/// Returns the error for a server that one of the backend's settings names, and that is not trusted.
pub fn untrusted(setting: &str, url: &Url) -> StoreError {
    let host = url.host_str().unwrap_or_default();
    StoreError::other(format!(
        "the backend's `{setting}` names {host}, which is neither the cloud's own nor loopback"
    ))
    .with_hint(format!(
        "If it may be sent your credentials, set {TRUSTED_HOSTS_VARIABLE}={host}."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tree_may_name_the_clouds_own_hosts_loopback_and_what_is_vouched_for() {
        let environment = [(TRUSTED_HOSTS_VARIABLE, "a.invalid, MinIO.invalid")];
        let environment: Environment = environment.into_iter().collect();
        let cases = [
            ("own.invalid", true),
            ("http://own.invalid", false),
            ("https://own.invalid@other.invalid", false),
            ("http://[::1]:80/path", true),
            ("localhost:9000", true),
            ("http://minio.invalid:9000", true),
            ("https://sub.minio.invalid", false),
            ("http://10.0.0.1", false),
        ];
        for (text, expected) in cases {
            let url = parse_url("endpoint", text, "https").unwrap();
            let answer = is_trusted(&url, &environment, |host| host == "own.invalid");
            assert_eq!(answer, expected, "{text}");
        }
    }
}
