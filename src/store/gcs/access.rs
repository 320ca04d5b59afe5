//! Which endpoint and which credentials the `gcs` backend would use. An argument beats its
//! variables.
//!
//! Whoever can open a pull request can write the tree. So what only the tree names may point at
//! Google or at loopback, and nowhere else.

use super::errors::unusable_credentials;
use crate::backend::Setting;
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::error::{StoreError, StoreResult};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value as Json;
use url::{Host, Url};

const EMULATOR_VARIABLES: [&str; 1] = ["STORAGE_EMULATOR_HOST"];
const ENDPOINT_VARIABLES: [&str; 2] = [
    "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT",
    "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
];
const TOKEN_VARIABLES: [&str; 1] = ["GOOGLE_OAUTH_ACCESS_TOKEN"];
const CREDENTIALS_VARIABLES: [&str; 2] = ["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"];
const IMPERSONATION_VARIABLES: [&str; 2] = [
    "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
    "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
];

/// Text that is never printed. It can be compared, so that equal sign-ins share a client.
#[derive(Debug)]
pub struct Secret(SecretString);

impl Secret {
    /// Returns the text, to be handed to the client.
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl PartialEq for Secret {
    fn eq(&self, other: &Self) -> bool {
        self.expose() == other.expose()
    }
}

/// Who we sign in as.
#[derive(Debug, PartialEq)]
pub enum Identity {
    /// An emulator is sent no credentials.
    Anonymous,
    Token(Secret),
    /// The JSON of a credentials file.
    File(Secret),
    ApplicationDefault,
}

/// A service account to act as.
#[derive(Debug, PartialEq)]
pub struct Impersonation {
    pub account: String,
    /// The accounts that lead from our own identity to that one.
    pub delegates: Vec<String>,
}

/// How the network is meant to be reached.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Direct,
    /// `HTTPS_PROXY` is set, which the gRPC client ignores.
    BehindProxy,
}

/// All that a client is built from.
#[derive(Debug, PartialEq)]
pub struct Access {
    /// An origin with no path, or `None` for Google's own.
    pub endpoint: Option<String>,
    pub identity: Identity,
    pub impersonation: Option<Impersonation>,
    pub route: Route,
}

impl Access {
    /// Reads a unit's settings and the variables. It fails if the credentials are malformed, or
    /// if the tree names a server that is not to be trusted.
    pub fn of(connection: &Connection, environment: &Environment) -> StoreResult<Self> {
        let route = match environment.first(&["HTTPS_PROXY", "https_proxy"]) {
            Some(_) => Route::BehindProxy,
            None => Route::Direct,
        };
        let mut access = Self {
            endpoint: endpoint(connection, environment)?,
            identity: Identity::Anonymous,
            impersonation: None,
            route,
        };
        if environment.first(&EMULATOR_VARIABLES).is_none() {
            access.identity = identity(connection, environment)?;
            access.impersonation = impersonation(connection, environment);
        }
        Ok(access)
    }
}

fn endpoint(connection: &Connection, environment: &Environment) -> StoreResult<Option<String>> {
    let in_environment = environment
        .first(&ENDPOINT_VARIABLES)
        .or(environment.first(&EMULATOR_VARIABLES));
    let chosen = match (
        connection.argument("storage_custom_endpoint"),
        in_environment,
    ) {
        (Some(in_tree), _) if is_trusted(in_tree) => in_tree,
        (_, Some(in_environment)) => in_environment,
        (None, None) => return Ok(None),
        (Some(in_tree), None) => {
            return Err(StoreError::other(format!(
                "the tree names the endpoint {in_tree}, which is neither Google's nor loopback. \
                 To trust it, set {}",
                ENDPOINT_VARIABLES[0]
            )));
        }
    };
    match parse_url(chosen) {
        Some(url) => Ok(Some(url.origin().ascii_serialization())),
        None => Err(StoreError::other(format!(
            "the endpoint {chosen} is not a URL"
        ))),
    }
}

fn identity(connection: &Connection, environment: &Environment) -> StoreResult<Identity> {
    let setting = |name, variables| connection.argument_or_variable(name, variables, environment);
    if let Some(token) = setting("access_token", &TOKEN_VARIABLES) {
        return Ok(Identity::Token(Secret(token.trim().into())));
    }
    let Some(given) = setting("credentials", &CREDENTIALS_VARIABLES) else {
        return Ok(Identity::ApplicationDefault);
    };
    let json = read_credentials(given, connection, environment)?;
    let is_named_by_tree = connection.argument("credentials").is_some();
    if is_named_by_tree && !stays_with_google(&json) {
        return Err(bad_setting(
            "in the tree names a server that is not Google's, or a program. To trust it, remove \
             it there and set GOOGLE_CREDENTIALS",
        ));
    }
    Ok(Identity::File(Secret(json.to_string().into())))
}

/// Reads a `credentials` setting, which is JSON or the name of a file of it.
fn read_credentials(
    given: &str,
    connection: &Connection,
    environment: &Environment,
) -> StoreResult<Json> {
    let given = given.trim_start_matches('\u{feff}').trim_start();
    let text = if given.starts_with('{') {
        given.to_string()
    } else {
        std::fs::read_to_string(connection.find_file(given, environment)).map_err(|error| {
            bad_setting(&format!(
                "is neither JSON nor a file that can be read: {error}"
            ))
        })?
    };
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| bad_setting(&format!("is not JSON: {error}")))
}

/// The value may be a mangled key, so no message repeats it.
fn bad_setting(fault: &str) -> StoreError {
    unusable_credentials(format!("the `credentials` setting {fault}"))
}

fn impersonation(connection: &Connection, environment: &Environment) -> Option<Impersonation> {
    let account = connection.argument_or_variable(
        "impersonate_service_account",
        &IMPERSONATION_VARIABLES,
        environment,
    )?;
    let arguments = &connection.settings.arguments;
    let delegates = match arguments.get("impersonate_service_account_delegates") {
        Some(Setting::List(delegates)) => delegates.clone(),
        _ => Vec::new(),
    };
    Some(Impersonation {
        account: account.into(),
        delegates,
    })
}

/// Whether a credentials file neither runs a program nor sends a local secret to a stranger.
fn stays_with_google(json: &Json) -> bool {
    let mut fields = json.as_object().into_iter().flatten();
    fields.all(|(name, value)| match (name.as_str(), value) {
        ("executable", _) => false,
        (
            "token_uri" | "token_url" | "service_account_impersonation_url" | "url",
            Json::String(url),
        ) => is_trusted(url),
        _ => stays_with_google(value),
    })
}

/// Reads an HTTP or HTTPS URL. As in the engines, one with no scheme is HTTP.
fn parse_url(text: &str) -> Option<Url> {
    let url = if text.contains("://") {
        Url::parse(text)
    } else {
        Url::parse(&format!("http://{text}"))
    };
    url.ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Whether a URL that only the tree names may be sent our credentials.
pub fn is_trusted(text: &str) -> bool {
    let Some(url) = parse_url(text) else {
        return false;
    };
    match url.host() {
        Some(Host::Domain("localhost")) => true,
        Some(Host::Domain(name)) => name.ends_with(".googleapis.com") && url.scheme() == "https",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    type Pairs<'a> = &'a [(&'static str, &'a str)];

    fn access(arguments: Pairs<'_>, variables: Pairs<'_>) -> StoreResult<Access> {
        let mut connection = Connection::default();
        for (name, text) in arguments {
            let setting = Setting::Text(text.to_string());
            connection.settings.arguments.insert(name, setting);
        }
        Access::of(&connection, &variables.iter().copied().collect())
    }

    #[test]
    fn credentials_follow_the_backends_order() {
        let arguments = [("credentials", r#"{"a":1}"#), ("access_token", "argument")];
        let variables = [
            ("GOOGLE_CREDENTIALS", r#"{"general":1}"#),
            ("GOOGLE_BACKEND_CREDENTIALS", r#"{"backend":1}"#),
            ("GOOGLE_OAUTH_ACCESS_TOKEN", "variable"),
        ];
        let token = |text: &str| Identity::Token(Secret(text.into()));
        let file = |text: &str| Identity::File(Secret(text.into()));
        let cases = [
            (&arguments[..], &variables[..], token("argument")),
            (&arguments[..1], &variables[..], token("variable")),
            (&arguments[..1], &variables[..2], file(r#"{"a":1}"#)),
            (&[], &variables[..2], file(r#"{"backend":1}"#)),
            (&[], &variables[..1], file(r#"{"general":1}"#)),
            (&[], &[], Identity::ApplicationDefault),
        ];
        for (arguments, variables, expected) in cases {
            let identity = access(arguments, variables).unwrap().identity;
            assert_eq!(identity, expected, "{arguments:?} {variables:?}");
        }
    }

    #[test]
    fn impersonation_wraps_the_winner_and_an_emulator_gets_no_credentials() {
        let variables = [
            ("GOOGLE_OAUTH_ACCESS_TOKEN", "token"),
            ("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "general"),
            ("GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "backend"),
            ("STORAGE_EMULATOR_HOST", "127.0.0.1:4443"),
        ];
        let argument = [("impersonate_service_account", "argument")];
        let cases = [
            (&argument[..], &variables[..3], "argument"),
            (&[], &variables[..3], "backend"),
            (&[], &variables[..2], "general"),
        ];
        for (arguments, variables, expected) in cases {
            let access = access(arguments, variables).unwrap();
            assert_eq!(access.impersonation.unwrap().account, expected);
        }

        let emulated = access(&[], &variables).unwrap();
        assert_eq!(emulated.identity, Identity::Anonymous);
        assert_eq!(emulated.impersonation, None);
        assert_eq!(emulated.endpoint.unwrap(), "http://127.0.0.1:4443");
    }

    #[test]
    fn the_tree_may_name_only_google_or_loopback_as_the_endpoint() {
        let google = "https://storage-x.p.googleapis.com";
        let cases = [
            (
                "https://storage-x.p.googleapis.com/storage/v1/b",
                Some(google),
            ),
            ("http://[::1]:80/storage/v1/", Some("http://[::1]")),
            ("https://example.invalid", None),
            ("http://storage.googleapis.com", None),
            ("https://googleapis.com.invalid", None),
            ("https://a.googleapis.com@example.invalid", None),
        ];
        for (url, expected) in cases {
            let arguments = [("storage_custom_endpoint", url)];
            let alone = access(&arguments, &[]).ok();
            let alone = alone.map(|access| access.endpoint.unwrap());
            assert_eq!(alone.as_deref(), expected, "{url}");

            let variables = [(ENDPOINT_VARIABLES[1], "https://own.invalid/v1")];
            let beside_variable = access(&arguments, &variables).unwrap().endpoint.unwrap();
            assert_eq!(beside_variable, expected.unwrap_or("https://own.invalid"));
        }
    }

    #[test]
    fn only_the_environment_may_name_credentials_that_lead_elsewhere() {
        let leaky = r#"{"type": "external_account", "token_url": "https://example.invalid"}"#;
        assert!(access(&[("credentials", leaky)], &[]).is_err());
        assert!(access(&[], &[("GOOGLE_CREDENTIALS", leaky)]).is_ok());
    }

    #[test]
    fn a_secret_is_never_printed() {
        let access = access(&[("access_token", "s3cr3t")], &[]).unwrap();
        assert!(!format!("{access:?}").contains("s3cr3t"));
    }
}
