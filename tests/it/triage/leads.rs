//! Whom to ask about a finding, how old it is, and what in it may bill.

use super::old_bucket;
use crate::support::*;
use serde_json::{Value, json};

fn finding_of(scene: &Scene, unit: &str) -> Value {
    let report = scene.json("plan");
    let mut findings = items(&report["findings"]).iter();
    findings.find(|it| it["unit"] == unit).unwrap().clone()
}

#[test]
fn a_finding_has_its_removal_owners_last_write_and_billable_instances() {
    let scene = old_bucket();
    let gpu = finding_of(&scene, "ml/gpu");
    assert_eq!(gpu["owners"], json!(["@acme/research"]));
    assert_eq!(gpu["billable"], json!(["google_container_node_pool.r0"]));
    assert_eq!(gpu["removal"]["subject"], "Retire the <b>trial</b>");
    assert!(gpu["written"].as_str().unwrap().ends_with('Z'));
    let free = finding_of(&scene, "access/team1");
    assert_eq!(
        (&free["owners"], &free["billable"]),
        (&json!(["@acme/platform"]), &json!([]))
    );
}

#[test]
fn owners_are_todays_unless_the_folders_entry_has_gone() {
    let scene = old_bucket();
    for (text, expected) in [
        (
            "\u{feff}* @acme/platform\r\n/ml/ @acme/science\r\n",
            "@acme/science",
        ),
        ("* @acme/platform\n", "@acme/research"),
        (
            "* @acme/platform\n/ml/gpu/ @acme/hardware\n",
            "@acme/hardware",
        ),
    ] {
        scene.write(".github/CODEOWNERS", text);
        assert_eq!(finding_of(&scene, "ml/gpu")["owners"], json!([expected]));
    }
}

#[test]
fn only_show_prints_an_id_and_never_one_that_repeats_a_secret() {
    let scene = old_bucket();
    let disk = |name| json!({"id": format!("projects/acme/zones/us-east1-b/disks/{name}"), "name": name, "size": 4711});
    let text = state_of(&[
        ("google_compute_disk", disk("plain")),
        ("google_compute_disk", disk("hushed")),
        ("google_compute_disk", disk("veiled")),
        ("random_string", json!({"id": "hushed"})),
    ]);
    let mut state: Value = serde_json::from_str(&text).unwrap();
    let marked = json!([[{"type": "get_attr", "value": "name"}]]);
    state["resources"][1]["instances"][0]["sensitive_attributes"] = marked;
    state["outputs"] = json!({"o": {"value": "veiled", "type": "string", "sensitive": true}});
    scene.put(&key("ml/gpu"), &state.to_string());

    let id = "projects/acme/zones/us-east1-b/disks/plain";
    let shown = scene.ok("show --unit ml/gpu");
    let shown = shown.says(&format!("project acme, place us-east1-b, id {id}"));
    let json = scene.json("show --unit ml/gpu");
    assert_eq!(json["states"][0]["instances"][0]["id"], id);
    for text in [shown.out, json.to_string()] {
        for hidden in ["hushed", "veiled", "size"] {
            assert!(!text.contains(hidden), "{text}");
        }
    }
    for format in ["text", "json", "markdown", "github", "html"] {
        let report = scene.ok(&format!("plan --details --format {format}")).out;
        assert!(
            !report.contains("us-east1") && !report.contains("hushed"),
            "{report}"
        );
    }
}

#[test]
fn a_renamed_unit_with_other_inputs_may_be_a_replacement() {
    let scene = Scene::new();
    let config = |size: &str| {
        let same = "name = \"orders\"\n tier = \"gold\"\n engine = \"postgres\"\n team = \"shop\"";
        format!("terraform {{ source = \"git::x\" }}\ninputs = {{\n {same}\n size = {size:?}\n}}\n")
    };
    scene.write_unit("old", &config("small"));
    scene.commit();
    scene.deployed(&["old"]);
    scene.move_folder("old", "new");
    assert!(!scene.ok("plan").out.contains("replacement"));
    scene.write_unit("new", &config("large"));
    let reason = finding_of(&scene, "old")["reason"].to_string();
    assert!(
        reason.contains("changed (size), so it may be a replacement"),
        "{reason}"
    );
}
