//! The `s3` backend. A unit owns a key, which is the name of its default workspace's state. Its
//! other workspaces lie in another folder: `<workspace_key_prefix>/<workspace>/<key>`.

use super::naming::{Arguments, DEFAULT_WORKSPACE, Reading};
use crate::hcl::clean_slash_path;

const LOCK_SUFFIX: &str = ".tflock";

pub const WORKSPACE_PREFIX_ARGUMENT: &str = "workspace_key_prefix";
pub const DEFAULT_WORKSPACE_PREFIX: &str = "env:";

pub const ARGUMENTS: Arguments = Arguments {
    kind: "s3",
    bucket: &["bucket"],
    key: "key",
    default_key: None,
    access: &[],
};

/// Returns the spelling that a key has in a named workspace, where it is cleaned like a path.
pub fn usual_spelling(key: &str) -> String {
    clean_slash_path(key)
}

pub fn state_name(workspace_prefix: &str, key: &str, workspace: &str) -> String {
    if workspace == DEFAULT_WORKSPACE {
        return key.into();
    }
    clean_slash_path(&format!("./{workspace_prefix}/{workspace}/{key}"))
}

/// Any name may be a key, so a name under the workspace prefix can be read in two ways.
pub fn readings<'a>(workspace_prefix: &str, name: &'a str) -> Vec<Reading<'a>> {
    if name.ends_with(LOCK_SUFFIX) || name.ends_with('/') {
        return Vec::new();
    }
    let mut readings = vec![Reading::whole(name)];
    let below_prefix = match workspace_prefix {
        "" => Some(name),
        prefix => name
            .strip_prefix(prefix)
            .and_then(|rest| rest.strip_prefix('/')),
    };
    if let Some((workspace, key)) = below_prefix.and_then(|rest| rest.split_once('/')) {
        readings.push(Reading { key, workspace });
    }
    readings
}

/// Returns the name of a state's lock file. Unlike on GCS, the suffix is added to the whole name.
pub fn lock_name(state: &str) -> String {
    [state, LOCK_SUFFIX].concat()
}

/// Returns the name of the state that an object locks, if it is a lock file.
pub fn locked_name(name: &str) -> Option<String> {
    name.strip_suffix(LOCK_SUFFIX).map(String::from)
}
