//! A renamed unit's old state is left over only if the state at the successor is that unit's own.

use super::scene::*;
use crate::support::*;
use serde_json::{Value, json};

/// A state of this lineage and serial, with one resource of this name.
fn version(lineage: &str, serial: u64, resource: &str) -> String {
    let mut state: Value = serde_json::from_str(&state(&[resource])).unwrap();
    state["lineage"] = json!(lineage);
    state["serial"] = json!(serial);
    state.to_string()
}

#[test]
fn a_unit_that_takes_a_retired_units_name_finds_that_units_state_there() {
    let scene = web_and_queue();
    scene.units(&["queue-next"]);
    scene.deployed(&["queue-next"]);
    scene.delete(&["queue"]);
    scene.rename("queue-next", "queue");
    let expected = ["queue-next queue review"];
    assert_eq!(scene.findings("successor action"), expected);
    guarded_by(&scene, "renamed", "queue-next").says("the earlier unit queue left behind");
    bulk_destroy_takes_nothing(&scene);
}

#[test]
fn a_unit_that_takes_an_unused_name_has_made_the_state_there() {
    let scene = web_and_queue();
    scene.rename("queue", "broker");
    scene.deployed(&["broker"]);
    assert_eq!(scene.findings("successor action"), ["queue broker destroy"]);
    passes_guards(&scene, "--orphans");
}

#[test]
fn an_older_copy_at_the_successor_is_not_its_own_state() {
    let scene = web_and_queue();
    scene.rename("queue", "broker");
    scene.put(&key("queue"), &version("first", 9, "replacement"));
    scene.put(&key("broker"), &version("first", 4, "original"));
    assert_eq!(scene.findings("action"), ["queue review"]);
    guarded_by(&scene, "renamed", "queue").says("an older copy of this one");

    scene.put(&key("broker"), &version("second", 4, "original"));
    assert_eq!(scene.findings("action"), ["queue destroy"]);
}

#[test]
fn of_two_orphans_with_one_successor_only_the_later_is_moved() {
    let scene = web_and_queue();
    scene.rename("queue", "broker");
    scene.rename("broker", "bus");
    scene.put(&key("queue"), &version("first", 4, "original"));
    scene.put(&key("broker"), &version("first", 9, "replacement"));
    assert_eq!(scene.findings("action"), ["broker move", "queue review"]);
    scene.refused(&["renamed"], "move --unit queue --auto-approve");
    scene.ok("move --unit broker --auto-approve");
    assert_eq!(scene.names(), [key("bus"), key("queue"), key("web")]);
}

/// Writes a unit that makes one node pool.
fn write_pool(scene: &Scene, unit: &str, project: &str, name: &str) {
    let source = "terraform {\n  source = \"tfr:///acme/pool/google\"\n}\n";
    let inputs = format!("inputs = {{\n  project = {project:?}\n  name = {name:?}\n}}\n");
    scene.write_unit(unit, &format!("{source}{inputs}"));
}

#[test]
fn a_successor_in_another_project_is_doubted_and_one_with_other_names_is_pointed_out() {
    let cases = [
        ("shop", "dev-pool", "move", "start from nothing."),
        ("shop", "next-pool", "move", "may replace them."),
        ("shop-next", "dev-pool", "review", "another project"),
    ];
    for (project, name, action, reason) in cases {
        let scene = without_engine();
        write_pool(&scene, "dev/pool", "shop", "dev-pool");
        scene.commit();
        scene.put(&key("dev/pool"), &state(&["dev-pool"]));
        write_pool(&scene, "next/pool", project, name);
        scene.delete(&["dev"]);

        let finding = &scene.json("plan")["findings"][0];
        assert_eq!(finding["action"], action, "{finding}");
        assert!(
            finding["reason"].as_str().unwrap().contains(reason),
            "{finding}"
        );
    }
}

#[test]
fn a_unit_that_takes_a_renamed_units_folder_is_warned_of_its_state() {
    const WARNING: &str = "db has the address that db-old had";
    let mut scene = without_engine();
    write_pool(&scene, "db", "shop", "orders");
    scene.commit();
    deployed_days_ago(&scene, "db", 2);
    commit_days_ago(&mut scene, 1);
    scene.move_folder("db", "db-old");
    scene.write_unit(
        "db",
        "terraform {\n  source = \"tfr:///acme/sql/google\"\n}\n",
    );
    scene.commit();
    scene.ok("plan").says(WARNING);

    scene.deployed(&["db", "db-old"]);
    let settled = scene.ok("plan").to_string();
    assert!(!settled.contains(WARNING), "{settled}");
}

#[test]
fn forgetting_a_renamed_units_state_says_what_its_successor_loses() {
    let scene = web_and_queue();
    scene.rename("web", "site");
    scene
        .ok("forget --unit web --dry-run")
        .says("site has no state yet");
}
