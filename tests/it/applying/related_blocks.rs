//! What one block does to the guards of another.

use super::scene::*;
use crate::support::*;
use serde_json::{Value, json};

/// The state of a unit that has one resource, and reads the state of another.
fn state_reading(own: &str, other: &str) -> String {
    let config = json!({
        "value": {"bucket": BUCKET, "prefix": format!("live/{other}")},
        "type": ["object", {"bucket": "string", "prefix": "string"}],
    });
    let mut state: Value = serde_json::from_str(&state(&[own])).unwrap();
    let data_source = json!({
        "mode": "data",
        "type": "terraform_remote_state",
        "name": "it",
        "provider": r#"provider["terraform.io/builtin/terraform"]"#,
        "instances": [{"attributes": {"backend": "gcs", "config": config, "workspace": null}}],
    });
    state["resources"].as_array_mut().unwrap().push(data_source);
    state.to_string()
}

/// `app` depends on `net`, and `other` stands by.
fn app_on_net() -> Scene {
    let scene = Scene::new();
    scene.units(&["net", "other"]);
    scene.write_unit("app", &depends_on("../net"));
    scene.commit();
    scene.deployed(&["app", "net"]);
    publish(&scene);
    scene
}

#[test]
fn states_that_read_each_other_go_together_or_not_at_all() {
    let scene = pull_request(&["a", "b", "other"]);
    scene.put(&key("a"), &state_reading("a", "b"));
    scene.put(&key("b"), &state_reading("b", "a"));
    scene.delete(&["a", "b"]);
    declare(&scene, &[destroyed("a", ""), destroyed("b", "")]);
    assert_eq!(outcomes_of(&scene, REVIEW, 0), ["destroy planned"; 2]);

    declare(&scene, &[forgotten("a", ""), forgotten("b", "")]);
    merge(&scene);
    let unlocked = scene.everything();
    scene.put(&lock_key("a"), LOCK);
    scene.refused(&["locked", "dependents"], APPLY);
    scene.reset_buckets(BUCKET);
    scene.put_all(&unlocked);
    scene.ok(APPLY);
    assert_states(&scene, &["other"]);
}

#[test]
fn a_destroy_that_is_refused_keeps_what_it_depends_on() {
    let scene = app_on_net();
    scene.delete(&["app", "net"]);
    declare(&scene, &[destroyed("net", ""), destroyed("app", "")]);
    assert_eq!(outcomes_of(&scene, REVIEW, 0), ["destroy planned"; 2]);
    scene.put(&lock_key("app"), LOCK);
    let expected = ["destroy refused dependents", "destroy refused locked"];
    assert_eq!(outcomes_of(&scene, REVIEW, 2), expected);
}

#[test]
fn a_state_that_moves_is_alive_and_depends_on_what_its_new_unit_does() {
    let scene = app_on_net();
    scene.delete(&["app", "net"]);
    scene.write_unit("web", "");
    declare(&scene, &[moved("app", "web", ""), destroyed("net", "")]);
    assert_eq!(
        outcomes_of(&scene, REVIEW, 0),
        ["move planned", "destroy planned"]
    );

    scene.put(&key("app"), &state(&["app", "net"]));
    merge(&scene);
    let expected = ["destroy refused shared-resources", "move done"];
    assert_eq!(outcomes_of(&scene, APPLY, 1), expected);
    scene
        .refused(&["shared-resources"], APPLY)
        .says("live/web/");
}

#[test]
fn what_one_block_keeps_is_not_destroyed_by_another() {
    let scene = pull_request(&["a", "b", "other"]);
    scene.put(&key("b"), &state(&["a"]));
    scene.delete(&["a", "b"]);
    let keeping = destroyed("a", r#"keep = ["google_container_node_pool"]"#);
    declare(&scene, &[keeping, destroyed("b", "")]);
    let expected = ["destroy planned", "destroy refused shared-resources"];
    assert_eq!(outcomes_of(&scene, REVIEW, 2), expected);
}

#[test]
fn what_one_block_forgets_is_not_destroyed_by_another_in_this_run_or_the_next() {
    let scene = pull_request(&["a", "b", "c", "other"]);
    scene.put(&key("b"), &state(&["a"]));
    scene.delete(&["a", "b", "c"]);
    declare(
        &scene,
        &[forgotten("a", ""), destroyed("b", ""), forgotten("c", "")],
    );
    merge(&scene);
    let expected = [
        "forget held-up",
        "destroy refused shared-resources",
        "forget done",
    ];
    assert_eq!(outcomes_of(&scene, APPLY, 1), expected);
    scene.refused(&["shared-resources"], APPLY);
}

#[test]
fn a_forget_waits_for_the_destroy_that_needs_its_outputs() {
    let scene = app_on_net();
    scene.delete(&["app", "net"]);
    declare(&scene, &[forgotten("net", ""), destroyed("app", "")]);
    scene.put(&key("app"), &state_reading("app", "net"));
    assert_eq!(
        outcomes_of(&scene, REVIEW, 0),
        ["forget planned", "destroy planned"]
    );

    scene.deployed(&["app"]);
    scene.put(&lock_key("app"), LOCK);
    merge(&scene);
    scene
        .refused(&["locked"], APPLY)
        .says("forget net (held up)");
}

#[test]
fn two_blocks_cannot_fill_one_place() {
    let scene = pull_request(&["a", "b", "other"]);
    scene.delete(&["a", "b"]);
    let module = r#"resource "google_container_node_pool" "r0" {}"#;
    scene.write_unit("both", "");
    scene.write("both/main.tf", module);
    let only = r#"only = ["google_container_node_pool.r0"]"#;
    declare(&scene, &[moved("a", "both", only), moved("b", "both", "")]);
    let expected = ["move planned", "move-only refused occupied"];
    assert_eq!(outcomes_of(&scene, REVIEW, 2), expected);

    declare(
        &scene,
        &[moved("a", "both", only), moved("b", "both", only)],
    );
    let expected = ["move-only planned", "move-only refused occupied"];
    assert_eq!(outcomes_of(&scene, REVIEW, 2), expected);
}

#[test]
fn the_rest_of_a_state_waits_for_the_block_that_takes_a_part_of_it() {
    let scene = pull_request(&["other", "shop"]);
    scene.put(&key("shop"), &state(&["db", "web"]));
    scene.delete(&["shop"]);
    scene.write_unit("db", "");
    scene.write(
        "db/main.tf",
        r#"resource "google_container_node_pool" "r0" {}"#,
    );
    let only = r#"only = ["google_container_node_pool.r0"]"#;
    declare(&scene, &[destroyed("shop", ""), moved("shop", "db", only)]);
    let review = scene.json(REVIEW);
    let destroys = &review["blocks"][1]["changes"][0]["destroys"];
    assert_eq!(*destroys, json!(["google_container_node_pool.r1"]));

    merge(&scene);
    scene.put(&lock_key("db"), LOCK);
    scene
        .refused(&["locked"], APPLY)
        .says("destroy shop (held up)");
}

#[test]
fn a_state_that_only_blocks_empty_leaves_no_rest_to_move() {
    let scene = pull_request(&["other", "shop"]);
    scene.delete(&["shop"]);
    scene.units(&["db", "web"]);
    let only = r#"only = ["google_container_node_pool.r0"]"#;
    declare(
        &scene,
        &[moved("shop", "web", ""), moved("web", "db", only)],
    );
    assert_eq!(outcomes_of(&scene, REVIEW, 0), ["move-only planned"]);
}

#[test]
fn a_unit_is_destroyed_before_one_whose_state_it_reads() {
    let scene = pull_request(&["gke/a", "gke/b", "other"]);
    scene.delete(&["gke"]);
    declare(&scene, &[destroyed("gke", "")]);
    for [reader, read] in [["gke/a", "gke/b"], ["gke/b", "gke/a"]] {
        scene.deployed(&[read]);
        scene.put(&key(reader), &state_reading(reader, read));
        let changes = &scene.json(REVIEW)["blocks"][0]["changes"];
        assert_eq!(column(changes, "unit"), [reader, read]);
    }
}
