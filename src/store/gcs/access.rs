//! Which endpoint and which credentials the `gcs` backend would use. An argument beats its variables.

use crate::backend::Setting;
use crate::base::Environment;
use crate::store::{Answer, Connection, StoreError, StoreErrorKind};
use serde_json::Value as Json;
use url::{Host, Url};

const ENDPOINT_VARIABLES: [&str; 2] = [
    "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT",
    "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
];

#[derive(PartialEq)]
pub enum Identity {
    Anonymous,
    Token(String),
    /// The contents of a credentials file.
    File(Json),
    ApplicationDefault,
}

/// It may hold secrets, so it has no `Debug`.
#[derive(PartialEq)]
pub struct Access {
    /// An origin, with no path.
    pub endpoint: Option<String>,
    pub identity: Identity,
    /// The service account, and the delegates on the way to it.
    pub impersonation: Option<(String, Vec<String>)>,
    pub behind_proxy: bool,
}

impl Access {
    pub fn of(reach: &Connection, environment: &Environment) -> Answer<Self> {
        let emulator = environment.first(&["STORAGE_EMULATOR_HOST"]);
        let from_environment = environment.first(&ENDPOINT_VARIABLES).or(emulator);
        // Whoever can open a pull request can write the tree, so it may not send our credentials just anywhere.
        let endpoint = match reach.setting("storage_custom_endpoint", environment, &[]) {
            Some(named) if is_trusted(named) => Some(named),
            Some(named) if from_environment.is_none() => {
                let variable = ENDPOINT_VARIABLES[0];
                let refusal = format!(
                    "the tree names the endpoint {named}, which is neither Google's nor loopback. To trust it, set {variable}"
                );
                return Err(StoreError::new(StoreErrorKind::Other, refusal));
            }
            _ => from_environment,
        };
        let endpoint = endpoint.map(|text| {
            let url = parse(text).ok_or_else(|| {
                StoreError::new(
                    StoreErrorKind::Other,
                    format!("the endpoint {text} is not a URL"),
                )
            });
            url.map(|url| url.origin().ascii_serialization())
        });
        let behind_proxy = environment.first(&["HTTPS_PROXY", "https_proxy"]).is_some();
        let anonymous = Self {
            endpoint: endpoint.transpose()?,
            identity: Identity::Anonymous,
            impersonation: None,
            behind_proxy,
        };
        if emulator.is_some() {
            return Ok(anonymous);
        }
        let variables = [
            "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
            "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
        ];
        let delegates = match reach
            .backend
            .arguments
            .get("impersonate_service_account_delegates")
        {
            Some(Setting::List(delegates)) => delegates.clone(),
            _ => Vec::new(),
        };
        let account = reach.setting("impersonate_service_account", environment, &variables);
        Ok(Self {
            identity: identity(reach, environment)?,
            impersonation: account.map(|account| (account.into(), delegates)),
            ..anonymous
        })
    }
}

fn identity(reach: &Connection, environment: &Environment) -> Answer<Identity> {
    if let Some(token) = reach.setting("access_token", environment, &["GOOGLE_OAUTH_ACCESS_TOKEN"])
    {
        return Ok(Identity::Token(token.trim().into()));
    }
    let Some(given) = reach.setting(
        "credentials",
        environment,
        &["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"],
    ) else {
        return Ok(Identity::ApplicationDefault);
    };
    // The value may be a mangled key, so no message repeats it.
    let unusable = |why: String| {
        StoreError::new(
            StoreErrorKind::Credentials,
            format!("the `credentials` setting {why}"),
        )
    };
    let text = match given.trim_start_matches('\u{feff}').trim_start() {
        json if json.starts_with('{') => json.into(),
        path => std::fs::read_to_string(reach.file(path, environment)).map_err(|error| {
            unusable(format!(
                "is neither JSON nor a file that can be read: {error}"
            ))
        })?,
    };
    let json: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| unusable(format!("is not JSON: {error}")))?;
    if reach.setting("credentials", environment, &[]).is_some() && !stays_with_google(&json) {
        return Err(unusable("in the tree names a server that is not Google's, or a program. To trust it, remove it there and set GOOGLE_CREDENTIALS".into()));
    }
    Ok(Identity::File(json))
}

/// A credentials file can send a local secret to any server, or run a program.
fn stays_with_google(json: &Json) -> bool {
    json.as_object()
        .into_iter()
        .flatten()
        .all(|(name, value)| match (name.as_str(), value) {
            ("executable", _) => false,
            (
                "token_uri" | "token_url" | "service_account_impersonation_url" | "url",
                Json::String(url),
            ) => is_trusted(url),
            _ => stays_with_google(value),
        })
}

fn parse(text: &str) -> Option<Url> {
    let url = Url::parse(&if text.contains("://") {
        text.into()
    } else {
        format!("http://{text}")
    })
    .ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

pub fn is_trusted(text: &str) -> bool {
    parse(text).is_some_and(|url| match url.host() {
        Some(Host::Domain(name)) => {
            name == "localhost" || (name.ends_with(".googleapis.com") && url.scheme() == "https")
        }
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn access(arguments: &[(&'static str, &str)], variables: &[(&str, &str)]) -> Answer<Access> {
        let mut reach = Connection::default();
        reach.backend.arguments = arguments
            .iter()
            .map(|(name, text)| (*name, Setting::Text(text.to_string())))
            .collect();
        Access::of(&reach, &variables.iter().copied().collect())
    }

    #[test]
    fn credentials_follow_the_backends_order() {
        let file = |name: &str| Identity::File(serde_json::json!({ "from": name }));
        let mut arguments = vec![
            ("credentials", r#"{"from": "argument"}"#),
            ("access_token", "argument"),
        ];
        let mut variables = vec![
            ("GOOGLE_CREDENTIALS", r#"{"from": "general"}"#),
            ("GOOGLE_BACKEND_CREDENTIALS", r#"{"from": "backend"}"#),
            ("GOOGLE_OAUTH_ACCESS_TOKEN", "variable"),
        ];
        let expected = [
            (Identity::Token("argument".into()), true),
            (Identity::Token("variable".into()), false),
            (file("argument"), true),
            (file("backend"), false),
            (file("general"), false),
            (Identity::ApplicationDefault, false),
        ];
        for (step, (identity, is_argument)) in expected.into_iter().enumerate() {
            assert!(
                access(&arguments, &variables).ok().unwrap().identity == identity,
                "step {step}"
            );
            if is_argument {
                arguments.pop()
            } else {
                variables.pop()
            };
        }
    }

    #[test]
    fn impersonation_wraps_the_winner_and_an_emulator_gets_no_credentials() {
        let mut variables = vec![
            ("GOOGLE_OAUTH_ACCESS_TOKEN", "token"),
            ("GOOGLE_IMPERSONATE_SERVICE_ACCOUNT", "general"),
            ("GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "backend"),
        ];
        let account = |arguments, variables: &[_]| {
            access(arguments, variables)
                .ok()
                .unwrap()
                .impersonation
                .map(|(name, _)| name)
        };
        assert_eq!(
            account(&[("impersonate_service_account", "argument")], &variables).unwrap(),
            "argument"
        );
        assert_eq!(account(&[], &variables).unwrap(), "backend");
        assert_eq!(account(&[], &variables[..2]).unwrap(), "general");
        variables.push(("STORAGE_EMULATOR_HOST", "127.0.0.1:4443"));
        let emulated = access(&[], &variables).ok().unwrap();
        assert!(emulated.identity == Identity::Anonymous && emulated.impersonation.is_none());
        assert_eq!(emulated.endpoint.unwrap(), "http://127.0.0.1:4443");
    }

    #[test]
    fn the_tree_may_name_only_google_or_loopback() {
        let endpoint = |url, variables: &[_]| {
            access(&[("storage_custom_endpoint", url)], variables)
                .ok()
                .map(|access| access.endpoint.unwrap())
        };
        assert_eq!(
            endpoint("https://storage-x.p.googleapis.com/storage/v1/b", &[]).unwrap(),
            "https://storage-x.p.googleapis.com"
        );
        assert_eq!(
            endpoint("http://[::1]:80/storage/v1/", &[]).unwrap(),
            "http://[::1]"
        );
        for url in [
            "https://example.invalid",
            "http://storage.googleapis.com",
            "https://googleapis.com.invalid",
            "https://a.googleapis.com@example.invalid",
        ] {
            assert_eq!(endpoint(url, &[]), None, "{url}");
            assert_eq!(
                endpoint(url, &[(ENDPOINT_VARIABLES[1], "https://own.invalid/v1")]).unwrap(),
                "https://own.invalid"
            );
        }
        let leaky = r#"{"type": "external_account", "token_url": "https://example.invalid"}"#;
        assert!(access(&[("credentials", leaky)], &[]).is_err());
        assert!(access(&[], &[("GOOGLE_CREDENTIALS", leaky)]).is_ok());
    }
}
