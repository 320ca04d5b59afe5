//! State files and locks, and the names that they have in the bucket.

use super::files::read_project_file;
use serde_json::{Value, json};

/// A lock that someone else's apply holds.
pub const LOCK: &str = r#"{
  "ID": "x",
  "Operation": "OperationTypeApply",
  "Who": "ci@runner",
  "Created": "2020-01-01T00:00:00Z"
}"#;

/// The name of a unit's default state, under the `root.hcl` of `Scene::new`.
pub fn key(unit: &str) -> String {
    format!("live/{unit}/default.tfstate")
}

/// The name of the lock on the state that [`key`] names.
pub fn lock_key(unit: &str) -> String {
    format!("live/{unit}/default.tflock")
}

/// A state with a lineage of its own, and one resource for each pair of a type and attributes.
///
/// The resources are named `r0`, `r1` and so on.
pub fn state_of(resources: &[(&str, Value)]) -> String {
    let resource = |(index, (kind, attributes)): (usize, &(&str, Value))| {
        json!({
            "mode": "managed",
            "type": kind,
            "name": format!("r{index}"),
            "provider": r#"provider["registry.opentofu.org/hashicorp/google"]"#,
            "instances": [{"attributes": attributes}],
        })
    };
    let resources: Vec<Value> = resources.iter().enumerate().map(resource).collect();
    let state = json!({
        "version": 4,
        "serial": 3,
        "lineage": uuid::Uuid::new_v4().to_string(),
        "outputs": {},
        "resources": resources,
    });
    state.to_string()
}

/// A state with one node pool for each name. Each has the secret `s3cr3t` among its attributes.
///
/// Two states that are given the same name track the same resource.
pub fn state(pools: &[&str]) -> String {
    let pool = |name| {
        let id = format!("projects/p/clusters/c/nodePools/{name}");
        let attributes = json!({"id": id, "token": "s3cr3t"});
        ("google_container_node_pool", attributes)
    };
    let pools: Vec<_> = pools.iter().map(pool).collect();
    state_of(&pools)
}

/// A state that OpenTofu has encrypted.
pub fn encrypted_state() -> String {
    read_project_file("fixtures/states/encrypted.tfstate")
}
