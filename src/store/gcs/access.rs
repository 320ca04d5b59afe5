//! Which endpoint and which credentials the `gcs` backend would use. An argument beats its
//! variables.

use super::errors::unusable_credentials;
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::error::{StoreError, StoreResult};
use crate::store::secret::Secret;
use crate::store::trust::{is_trusted, parse_url, untrusted};
use serde_json::Value as Json;
use url::Url;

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
const UNIVERSE_VARIABLES: [&str; 3] = [
    "GOOGLE_BACKEND_UNIVERSE_DOMAIN",
    "GOOGLE_UNIVERSE_DOMAIN",
    "GOOGLE_CLOUD_UNIVERSE_DOMAIN",
];
const QUOTA_PROJECT_VARIABLES: [&str; 1] = ["GOOGLE_CLOUD_QUOTA_PROJECT"];

/// The domain of Google's public cloud.
pub const USUAL_UNIVERSE: &str = "googleapis.com";

/// Who we sign in as.
#[derive(Clone, Debug, PartialEq)]
pub enum Identity {
    /// An emulator is sent no credentials.
    Anonymous,
    Token(Secret),
    /// The JSON of a credentials file.
    File(Secret),
    ApplicationDefault,
}

/// A service account to act as.
#[derive(Clone, Debug, PartialEq)]
pub struct Impersonation {
    pub account: String,
    /// The accounts that lead from our own identity to that one.
    pub delegates: Vec<String>,
}

/// All that a client is built from.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    /// An origin with no path, or `None` for Google's own.
    pub endpoint: Option<String>,
    pub identity: Identity,
    pub impersonation: Option<Impersonation>,
    /// The domain that the services' names end in. A sovereign cloud has its own.
    pub universe: String,
    /// The project that is billed, as it must be for a requester-pays bucket.
    pub quota_project: Option<String>,
}

impl Access {
    /// Reads a unit's settings and the variables. It fails if the credentials are malformed, or
    /// if the tree names a server that is not to be trusted.
    pub fn of(connection: &Connection, environment: &Environment) -> StoreResult<Self> {
        let mut access = Self {
            endpoint: endpoint(connection, environment)?,
            identity: Identity::Anonymous,
            impersonation: None,
            universe: universe(connection, environment)?.into(),
            quota_project: environment
                .first(&QUOTA_PROJECT_VARIABLES)
                .map(String::from),
        };
        if environment.first(&EMULATOR_VARIABLES).is_none() {
            access.identity = identity(connection, environment)?;
            access.impersonation = impersonation(connection, environment);
        }
        Ok(access)
    }

    /// Returns the origin that requests go to.
    pub fn origin(&self) -> String {
        let usual = || format!("https://storage.{}", self.universe);
        self.endpoint.clone().unwrap_or_else(usual)
    }
}

/// Returns the endpoint that the tree names, if any. It fails if that is not to be trusted.
pub fn trusted_endpoint(
    connection: &Connection,
    environment: &Environment,
) -> StoreResult<Option<Url>> {
    let setting = "storage_custom_endpoint";
    let Some(text) = connection.argument(setting) else {
        return Ok(None);
    };
    let url = parse_url(setting, text, "http")?;
    if !is_trusted(&url, environment, is_googles_host) {
        return Err(untrusted(setting, &url));
    }
    Ok(Some(url))
}

/// An endpoint in the environment stands in for one in the tree that is not trusted.
fn endpoint(connection: &Connection, environment: &Environment) -> StoreResult<Option<String>> {
    let in_environment = environment
        .first(&ENDPOINT_VARIABLES)
        .or(environment.first(&EMULATOR_VARIABLES));
    let url = match (trusted_endpoint(connection, environment), in_environment) {
        (Ok(Some(in_tree)), _) => in_tree,
        (_, Some(text)) => parse_url("storage_custom_endpoint", text, "http")?,
        (Ok(None), None) => return Ok(None),
        (Err(error), None) => return Err(error),
    };
    Ok(Some(url.origin().ascii_serialization()))
}

/// A universe names the hosts that are sent our credentials, just as an endpoint does.
fn universe<'a>(connection: &'a Connection, environment: &'a Environment) -> StoreResult<&'a str> {
    let in_environment = environment.first(&UNIVERSE_VARIABLES);
    let Some(in_tree) = connection.argument("universe_domain") else {
        return Ok(in_environment.unwrap_or(USUAL_UNIVERSE));
    };
    if in_tree != USUAL_UNIVERSE && Some(in_tree) != in_environment {
        let detail = format!("only the tree names the universe {in_tree}");
        let variable = UNIVERSE_VARIABLES[0];
        let hint = format!("If it may be sent your credentials, set {variable} to it.");
        return Err(StoreError::other(detail).with_hint(hint));
    }
    Ok(in_tree)
}

fn identity(connection: &Connection, environment: &Environment) -> StoreResult<Identity> {
    let setting = |name, variables| connection.argument_or_variable(name, variables, environment);
    if let Some(token) = setting("access_token", &TOKEN_VARIABLES) {
        return Ok(Identity::Token(Secret::new(token)));
    }
    let Some(given) = setting("credentials", &CREDENTIALS_VARIABLES) else {
        return Ok(Identity::ApplicationDefault);
    };
    let json = read_credentials(given, connection, environment)?;
    let is_named_by_tree = connection.argument("credentials").is_some();
    if is_named_by_tree && !stays_with_google(&json, environment) {
        return Err(bad_setting(
            "in the tree names a server that is not Google's, or a program. To trust it, remove \
             it there and set GOOGLE_CREDENTIALS",
        ));
    }
    Ok(Identity::File(Secret::new(&json.to_string())))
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
    Some(Impersonation {
        account: account.into(),
        delegates: connection.list("impersonate_service_account_delegates"),
    })
}

/// Whether a credentials file neither runs a program nor sends a local secret to a stranger.
fn stays_with_google(json: &Json, environment: &Environment) -> bool {
    let mut fields = json.as_object().into_iter().flatten();
    fields.all(|(name, value)| match (name.as_str(), value) {
        ("executable", _) => false,
        (
            "token_uri" | "token_url" | "service_account_impersonation_url" | "url",
            Json::String(url),
        ) => parse_url(name, url, "http")
            .is_ok_and(|url| is_trusted(&url, environment, is_googles_host)),
        _ => stays_with_google(value, environment),
    })
}

/// Older keys of service accounts name `accounts.google.com` as their token service.
fn is_googles_host(name: &str) -> bool {
    name.ends_with(".googleapis.com") || name == "accounts.google.com"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::settings::{Pairs, connection, environment};

    fn access(arguments: Pairs<'_>, variables: Pairs<'_>) -> StoreResult<Access> {
        Access::of(&connection(arguments), &environment(variables))
    }

    #[test]
    fn credentials_follow_the_backends_order() {
        let arguments = [("credentials", r#"{"a":1}"#), ("access_token", "argument")];
        let variables = [
            ("GOOGLE_CREDENTIALS", r#"{"general":1}"#),
            ("GOOGLE_BACKEND_CREDENTIALS", r#"{"backend":1}"#),
            ("GOOGLE_OAUTH_ACCESS_TOKEN", "variable"),
        ];
        let token = |text: &str| Identity::Token(Secret::new(text));
        let file = |text: &str| Identity::File(Secret::new(text));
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
    fn the_tree_may_name_a_key_with_either_of_googles_token_services() {
        for host in ["oauth2.googleapis.com", "accounts.google.com"] {
            let key = format!(r#"{{"token_uri": "https://{host}/token"}}"#);
            assert!(access(&[("credentials", &key)], &[]).is_ok(), "{host}");
        }
    }

    #[test]
    fn another_universe_must_come_from_the_environment() {
        let argument = [("universe_domain", "sovereign.invalid")];
        let variable = [(UNIVERSE_VARIABLES[0], "sovereign.invalid")];
        assert!(access(&argument, &[]).is_err());
        for arguments in [&argument[..], &[]] {
            let origin = access(arguments, &variable).unwrap().origin();
            assert_eq!(origin, "https://storage.sovereign.invalid");
        }
    }

    #[test]
    fn a_secret_is_never_printed() {
        let access = access(&[("access_token", "s3cr3t")], &[]).unwrap();
        assert!(!format!("{access:?}").contains("s3cr3t"));
    }
}
