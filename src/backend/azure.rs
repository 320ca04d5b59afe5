//! The `azurerm` backend. A unit owns a key, which is the name of its default workspace's state.
//! Another workspace adds `env:<workspace>` to it. A lock is a lease on the state, not an object.

use super::naming::{Arguments, DEFAULT_WORKSPACE, Reading};

const WORKSPACE_MARK: &str = "env:";

pub const ARGUMENTS: Arguments = Arguments {
    kind: "azurerm",
    bucket: &["storage_account_name", "container_name"],
    key: "key",
    default_key: None,
    access: &[],
};

pub fn state_name(key: &str, workspace: &str) -> String {
    if workspace == DEFAULT_WORKSPACE {
        return key.into();
    }
    [key, WORKSPACE_MARK, workspace].concat()
}

/// Any name may be a key, so a name that ends in a workspace can be read in several ways.
pub fn readings(name: &str) -> Vec<Reading<'_>> {
    let mut readings = vec![Reading::whole(name)];
    for (start, _) in name.match_indices(WORKSPACE_MARK) {
        let key = &name[..start];
        let workspace = &name[start + WORKSPACE_MARK.len()..];
        if !key.is_empty() && !workspace.is_empty() && !workspace.contains('/') {
            readings.push(Reading { key, workspace });
        }
    }
    readings
}
