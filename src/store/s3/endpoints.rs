//! Which servers the `s3` backend would talk to. An argument beats its variables.

use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::error::StoreResult;
use crate::store::trust::{is_trusted, parse_url, untrusted};
use regex::Regex;
use std::sync::LazyLock;
use url::Url;

/// The variable that stands for every service's endpoint.
const GENERAL_VARIABLE: &str = "AWS_ENDPOINT_URL";

/// The hosts of Amazon's own services. Anyone can have some other name under `amazonaws.com`.
static AMAZONS_HOSTS: LazyLock<Regex> = LazyLock::new(|| {
    let service = "(s3|dynamodb|sts|iam)(-fips)?";
    let region = r"[a-z]{2,4}(-[a-z]+)+-\d+";
    let public = format!(r"{service}(\.dualstack)?([.-]{region})?");
    let private = format!(r"([a-z]+\.)?vpce-[a-z0-9-]+\.{service}\.{region}\.vpce");
    let hosts = format!(r"^({public}|{private})\.(amazonaws\.com(\.cn)?|api\.aws)$");
    Regex::new(&hosts).expect("the pattern is valid")
});

/// The names under which one service's endpoint can be set, each in order of strength.
struct Service {
    arguments: [&'static str; 2],
    variables: [&'static str; 3],
}

const S3: Service = Service {
    arguments: ["endpoints.s3", "endpoint"],
    variables: ["AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", GENERAL_VARIABLE],
};
const DYNAMODB: Service = Service {
    arguments: ["endpoints.dynamodb", "dynamodb_endpoint"],
    variables: [
        "AWS_ENDPOINT_URL_DYNAMODB",
        "AWS_DYNAMODB_ENDPOINT",
        GENERAL_VARIABLE,
    ],
};
const STS: Service = Service {
    arguments: ["endpoints.sts", "sts_endpoint"],
    variables: ["AWS_ENDPOINT_URL_STS", "AWS_STS_ENDPOINT", GENERAL_VARIABLE],
};
/// We never call these two, but an engine that is given the same settings may.
const IAM: Service = Service {
    arguments: ["endpoints.iam", "iam_endpoint"],
    variables: ["AWS_ENDPOINT_URL_IAM", "AWS_IAM_ENDPOINT", GENERAL_VARIABLE],
};
const SSO: Service = Service {
    arguments: ["endpoints.sso", "sso_endpoint"],
    variables: ["AWS_ENDPOINT_URL_SSO", "AWS_SSO_ENDPOINT", GENERAL_VARIABLE],
};

/// The URL of each service, or `None` where the SDK chooses.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoints {
    pub s3: Option<Url>,
    pub dynamodb: Option<Url>,
    pub sts: Option<Url>,
}

impl Endpoints {
    /// Fails if the tree names one that is not known, or is not to be trusted. No other is taken in
    /// its place, since a bucket of the same name there is another bucket.
    pub fn of(connection: &Connection, environment: &Environment) -> StoreResult<Self> {
        IAM.endpoint(connection, environment)?;
        SSO.endpoint(connection, environment)?;
        Ok(Self {
            s3: S3.endpoint(connection, environment)?,
            dynamodb: DYNAMODB.endpoint(connection, environment)?,
            sts: STS.endpoint(connection, environment)?,
        })
    }

    /// Returns a name for the server that holds the buckets. All of Amazon's count as one.
    pub fn storage_server(&self) -> String {
        match &self.s3 {
            Some(url) if !url.host_str().is_some_and(is_amazons_host) => url.authority().into(),
            _ => "Amazon".into(),
        }
    }
}

impl Service {
    fn endpoint(
        &self,
        connection: &Connection,
        environment: &Environment,
    ) -> StoreResult<Option<Url>> {
        let in_environment = environment.first(&self.variables);
        let in_environment = in_environment.map(|text| parse_url(self.variables[0], text, "https"));
        let in_environment = in_environment.transpose()?;
        for name in self.arguments {
            if in_environment.is_none() {
                connection.require_known(name)?;
            }
            let Some(text) = connection.argument(name) else {
                continue;
            };
            let url = parse_url(name, text, "https")?;
            let is_users_own = in_environment.as_ref().map(Url::origin) == Some(url.origin());
            if !is_users_own && !is_trusted(&url, environment, is_amazons_host) {
                return Err(untrusted(name, &url));
            }
            return Ok(Some(url));
        }
        Ok(in_environment)
    }
}

fn is_amazons_host(name: &str) -> bool {
    AMAZONS_HOSTS.is_match(name)
}

/// Returns an endpoint as the SDK takes it.
pub fn for_sdk(endpoint: &Url) -> &str {
    endpoint.as_str().trim_end_matches('/')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::settings::{Pairs, connection, environment};

    fn s3_endpoint(arguments: Pairs<'_>, variables: Pairs<'_>) -> Option<String> {
        let endpoints = Endpoints::of(&connection(arguments), &environment(variables)).ok()?;
        Some(endpoints.s3.as_ref().map_or("", for_sdk).into())
    }

    #[test]
    fn an_endpoint_comes_from_the_strongest_name_that_is_set() {
        let arguments = [
            ("endpoint", "localhost:2"),
            ("endpoints.s3", "http://localhost:1"),
        ];
        let variables = [
            ("AWS_ENDPOINT_URL", "e.invalid"),
            ("AWS_S3_ENDPOINT", "d.invalid"),
            ("AWS_ENDPOINT_URL_S3", "c.invalid"),
        ];
        let cases = [
            (&arguments[..], &variables[..], "http://localhost:1"),
            (&arguments[..1], &variables[..], "https://localhost:2"),
            (&[], &variables[..], "https://c.invalid"),
            (&[], &variables[..2], "https://d.invalid"),
            (&[], &variables[..1], "https://e.invalid"),
            (&[], &[], ""),
        ];
        for (arguments, variables, expected) in cases {
            assert_eq!(s3_endpoint(arguments, variables).unwrap(), expected);
        }
    }

    #[test]
    fn the_tree_may_name_only_amazons_services_or_the_users_own_endpoint() {
        let cases = [
            ("s3.eu-west-1.amazonaws.com", true),
            ("s3-fips.dualstack.us-gov-west-1.amazonaws.com", true),
            ("sts.amazonaws.com", true),
            ("s3.cn-north-1.amazonaws.com.cn", true),
            ("bucket.vpce-1a2b-3c.s3.us-east-1.vpce.amazonaws.com", true),
            ("https://minio.invalid/", true),
            ("http://s3.amazonaws.com", false),
            ("abc.execute-api.us-east-1.amazonaws.com", false),
            ("ec2-1-2-3-4.compute-1.amazonaws.com", false),
            ("other.invalid", false),
        ];
        let variables = [("AWS_ENDPOINT_URL", "minio.invalid")];
        for (url, is_trusted) in cases {
            for name in ["endpoints.s3", "sts_endpoint", "endpoints.iam"] {
                let endpoint = s3_endpoint(&[(name, url)], &variables);
                assert_eq!(endpoint.is_some(), is_trusted, "{name} = {url}");
            }
        }
    }
}
