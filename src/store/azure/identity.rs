//! Builds the credential of an identity in Entra ID.

use super::access::{Identity, Proof};
use super::assertions::{Assertion, Certificate};
use super::errors::{sign_in_error, unusable_credentials};
use crate::base::Environment;
use crate::store::error::StoreResult;
use async_trait::async_trait;
use azure_core::cloud::{CloudConfiguration, CustomConfiguration};
use azure_core::credentials::TokenCredential;
use azure_core::http::policies::{Policy, PolicyResult};
use azure_core::http::{ClientOptions, Context, Request, RetryOptions, Transport};
use azure_identity::{
    AzureCliCredential, AzureCliCredentialOptions, AzurePipelinesCredential,
    AzurePipelinesCredentialOptions, ClientAssertionCredential, ClientAssertionCredentialOptions,
    ClientSecretCredential, ClientSecretCredentialOptions, ManagedIdentityCredential,
    ManagedIdentityCredentialOptions, UserAssignedId,
};
use std::process::Stdio;
use std::sync::Arc;
use url::Url;

/// Returns the options of a client that goes through `http`, and leaves the retries to us.
pub fn client_options(http: &reqwest::Client) -> ClientOptions {
    ClientOptions {
        transport: Some(Transport::new(Arc::new(http.clone()))),
        retry: RetryOptions::none(),
        ..ClientOptions::default()
    }
}

/// Returns the credential that signs in at the host `login`. It makes no request, and fails if
/// the settings are malformed.
pub fn credential(
    identity: &Identity,
    login: &str,
    http: &reqwest::Client,
) -> StoreResult<Arc<dyn TokenCredential>> {
    let mut cloud = CustomConfiguration::default();
    cloud.authority_host = login.into();
    let mut client_options = ClientOptions {
        cloud: Some(Arc::new(CloudConfiguration::Custom(cloud))),
        ..client_options(http)
    };
    let tenant = identity.tenant.clone().unwrap_or_default();
    let client = identity.client.clone().unwrap_or_default();
    let assertion = match &identity.proof {
        Proof::OidcToken(token) => Assertion::Token(token.clone()),
        Proof::OidcFile(file) => Assertion::File(file.clone()),
        Proof::OidcRequest(url, token) => {
            Assertion::Request(http.clone(), url.clone(), token.clone())
        }
        Proof::Certificate(archive, password) => {
            let token_service = format!("{login}/{tenant}/oauth2/v2.0/token");
            Assertion::Signed(Certificate::read(
                archive,
                password,
                &client,
                token_service,
            )?)
        }
        Proof::ClientSecret(secret) => {
            let secret = secret.expose().to_string().into();
            let options = ClientSecretCredentialOptions { client_options };
            return built(ClientSecretCredential::new(
                &tenant,
                client,
                secret,
                Some(options),
            ));
        }
        Proof::ServiceConnection(id, token) => {
            let token = token.expose().to_string();
            let credential_options = ClientAssertionCredentialOptions { client_options };
            let options = AzurePipelinesCredentialOptions { credential_options };
            return built(AzurePipelinesCredential::new(
                tenant,
                client,
                id,
                token,
                Some(options),
            ));
        }
        Proof::Managed(endpoint) => {
            let redirection = endpoint
                .clone()
                .map(|url| Arc::new(SendTo(url)) as Arc<dyn Policy>);
            client_options.per_call_policies.extend(redirection);
            return built(ManagedIdentityCredential::new(Some(
                ManagedIdentityCredentialOptions {
                    user_assigned_id: identity.client.clone().map(UserAssignedId::ClientId),
                    client_options,
                },
            )));
        }
        Proof::Cli => {
            return built(AzureCliCredential::new(Some(AzureCliCredentialOptions {
                tenant_id: identity.tenant.clone(),
                ..AzureCliCredentialOptions::default()
            })));
        }
    };
    let options = ClientAssertionCredentialOptions { client_options };
    built(ClientAssertionCredential::new(
        tenant,
        client,
        assertion,
        Some(options),
    ))
}

fn built<C: TokenCredential + 'static>(
    credential: azure_core::Result<Arc<C>>,
) -> StoreResult<Arc<dyn TokenCredential>> {
    Ok(credential.map_err(|error| sign_in_error(&error))?)
}

/// Asks `az` which subscription the user has chosen, as the engines do where none is set.
pub fn subscription_of_cli(environment: &Environment) -> StoreResult<String> {
    let missing =
        || unusable_credentials("no subscription is set, and `az account show` gives none");
    let program = which::which_in("az", environment.get("PATH"), "").map_err(|_| missing())?;
    let mut command = environment.command(program);
    command.args(["account", "show", "--output", "json"]);
    let output = command
        .stdin(Stdio::null())
        .output()
        .map_err(|_| missing())?;
    let account: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    account["id"].as_str().map(String::from).ok_or_else(missing)
}

/// Sends a request for a managed identity's token to the endpoint that the backend names.
#[derive(Debug)]
struct SendTo(Url);

#[async_trait]
impl Policy for SendTo {
    async fn send(
        &self,
        context: &Context,
        request: &mut Request,
        next: &[Arc<dyn Policy>],
    ) -> PolicyResult {
        let mut url = self.0.clone();
        url.set_query(request.url().query());
        *request.url_mut() = url;
        next[0].send(context, request, &next[1..]).await
    }
}
