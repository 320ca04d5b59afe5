//! The `s3` backend. A unit owns a key, which is the name of its default workspace's state. Its
//! other workspaces lie in another folder: `<workspace_key_prefix>/<workspace>/<key>`.

use super::address::Address;
use super::block::BackendBlock;
use super::holes::fits;
use super::naming::{Arguments, DEFAULT_WORKSPACE, Reading};
use super::settings::{BackendSettings, Setting};
use crate::hcl::clean_slash_path;

const LOCK_SUFFIX: &str = ".tflock";

pub(super) const WORKSPACE_PREFIX_ARGUMENT: &str = "workspace_key_prefix";
pub(super) const DEFAULT_WORKSPACE_PREFIX: &str = "env:";
/// The variable that stands in for the `sse_customer_key` argument.
pub const KEY_VARIABLE: &str = "AWS_SSE_CUSTOMER_KEY";

/// The arguments that say who signs in, and where.
const SIGN_IN_ARGUMENTS: &[&str] = &[
    "access_key",
    "allowed_account_ids",
    "assume_role",
    "assume_role_with_web_identity",
    "dynamodb_endpoint",
    "endpoint",
    "endpoints",
    "forbidden_account_ids",
    "force_path_style",
    "iam_endpoint",
    "profile",
    "region",
    "secret_key",
    "shared_config_files",
    "shared_credentials_file",
    "shared_credentials_files",
    "skip_credentials_validation",
    "skip_metadata_api_check",
    "skip_region_validation",
    "skip_requesting_account_id",
    "skip_s3_checksum",
    "sts_endpoint",
    "sts_region",
    "token",
    "use_dualstack_endpoint",
    "use_fips_endpoint",
    "use_path_style",
];
/// What older configurations have in place of `assume_role`.
pub const OLD_ROLE_ARGUMENTS: &[&str] = &[
    "assume_role_duration_seconds",
    "assume_role_policy",
    "assume_role_policy_arns",
    "assume_role_tags",
    "assume_role_transitive_tag_keys",
    "external_id",
    "role_arn",
    "session_name",
];
/// The arguments that say how one state is locked and stored. Only Terragrunt takes
/// `accesslogging_target_prefix` and `lock_table`.
pub const STORAGE_ARGUMENTS: &[&str] = &[
    "accesslogging_target_prefix",
    "acl",
    "dynamodb_table",
    "encrypt",
    "kms_key_id",
    "lock_table",
    "lock_tags",
    "sse_customer_key",
    "state_tags",
    "use_lockfile",
];
/// The attributes of a unit that name a role, which Terragrunt assumes before it runs the engine.
pub const TERRAGRUNT_ROLE_ATTRIBUTES: &[&str] = &[
    "iam_assume_role_duration",
    "iam_assume_role_session_name",
    "iam_role",
    "iam_web_identity_token",
];

pub(super) const ARGUMENTS: Arguments = Arguments {
    kind: "s3",
    bucket: &["bucket"],
    key: "key",
    default_key: None,
    access: &[SIGN_IN_ARGUMENTS, OLD_ROLE_ARGUMENTS, STORAGE_ARGUMENTS],
};

/// Returns the spelling that a key has in a named workspace, where it is cleaned like a path.
/// Terragrunt on Windows writes backslashes for slashes.
pub(super) fn usual_spelling(key: &str) -> String {
    clean_slash_path(&key.replace('\\', "/"))
}

pub(super) fn state_name(workspace_prefix: &str, key: &str, workspace: &str) -> String {
    if workspace == DEFAULT_WORKSPACE {
        return key.into();
    }
    clean_slash_path(&format!("./{workspace_prefix}/{workspace}/{key}"))
}

/// Any name may be a key, so a name under the workspace prefix can be read in two ways. The prefix
/// may have holes.
pub(super) fn readings<'a>(workspace_prefix: &str, name: &'a str) -> Vec<Reading<'a>> {
    if name.is_empty() || name.ends_with(LOCK_SUFFIX) || name.ends_with('/') {
        return Vec::new();
    }
    let mut readings = vec![Reading::whole(name)];
    let after_slashes = name.match_indices('/').map(|(slash, _)| (slash, slash + 1));
    for (prefix_end, rest_start) in [(0, 0)].into_iter().chain(after_slashes) {
        if fits(workspace_prefix, &name[..prefix_end])
            && let Some((workspace, key)) = name[rest_start..].split_once('/')
            && !["", DEFAULT_WORKSPACE].contains(&workspace)
        {
            readings.push(Reading { key, workspace });
        }
    }
    readings
}

/// Returns a state's lock file. Unlike on GCS, the suffix is added to the whole name.
pub fn lock_of(state: &Address) -> Address {
    state.bucket.object([&state.object, LOCK_SUFFIX].concat())
}

/// Returns the name of the state that an object locks, if it is a lock file.
pub(super) fn locked_name(name: &str) -> Option<String> {
    name.strip_suffix(LOCK_SUFFIX).map(String::from)
}

/// Returns the backend block that leads an engine to a key.
///
/// `settings` must name the customer's key that the state is really under, or none. The block
/// replaces the variable that could name another.
pub fn block_for(key: &Address, workspace_prefix: &str, settings: BackendSettings) -> BackendBlock {
    let mut arguments = settings.arguments;
    arguments.insert("bucket", Setting::Text(key.bucket.name.clone()));
    arguments.insert("key", Setting::Text(key.object.clone()));
    arguments.insert(
        WORKSPACE_PREFIX_ARGUMENT,
        Setting::Text(workspace_prefix.into()),
    );
    BackendBlock {
        kind: ARGUMENTS.kind,
        arguments,
        replaced_variables: &[KEY_VARIABLE],
    }
}
