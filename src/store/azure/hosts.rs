//! The hosts of the Azure cloud that an account lies in.

use super::management::fetch_json;
use crate::backend::Bucket;
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::error::{StoreError, StoreResult};
use crate::store::network::Network;
use crate::store::trust::{is_trusted, parse_url, untrusted};
use url::Url;

/// The Resource Manager, the login host and the storage suffix of each cloud that has a name.
const PUBLIC: [&str; 3] = [
    "management.azure.com",
    "login.microsoftonline.com",
    "core.windows.net",
];
const US_GOVERNMENT: [&str; 3] = [
    "management.usgovcloudapi.net",
    "login.microsoftonline.us",
    "core.usgovcloudapi.net",
];
const CHINA: [&str; 3] = [
    "management.chinacloudapi.cn",
    "login.chinacloudapi.cn",
    "core.chinacloudapi.cn",
];

/// How a backend says which cloud it means.
#[derive(Clone, Debug, PartialEq)]
pub enum CloudChoice {
    Named([&'static str; 3]),
    /// This server tells the hosts.
    MetadataHost(Url),
}

/// The hosts of one cloud.
pub struct Hosts {
    /// This and `login` are URLs.
    pub resource_manager: String,
    pub login: String,
    pub storage_suffix: String,
    /// The scope of a token for the Resource Manager.
    pub management_scope: String,
}

impl CloudChoice {
    /// Fails if the cloud is not known. A metadata host names the login host too, so one that only
    /// the tree names must be trusted.
    pub fn of(connection: &Connection, environment: &Environment) -> StoreResult<Self> {
        let setting = "metadata_host";
        let in_environment = environment.first(&["ARM_METADATA_HOST", "ARM_METADATA_HOSTNAME"]);
        let in_tree = connection.argument(setting);
        if let Some(host) = in_tree.or(in_environment) {
            let url = parse_url(setting, host, "https")?;
            if in_environment != Some(host) && !is_trusted(&url, environment, is_resource_manager) {
                return Err(untrusted(setting, &url));
            }
            return Ok(Self::MetadataHost(url));
        }
        connection.require_known(setting)?;
        let name =
            connection.argument_or_variable("environment", &["ARM_ENVIRONMENT"], environment);
        match name.unwrap_or("public").to_lowercase().as_str() {
            "public" | "global" => Ok(Self::Named(PUBLIC)),
            "usgovernment" | "usgovernmentl4" => Ok(Self::Named(US_GOVERNMENT)),
            "china" => Ok(Self::Named(CHINA)),
            other => Err(StoreError::other(format!(
                "the environment `{other}` is not public, usgovernment or china"
            ))),
        }
    }

    /// Returns the hosts. It makes a request only of a metadata host, on behalf of `bucket`.
    pub fn hosts(&self, network: &Network, bucket: &Bucket) -> StoreResult<Hosts> {
        let mut url = match self {
            Self::MetadataHost(url) => url.clone(),
            Self::Named([resource_manager, login, storage_suffix]) => {
                return Ok(Hosts {
                    resource_manager: format!("https://{resource_manager}"),
                    login: format!("https://{login}"),
                    storage_suffix: storage_suffix.to_string(),
                    management_scope: format!("https://{resource_manager}/.default"),
                });
            }
        };
        url.set_path("/metadata/endpoints");
        url.set_query(Some("api-version=2022-09-01"));
        let http = network.http()?;
        let answer = fetch_json(network, bucket, async || Ok(http.get(url.clone())));
        let answer = answer.map_err(|error| {
            StoreError::other(format!(
                "cannot ask the metadata host {}: {error}",
                url.authority()
            ))
        })?;
        let text = |pointer: &str| {
            let text = answer.pointer(pointer).and_then(|value| value.as_str());
            let missing = || StoreError::other(format!("the metadata host gave no {pointer}"));
            text.map(|text| text.trim_end_matches('/').to_string())
                .ok_or_else(missing)
        };
        let resource_manager =
            text("/resourceManager").unwrap_or_else(|_| url.origin().ascii_serialization());
        let audience =
            text("/authentication/audiences/0").unwrap_or_else(|_| resource_manager.clone());
        Ok(Hosts {
            resource_manager,
            login: text("/authentication/loginEndpoint")?,
            storage_suffix: text("/suffixes/storage")?,
            management_scope: format!("{audience}/.default"),
        })
    }
}

impl Hosts {
    /// Returns the URL of an account's blob service. It fails for a name that no account can have,
    /// since that could spell another host.
    pub fn blob_service(&self, account: &str) -> StoreResult<Url> {
        let is_allowed = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
        if !(3..=24).contains(&account.len()) || !account.chars().all(is_allowed) {
            return Err(StoreError::other(
                "a storage account's name is 3 to 24 lower-case letters and digits",
            ));
        }
        let url = format!("https://{account}.blob.{}/", self.storage_suffix);
        Url::parse(&url).map_err(StoreError::other)
    }
}

fn is_resource_manager(host: &str) -> bool {
    [PUBLIC, US_GOVERNMENT, CHINA]
        .iter()
        .any(|[own, ..]| *own == host)
}
