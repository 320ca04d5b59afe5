//! A unit that history calls deleted, while a live one may be waiting for its state.

use super::scene::*;
use crate::support::*;
use serde_json::{Value, json};

const BILLING: &str = r#"
terraform {
  source = "tfr:///acme/postgres/google?version=4.1.0"
}
inputs = {
  name      = "billing-ledger"
  tier      = "db-custom-8-32768"
  databases = ["invoices", "refunds"]
}
"#;

/// Writes a unit whose own `main.tf` has one node pool for each name.
fn write_pools(scene: &Scene, unit: &str, names: &[&str]) {
    let pool = |name: &&str| {
        format!(
            "resource \"google_container_node_pool\" \"{name}\" {{\n  name = \"acme-{name}\"\n}}\n"
        )
    };
    let module: String = names.iter().map(pool).collect();
    scene.write_unit(unit, "");
    scene.write(&format!("{unit}/main.tf"), &module);
}

/// Gives a unit a state with one resource for each name, at an address of that name.
fn track(scene: &Scene, unit: &str, names: &[&str]) {
    let mut state: Value = serde_json::from_str(&state(names)).unwrap();
    for (position, name) in names.iter().enumerate() {
        state["resources"][position]["name"] = json!(name);
    }
    scene.put(&key(unit), &state.to_string());
}

/// `billing` was copied to `ledger` in one commit and deleted in a later one.
fn copied_and_then_deleted() -> Scene {
    let scene = web_and_queue();
    scene.write_unit("billing", BILLING);
    scene.commit();
    scene.deployed(&["billing"]);
    scene.write_unit("ledger", BILLING);
    scene.commit();
    scene.units(&["mail"]);
    scene.delete(&["billing"]);
    scene
}

#[test]
fn a_copy_is_an_heir_until_it_has_resources_of_its_own() {
    let scene = copied_and_then_deleted();
    let waiting = [r#"billing deleted review ["ledger"]"#];
    assert_eq!(scene.findings("status action candidates"), waiting);

    scene.emptied(&["ledger"]);
    assert_eq!(scene.findings("status action candidates"), waiting);

    scene.deployed(&["ledger"]);
    let left_over = ["billing deleted destroy []"];
    assert_eq!(scene.findings("status action candidates"), left_over);
    passes_guards(&scene, "--orphans");
}

#[test]
fn an_heir_stops_a_destroy_and_the_move_that_is_offered_settles_it() {
    let scene = copied_and_then_deleted();
    bulk_destroy_takes_nothing(&scene);
    let offered = format!("move --unit gs://{BUCKET}/{} --to ledger", key("billing"));
    guarded_by(&scene, "renamed", "billing").says(&offered);

    scene.ok(&format!("{offered} --auto-approve"));
    assert_eq!(scene.names(), [key("ledger"), key("queue"), key("web")]);
}

#[test]
fn a_new_unit_that_is_nothing_like_the_deleted_one_is_no_heir() {
    let scene = web_and_queue();
    scene.remove_folder("queue");
    scene.write_unit("billing", BILLING);
    scene.commit();
    assert_eq!(scene.findings("action candidates"), ["queue destroy []"]);
    passes_guards(&scene, "--orphans");
}

#[test]
fn the_parts_of_a_split_are_heirs_until_they_track_all_its_resources() {
    let scene = web_and_queue();
    write_pools(&scene, "events", &["orders", "clicks"]);
    scene.commit();
    track(&scene, "events", &["orders", "clicks"]);
    scene.remove_folder("events");
    write_pools(&scene, "events/orders", &["orders"]);
    write_pools(&scene, "events/clicks", &["clicks"]);
    scene.commit();
    let both_waiting = [r#"events review ["events/clicks","events/orders"]"#];
    assert_eq!(scene.findings("action candidates"), both_waiting);
    guarded_by(&scene, "renamed", "events");

    track(&scene, "events/orders", &["orders"]);
    assert_eq!(scene.findings("action"), ["events review"]);

    track(&scene, "events/clicks", &["clicks"]);
    assert_eq!(scene.findings("action"), ["events forget"]);
}

#[test]
fn a_unit_that_always_lay_under_the_deleted_one_is_no_part_of_a_split() {
    let scene = web_and_queue();
    write_pools(&scene, "events", &["orders"]);
    write_pools(&scene, "events/audit", &["audit"]);
    scene.commit();
    track(&scene, "events", &["orders"]);
    track(&scene, "events/audit", &["audit"]);
    scene.git("rm -q events/terragrunt.hcl events/main.tf");
    scene.commit();
    assert_eq!(scene.findings("action candidates"), ["events destroy []"]);
}

#[test]
fn a_unit_that_gained_the_deleted_units_resources_is_an_heir() {
    let cases = [
        ("clicks", r#"tracking review ["events"]"#),
        ("refunds", "tracking destroy []"),
    ];
    for (gained, expected) in cases {
        let scene = web_and_queue();
        write_pools(&scene, "events", &["orders"]);
        write_pools(&scene, "tracking", &["clicks"]);
        scene.commit();
        track(&scene, "events", &["orders"]);
        track(&scene, "tracking", &["clicks"]);
        write_pools(&scene, "events", &["orders", gained]);
        scene.delete(&["tracking"]);
        assert_eq!(scene.findings("action candidates"), [expected]);
    }
}
