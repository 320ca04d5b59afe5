//! `--parallelism`, which runs deleted units side by side.

use super::scene::scene;
use crate::support::engines::{data, file, on_destroy};
use crate::support::*;
use std::fs;

/// A module whose destruction waits until that of `other` has begun, and then runs a command.
fn meeting(own: &str, other: &str, then: &str) -> String {
    let wait = format!("for _ in $(seq 600); do [ -e CLOUD/{other} ] && break; sleep 0.1; done");
    let command = format!("touch CLOUD/{own}; {wait}; [ -e CLOUD/{other} ] && {then}");
    data(own, &on_destroy(&command))
}

/// `a` and `b` depend on `net`, and can be destroyed only at the same time.
fn two_on_net(end_of_b: &str) -> Scene {
    let scene = scene();
    fs::create_dir(scene.cloud()).unwrap();
    let output = "output \"id\" { value = 1 }\n";
    scene.deploy(
        "net",
        &(data("net", &on_destroy("echo net >> CLOUD/order")) + output),
        "",
    );
    let on_net = r#"
        dependency "net" { config_path = "../net" }
        inputs = { id = dependency.net.outputs.id }
    "#;
    scene.deploy("a", &meeting("a", "b", "echo app >> CLOUD/order"), on_net);
    scene.deploy("b", &meeting("b", "a", end_of_b), on_net);
    scene.delete(&["a", "b", "net"]);
    scene
}

fn order(scene: &Scene) -> String {
    fs::read_to_string(scene.cloud().join("order")).unwrap()
}

#[test]
#[ignore = "needs Terragrunt"]
fn units_are_destroyed_at_once_after_every_backup_and_before_what_they_depend_on() {
    let scene = two_on_net("echo app >> CLOUD/order");
    scene.gcs.heal();
    scene
        .ok("destroy --orphans --auto-approve --parallelism 3")
        .says("[a] terraform_data.a: Destruction complete")
        .says("[b] terraform_data.b: Destruction complete");
    assert_eq!(order(&scene), "app\napp\nnet\n");
    assert_eq!(scene.names(), NONE);
    scene.assert_nothing_left_behind();

    let mut writes = scene.gcs.requests();
    writes.retain(|it| matches!(it.op, "write" | "rewrite") && !it.object.ends_with(".tflock"));
    let backups_first = writes
        .iter()
        .take_while(|it| !it.object.ends_with(".tfstate"));
    assert_eq!(backups_first.count(), 3);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_failure_stops_only_the_units_that_wait_for_it() {
    let scene = two_on_net("false");
    let ran = scene.run("destroy --orphans --auto-approve --parallelism 2 --format json");
    let record = ran.exits(1).json();
    let outcome = |change: &serde_json::Value| format!("{} {}", change["unit"], change["outcome"]);
    let mut outcomes = Vec::from_iter(items(&record["changes"]).iter().map(outcome));
    outcomes.sort();
    assert_eq!(
        outcomes,
        [r#""a" "done""#, r#""b" "failed""#, r#""net" "skipped""#]
    );
    assert_eq!(order(&scene), "app\n");
    assert_eq!(scene.names(), [key("b"), key("net")]);
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn units_are_initialised_one_at_a_time_since_they_share_a_cache_of_providers() {
    let scene = scene();
    fs::create_dir(scene.cloud()).unwrap();
    let alone = r#"
        terraform {
          before_hook "alone" {
            commands = ["init"]
            execute  = ["sh", "-c", "mkdir CLOUD/busy && sleep 1 && rmdir CLOUD/busy"]
          }
        }
    "#;
    scene.deploy("a", &file("a", ""), alone);
    scene.deploy("b", &file("b", ""), alone);
    scene.delete(&["a", "b"]);

    scene.ok("destroy --orphans --auto-approve --parallelism 2");
    assert_eq!(scene.files(), NONE);
}
