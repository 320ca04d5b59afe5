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
