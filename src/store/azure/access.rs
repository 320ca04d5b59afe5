//! How the `azurerm` backend would sign in. An argument beats its variables.

use super::errors::unusable_credentials;
use super::hosts::CloudChoice;
use crate::base::Environment;
use crate::store::connection::Connection;
use crate::store::error::StoreResult;
use crate::store::secret::Secret;
use crate::store::trust::{is_trusted, parse_url, untrusted};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::path::PathBuf;
use url::Url;

const KEY_VARIABLE: &str = "ARM_ACCESS_KEY";
const SAS_VARIABLE: &str = "ARM_SAS_TOKEN";
/// The variables that hold the secret of one account.
pub const ACCOUNT_VARIABLES: &[&str] = &[KEY_VARIABLE, SAS_VARIABLE];

/// A secret that opens one storage account.
#[derive(Clone, Debug, PartialEq)]
pub enum AccountSecret {
    Key(Secret),
    /// The query of a shared access signature.
    Sas(Secret),
}

impl AccountSecret {
    fn of(key: Option<&str>, sas: Option<&str>) -> Option<Self> {
        let sas = sas.map(|query| Self::Sas(Secret::new(query.trim().trim_start_matches('?'))));
        key.map(|key| Self::Key(Secret::new(key))).or(sas)
    }
}

/// How an identity in Entra ID proves itself.
#[derive(Clone, Debug, PartialEq)]
pub enum Proof {
    /// A PKCS #12 archive in base64, and its password.
    Certificate(Secret, Secret),
    ClientSecret(Secret),
    OidcToken(Secret),
    /// A file that holds such a token, and that may be rewritten while we run.
    OidcFile(PathBuf),
    /// The service that hands out such tokens on GitHub, and the token for that.
    OidcRequest(Url, Secret),
    /// A service connection of Azure Pipelines, and the job's token.
    ServiceConnection(String, Secret),
    /// The machine's own identity, from this endpoint or else from the usual one.
    Managed(Option<Url>),
    /// Whoever has run `az login`.
    Cli,
}

/// An identity in Entra ID.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub proof: Proof,
    pub tenant: Option<String>,
    pub client: Option<String>,
}

/// All that an account's client is built from.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub account: String,
    pub cloud: CloudChoice,
    /// It beats the identity.
    pub secret: Option<AccountSecret>,
    /// Whether that secret comes from a variable, and so may be another account's.
    pub is_secret_in_environment: bool,
    pub identity: Option<Identity>,
    /// With one, the identity only fetches the account's key. Without, its token opens the blobs.
    pub resource_group: Option<String>,
    pub subscription: Option<String>,
}

impl Access {
    /// Reads a unit's settings and the variables. It fails if they are malformed, or if the tree
    /// names a server that is not to be trusted.
    pub fn of(
        account: &str,
        connection: &Connection,
        environment: &Environment,
    ) -> StoreResult<Self> {
        let settings = Settings {
            connection,
            environment,
        };
        let in_backend = AccountSecret::of(
            connection.argument("access_key"),
            connection.argument("sas_token"),
        );
        let variable = |name| environment.first(&[name]);
        let in_environment = AccountSecret::of(variable(KEY_VARIABLE), variable(SAS_VARIABLE));
        let is_secret_in_environment = in_backend.is_none();
        let secret = in_backend.or(in_environment);
        let identity = match settings.identity() {
            Err(_) if secret.is_some() => None,
            identity => identity?,
        };
        let uses_token = settings.is_on("use_azuread_auth", "ARM_USE_AZUREAD");
        Ok(Self {
            account: account.into(),
            cloud: CloudChoice::of(connection, environment)?,
            secret,
            is_secret_in_environment,
            identity,
            resource_group: settings
                .text("resource_group_name", &[])
                .filter(|_| !uses_token),
            subscription: settings.text("subscription_id", &["ARM_SUBSCRIPTION_ID"]),
        })
    }
}

#[derive(Clone, Copy)]
struct Settings<'a> {
    connection: &'a Connection,
    environment: &'a Environment,
}

impl Settings<'_> {
    fn text(self, name: &str, variables: &[&str]) -> Option<String> {
        let text = self
            .connection
            .argument_or_variable(name, variables, self.environment);
        text.map(|text| text.trim().into())
    }

    fn secret(self, name: &str, variables: &[&str]) -> Option<Secret> {
        self.text(name, variables).map(|text| Secret::new(&text))
    }

    fn is_on(self, name: &str, variable: &str) -> bool {
        self.connection.flag(name, &[variable], self.environment) == Some(true)
    }

    fn file(self, name: &str, variable: &str) -> Option<PathBuf> {
        let name = self.text(name, &[variable])?;
        Some(self.connection.find_file(&name, self.environment))
    }

    fn bytes_in_file(self, name: &str, variable: &str) -> StoreResult<Option<Vec<u8>>> {
        let bytes = self.file(name, variable).map(std::fs::read).transpose();
        bytes.map_err(|error| unusable_credentials(format!("cannot read `{name}`: {error}")))
    }

    /// Reads a setting that has a twin, whose name ends in `_file_path`.
    fn text_or_file(self, name: &str, variable: &str) -> StoreResult<Option<Secret>> {
        if let Some(text) = self.secret(name, &[variable]) {
            return Ok(Some(text));
        }
        let bytes = self.bytes_in_file(
            &format!("{name}_file_path"),
            &format!("{variable}_FILE_PATH"),
        )?;
        Ok(bytes.map(|bytes| Secret::new(&String::from_utf8_lossy(&bytes))))
    }

    /// Returns a URL that is sent a token, or that hands one out. If only the tree names it, it must
    /// be trusted.
    fn url(
        self,
        name: &str,
        variables: &[&str],
        is_own_host: fn(&str) -> bool,
    ) -> StoreResult<Option<Url>> {
        let Some(text) = self.text(name, variables) else {
            return Ok(None);
        };
        let url = parse_url(name, &text, "https")?;
        let is_users_own = self.environment.first(variables) == Some(&text);
        if !is_users_own && !is_trusted(&url, self.environment, is_own_host) {
            return Err(untrusted(name, &url));
        }
        Ok(Some(url))
    }

    fn identity(self) -> StoreResult<Option<Identity>> {
        let mut tenant = self.text("tenant_id", &["ARM_TENANT_ID"]);
        let client = self.text_or_file("client_id", "ARM_CLIENT_ID")?;
        let mut client = client.map(|id| id.expose().to_string());
        let mut proof = self
            .applications_proof()?
            .filter(|_| tenant.is_some() && client.is_some());
        if proof.is_none() && self.is_on("use_msi", "ARM_USE_MSI") {
            let endpoint = self.url("msi_endpoint", &["ARM_MSI_ENDPOINT"], |_| false)?;
            proof = Some(Proof::Managed(endpoint));
        }
        if proof.is_none()
            && self.is_on("use_aks_workload_identity", "ARM_USE_AKS_WORKLOAD_IDENTITY")
        {
            let variable = |name| self.environment.first(&[name]).map(String::from);
            proof = variable("AZURE_FEDERATED_TOKEN_FILE").map(|file| Proof::OidcFile(file.into()));
            tenant = tenant.or_else(|| variable("AZURE_TENANT_ID"));
            client = client.or_else(|| variable("AZURE_CLIENT_ID"));
        }
        let uses_cli = self
            .connection
            .flag("use_cli", &["ARM_USE_CLI"], self.environment);
        let proof = proof.or((uses_cli != Some(false)).then_some(Proof::Cli));
        Ok(proof.map(|proof| Identity {
            proof,
            tenant,
            client,
        }))
    }

    /// Returns the first that is set of the proofs that need a tenant and a client.
    fn applications_proof(self) -> StoreResult<Option<Proof>> {
        let mut archive = self.secret("client_certificate", &["ARM_CLIENT_CERTIFICATE"]);
        if archive.is_none() {
            let bytes =
                self.bytes_in_file("client_certificate_path", "ARM_CLIENT_CERTIFICATE_PATH")?;
            archive = bytes.map(|bytes| Secret::new(&BASE64_STANDARD.encode(bytes)));
        }
        if let Some(archive) = archive {
            let password = self.secret(
                "client_certificate_password",
                &["ARM_CLIENT_CERTIFICATE_PASSWORD"],
            );
            return Ok(Some(Proof::Certificate(
                archive,
                password.unwrap_or_else(|| Secret::new("")),
            )));
        }
        if let Some(secret) = self.text_or_file("client_secret", "ARM_CLIENT_SECRET")? {
            return Ok(Some(Proof::ClientSecret(secret)));
        }
        if self.is_on("use_oidc", "ARM_USE_OIDC") {
            return self.oidc_proof();
        }
        Ok(None)
    }

    fn oidc_proof(self) -> StoreResult<Option<Proof>> {
        if let Some(token) = self.secret("oidc_token", &["ARM_OIDC_TOKEN"]) {
            return Ok(Some(Proof::OidcToken(token)));
        }
        if let Some(file) = self.file("oidc_token_file_path", "ARM_OIDC_TOKEN_FILE_PATH") {
            return Ok(Some(Proof::OidcFile(file)));
        }
        let tokens = [
            "ARM_OIDC_REQUEST_TOKEN",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
            "SYSTEM_ACCESSTOKEN",
        ];
        let Some(token) = self.secret("oidc_request_token", &tokens) else {
            return Ok(None);
        };
        let urls = ["ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL"];
        let is_githubs = |host: &str| host.ends_with(".actions.githubusercontent.com");
        let url = self.url("oidc_request_url", &urls, is_githubs)?;
        let connections = [
            "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
            "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
        ];
        Ok(
            match self.text("ado_pipeline_service_connection_id", &connections) {
                Some(connection) => Some(Proof::ServiceConnection(connection, token)),
                None => url.map(|url| Proof::OidcRequest(url, token)),
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::settings::{Pairs, connection, environment};

    const APPLICATION: [(&str, &str); 2] = [("tenant_id", "t"), ("client_id", "c")];

    fn access(arguments: Pairs<'_>, variables: Pairs<'_>) -> StoreResult<Access> {
        let arguments = [&APPLICATION, arguments].concat();
        Access::of("account", &connection(&arguments), &environment(variables))
    }

    #[test]
    fn an_identity_proves_itself_in_the_engines_order() {
        // Each row sets what the rows above it do, and wins over them.
        #[rustfmt::skip]
        let rows: [(Pairs<'_>, &str); 8] = [
            (&[], "Cli"),
            (&[("ARM_USE_AKS_WORKLOAD_IDENTITY", "true"), ("AZURE_FEDERATED_TOKEN_FILE", "f")], "OidcFile"),
            (&[("ARM_USE_MSI", "true")], "Managed"),
            (&[("ARM_USE_OIDC", "true"), ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "s3cr3t"),
               ("ACTIONS_ID_TOKEN_REQUEST_URL", "https://tokens.invalid")], "OidcRequest"),
            (&[("ARM_OIDC_TOKEN_FILE_PATH", "f")], "OidcFile"),
            (&[("ARM_OIDC_TOKEN", "s3cr3t")], "OidcToken"),
            (&[("ARM_CLIENT_SECRET", "s3cr3t")], "ClientSecret"),
            (&[("ARM_CLIENT_CERTIFICATE", "s3cr3t")], "Certificate"),
        ];
        let mut variables = Vec::new();
        for (more, expected) in rows {
            variables.extend(more);
            let proof = format!(
                "{:?}",
                access(&[], &variables).unwrap().identity.unwrap().proof
            );
            assert!(proof.starts_with(expected), "{proof} is not {expected}");
            assert!(!proof.contains("s3cr3t"), "{proof}");
        }
        assert_eq!(access(&[("use_cli", "false")], &[]).unwrap().identity, None);
    }

    #[test]
    fn a_key_beats_a_sas_which_loses_its_question_mark() {
        let variables = [("ARM_SAS_TOKEN", "?sig=x\n"), ("ARM_ACCESS_KEY", "key")];
        let secret = |variables| access(&[], variables).unwrap().secret.unwrap();
        assert_eq!(secret(&variables), AccountSecret::Key(Secret::new("key")));
        assert_eq!(
            secret(&variables[..1]),
            AccountSecret::Sas(Secret::new("sig=x"))
        );
    }

    #[test]
    fn the_tree_may_not_name_a_stranger_that_would_be_sent_a_secret() {
        let oidc = [("ARM_USE_OIDC", "true"), ("ARM_OIDC_REQUEST_TOKEN", "t")];
        let own_host = [("ARM_METADATA_HOST", "stack.invalid")];
        #[rustfmt::skip]
        let cases: [(&str, &str, Pairs<'_>, bool); 6] = [
            ("metadata_host", "management.azure.com", &[], true),
            ("metadata_host", "stack.invalid", &[], false),
            ("metadata_host", "stack.invalid", &own_host, true),
            ("oidc_request_url", "https://run.actions.githubusercontent.com/x", &oidc, true),
            ("oidc_request_url", "https://tokens.invalid", &oidc, false),
            ("msi_endpoint", "http://10.0.0.1", &[("ARM_USE_MSI", "1")], false),
        ];
        for (name, url, variables, is_trusted) in cases {
            let access = access(&[(name, url)], variables);
            assert_eq!(access.is_ok(), is_trusted, "{name} = {url}");
        }
    }
}
