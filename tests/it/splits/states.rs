//! States that `state mv` can work on, made without an apply.

use crate::support::*;
use serde_json::{Value, json};

/// A state with a `terraform_data` of each name, and a lineage of its own. No two resources that
/// this makes are the same one.
pub fn state_with(names: &[&str]) -> String {
    let resource = |name: &&str| {
        json!({
            "mode": "managed",
            "type": "terraform_data",
            "name": name,
            "provider": r#"provider["terraform.io/builtin/terraform"]"#,
            "instances": [{"attributes": {"id": uuid::Uuid::new_v4().to_string()}}],
        })
    };
    let mut state: Value = serde_json::from_str(&state_of(&[])).unwrap();
    state["resources"] = names.iter().map(resource).collect();
    state.to_string()
}

/// Returns the sorted names of the resources in an object, or none if there is no such object.
pub fn names_at(scene: &Scene, object: &str) -> Vec<String> {
    let Some(text) = scene.objects().remove(object) else {
        return Vec::new();
    };
    let state: Value = serde_json::from_str(&text).unwrap();
    let names = column(&state["resources"], "name");
    let mut names: Vec<String> = names.iter().map(|it| it.as_str().unwrap().into()).collect();
    names.sort();
    names
}

/// The live units `shop`, which tracks `db` and `web`, `storage`, which tracks `files`, and
/// `database`, which has no state.
pub fn three_units(scene: Scene) -> Scene {
    scene.units(&["shop", "storage", "database"]);
    scene.put(&key("shop"), &state_with(&["db", "web"]));
    scene.put(&key("storage"), &state_with(&["files"]));
    scene
}

/// Returns the command that moves `db` from `shop` to a unit.
pub fn move_db_to(unit: &str) -> String {
    format!("move --unit shop --only terraform_data.db --to {unit} --auto-approve")
}
