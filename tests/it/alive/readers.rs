//! Those who read a target's state through `terraform_remote_state`.

use super::scene::*;
use crate::support::*;
use serde_json::{Value, json};

const FORGET: &str = "forget --unit old --auto-approve";

fn data_source(prefix: &str, more: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"it\" {{\nbackend = \"gcs\"\n{more}\n\
         config = {{ bucket = {BUCKET:?}, prefix = \"{prefix}\" }}\n}}\n"
    )
}

/// A state with the data source as the engines write it.
pub fn state_reading(prefix: &str) -> String {
    let config = json!({
        "value": {"bucket": BUCKET, "prefix": prefix},
        "type": ["object", {"bucket": "string", "prefix": "string"}],
    });
    let attributes = json!({"backend": "gcs", "config": config, "workspace": null});
    let text = state_of(&[("terraform_remote_state", attributes)]);
    let mut state: Value = serde_json::from_str(&text).unwrap();
    state["resources"][0]["mode"] = "data".into();
    state["resources"][0]["name"] = "it".into();
    state.to_string()
}

#[test]
fn a_state_that_has_read_the_target_stops_a_destroy_and_a_forget() {
    let scene = deleted_pool();
    scene.put(&key("app"), &state_reading("live/older"));
    assert_eq!(guards_against(&scene, "old"), NONE);

    scene.put(&key("app"), &state_reading("live/old"));
    assert_eq!(guards_against(&scene, "old"), ["dependents"]);
    scene.refused(&["dependents"], FORGET).says("by app.");

    // A reader that goes in the same change misses nothing.
    scene.units(&["dns"]);
    scene.delete(&["app"]);
    scene.ok(&format!("{FORGET} --unit app"));
}

#[test]
fn a_forget_only_warns_of_a_state_that_it_cannot_read() {
    let scene = deleted_pool();
    scene.put(&key("app"), &encrypted_state());
    scene.ok(FORGET).says("not searched");
}

#[test]
fn a_data_source_counts_before_it_is_applied() {
    let scene = deleted_pool();
    let module = format!(
        "variable \"unit\" {{}}\n{}",
        data_source("live/${var.unit}", "")
    );
    scene.write("modules/reader/main.tf", &module);
    scene.write_unit("app", "inputs = { units = [\"dns\", \"old\"] }\n");
    let call = "module \"reader\" {\nsource = \"../modules/reader\"\n\
                for_each = toset(var.units)\nunit = each.key\n}\n";
    scene.write("app/main.tf", call);
    scene.refused(&["dependents"], FORGET).says("by app.");

    for more in ["count = 0", "workspace = \"blue\""] {
        scene.write("app/main.tf", &data_source("live/old", more));
        assert_eq!(guards_against(&scene, "old"), NONE, "{more}");
    }
}

#[test]
fn an_address_that_is_partly_unknown_counts_until_the_state_tells() {
    let scene = deleted_pool();
    scene.write_unit("app", "");
    scene.write("app/main.tf", &data_source("${var.stage}/old", ""));
    assert_eq!(guards_against(&scene, "old"), ["dependents"]);

    scene.put(&key("app"), &state_reading("test/old"));
    assert_eq!(guards_against(&scene, "old"), NONE);
}
