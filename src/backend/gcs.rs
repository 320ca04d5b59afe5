//! The `gcs` backend. A unit owns a folder, which holds one object for each workspace.
//!
//! A key is that folder's name, and is empty or ends in a slash.

use super::address::Address;
use super::block::BackendBlock;
use super::naming::{Arguments, Reading};
use super::settings::Setting;
use crate::hcl::{ANY_TEXT, clean_slash_path};
use std::collections::BTreeMap;

const STATE_SUFFIX: &str = ".tfstate";
const LOCK_SUFFIX: &str = ".tflock";
/// The names of all states and locks, as a glob that GCS understands.
pub const STATES_AND_LOCKS: &str = "**.{tfstate,tflock}";

/// The variable that stands in for the `encryption_key` argument.
pub const KEY_VARIABLE: &str = "GOOGLE_ENCRYPTION_KEY";
/// The variable that stands in for the `kms_encryption_key` argument.
pub const KMS_KEY_VARIABLE: &str = "GOOGLE_KMS_ENCRYPTION_KEY";

pub(super) const ARGUMENTS: Arguments = Arguments {
    kind: "gcs",
    bucket: &["bucket"],
    key: "prefix",
    default_key: Some(""),
    access: &[&[
        "access_token",
        "credentials",
        "encryption_key",
        "impersonate_service_account",
        "impersonate_service_account_delegates",
        "kms_encryption_key",
        "storage_custom_endpoint",
        "universe_domain",
    ]],
};

/// Returns the folder that the engines use for a `prefix`, which they clean like a path.
pub(super) fn key_for_prefix(prefix: &str) -> String {
    let prefix = prefix.trim_start_matches('/');
    let prefix = match prefix.rsplit_once("/..") {
        // A `..` after a hole could undo any number of folders.
        Some((before, after)) if before.contains(ANY_TEXT) => format!("{ANY_TEXT}{after}"),
        _ => prefix.into(),
    };
    match clean_slash_path(&format!("./{prefix}")) {
        top if top == "." => String::new(),
        folder => folder + "/",
    }
}

/// Returns the key of a folder, whose name may be given with or without its last slash.
pub(super) fn key_at(folder: &str) -> String {
    match folder.trim_matches('/') {
        "" => String::new(),
        folder => format!("{folder}/"),
    }
}

/// Returns the usual spelling of a key. Terragrunt on Windows writes backslashes for slashes.
pub(super) fn usual_spelling(key: &str) -> String {
    key.replace('\\', "/")
}

pub(super) fn state_name(key: &str, workspace: &str) -> String {
    [key, workspace, STATE_SUFFIX].concat()
}

pub(super) fn reading(name: &str) -> Option<Reading<'_>> {
    let stem = name.strip_suffix(STATE_SUFFIX)?;
    let key_length = stem.rfind('/').map_or(0, |slash| slash + 1);
    let (key, workspace) = stem.split_at(key_length);
    Some(Reading { key, workspace })
}

/// Whether an object's name fits [`STATES_AND_LOCKS`].
pub fn is_state_or_lock(address: &Address) -> bool {
    address.object.ends_with(STATE_SUFFIX) || address.object.ends_with(LOCK_SUFFIX)
}

/// Returns the object that locks a state.
pub fn lock_of(state: &Address) -> Address {
    let name = &state.object;
    let stem = name.strip_suffix(STATE_SUFFIX).unwrap_or(name);
    state.bucket.object([stem, LOCK_SUFFIX].concat())
}

/// Returns the name of the state that an object locks, if it is a lock.
pub(super) fn locked_name(name: &str) -> Option<String> {
    Some([name.strip_suffix(LOCK_SUFFIX)?, STATE_SUFFIX].concat())
}

/// Returns the backend block that leads an engine to a state.
///
/// `access` must name the key that the state is really under, or none. The block replaces the
/// variables that could name another.
pub fn block_for(state: &Address, access: BTreeMap<&'static str, Setting>) -> BackendBlock {
    let mut arguments = access;
    arguments.insert("bucket", Setting::Text(state.bucket.name.clone()));
    arguments.insert("prefix", Setting::Text(state.folder().into()));
    BackendBlock {
        kind: ARGUMENTS.kind,
        arguments,
        replaced_variables: &[KEY_VARIABLE, KMS_KEY_VARIABLE],
    }
}
