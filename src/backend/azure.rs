//! The `azurerm` backend. A unit owns a key, which is the name of its default workspace's state.
//! Another workspace adds `env:<workspace>` to it. A lock is a lease on the state, not an object.

use super::address::{Address, Bucket};
use super::block::BackendBlock;
use super::naming::{Arguments, DEFAULT_WORKSPACE, Reading};
use super::settings::{BackendSettings, Setting};

const WORKSPACE_MARK: &str = "env:";

/// The arguments that hold for one storage account only.
pub const ACCOUNT_ARGUMENTS: &[&str] = &["access_key", "resource_group_name", "sas_token"];
/// The arguments that name a file.
pub const FILE_ARGUMENTS: &[&str] = &[
    "client_certificate_path",
    "client_id_file_path",
    "client_secret_file_path",
    "oidc_token_file_path",
];
const SIGN_IN_ARGUMENTS: &[&str] = &[
    "ado_pipeline_service_connection_id",
    "client_certificate",
    "client_certificate_password",
    "client_id",
    "client_secret",
    "environment",
    "metadata_host",
    "msi_endpoint",
    "oidc_request_token",
    "oidc_request_url",
    "oidc_token",
    "subscription_id",
    "tenant_id",
    "use_aks_workload_identity",
    "use_azuread_auth",
    "use_cli",
    "use_msi",
    "use_oidc",
];

pub(super) const ARGUMENTS: Arguments = Arguments {
    kind: "azurerm",
    bucket: &["storage_account_name", "container_name"],
    key: "key",
    default_key: None,
    access: &[ACCOUNT_ARGUMENTS, FILE_ARGUMENTS, SIGN_IN_ARGUMENTS],
};

/// Returns the two names that make up a bucket: the storage account's, and the container's.
pub fn account_and_container(bucket: &Bucket) -> (&str, &str) {
    bucket.name.split_once('/').unwrap_or((&bucket.name, ""))
}

pub(super) fn state_name(key: &str, workspace: &str) -> String {
    if workspace == DEFAULT_WORKSPACE {
        return key.into();
    }
    [key, WORKSPACE_MARK, workspace].concat()
}

/// Any name may be a key, so a name that ends in a workspace can be read in several ways.
pub(super) fn readings(name: &str) -> Vec<Reading<'_>> {
    if name.is_empty() {
        return Vec::new();
    }
    let mut readings = vec![Reading::whole(name)];
    for (start, _) in name.match_indices(WORKSPACE_MARK) {
        let key = &name[..start];
        let workspace = &name[start + WORKSPACE_MARK.len()..];
        let is_named = !["", DEFAULT_WORKSPACE].contains(&workspace) && !workspace.contains('/');
        if !key.is_empty() && is_named {
            readings.push(Reading { key, workspace });
        }
    }
    readings
}

/// Returns the backend block that leads an engine to a key.
pub fn block_for(key: &Address, settings: BackendSettings) -> BackendBlock {
    let (account, container) = account_and_container(&key.bucket);
    let mut arguments = settings.arguments;
    arguments.insert("storage_account_name", Setting::Text(account.into()));
    arguments.insert("container_name", Setting::Text(container.into()));
    arguments.insert("key", Setting::Text(key.object.clone()));
    BackendBlock {
        kind: ARGUMENTS.kind,
        arguments,
        replaced_variables: &[],
    }
}
