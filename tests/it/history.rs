//! What git's history says of each orphan: when it went, and what its successor is.

use crate::support::*;
use std::fs;

fn two_pools() -> Scene {
    let scene = Scene::new();
    scene.units(&["gke/aaa", "gke/bbb"]);
    scene.deployed(&["gke/aaa", "gke/bbb"]);
    scene
}

#[test]
fn a_chain_of_renames_ends_at_a_live_unit_or_in_a_deletion() {
    let scene = two_pools();
    let first = scene.rename("gke/bbb", "gke/ccc");
    scene.move_folder("gke/ccc", "ddd");
    let expected = [format!("gke/bbb renamed ddd {first}")];
    assert_eq!(scene.findings("status successor commit"), expected);

    scene.commit();
    scene.delete(&["ddd"]);
    assert_eq!(scene.findings("status successor"), ["gke/bbb deleted null"]);

    // A new unit that shares only the `include` block is no successor.
    fs::remove_file(scene.repo.join("gke/aaa/terragrunt.hcl")).unwrap();
    scene.write_unit("other", "");
    assert_eq!(scene.findings("status commit")[0], "gke/aaa deleted null");
}

#[test]
fn a_path_that_is_used_again_does_not_break_a_chain() {
    let scene = two_pools();
    scene.rename("gke/bbb", "b");
    scene.rename("b", "c");
    scene.units(&["b"]);
    assert_eq!(scene.findings("successor"), ["gke/bbb c"]);
}

#[test]
fn an_edited_unit_is_renamed_but_a_tie_is_not_guessed() {
    let scene = two_pools();
    let pool = |name: &str| {
        format!(
            r#"
            terraform {{
              source = "../m"
            }}
            inputs = {{
              name = "{name}"
              size = 3
              zone = "b"
            }}
            "#
        )
    };
    scene.write_unit("gke/bbb", &pool("bbb"));
    scene.commit();

    scene.remove_folder("gke/bbb");
    scene.write_unit("gke/ccc", &pool("ccc"));
    assert_eq!(scene.findings("successor"), ["gke/bbb gke/ccc"]);
    scene.fails("move --unit bbb --auto-approve", "--to gke/ccc");

    scene.write_unit("gke/ddd", &pool("ddd"));
    assert_eq!(scene.findings("status"), ["gke/bbb deleted"]);
    scene.ok("plan").says("may live on in gke/ccc, gke/ddd");
}

#[test]
fn a_unit_born_and_removed_inside_a_merged_branch() {
    let scene = two_pools();
    scene.git("switch -q -c feature");
    scene.units(&["trial"]);
    scene.deployed(&["trial"]);
    scene.git("switch -q main");
    assert_eq!(scene.findings("status orphan"), ["trial on-branch false"]);

    scene.git("switch -q feature");
    let removal = scene.delete(&["trial", "gke/bbb"]);
    scene.git("switch -q main");
    scene.units(&["dns"]);
    scene.git("merge -q --no-ff -m merge feature");
    let expected = [
        format!("gke/bbb deleted {removal}"),
        format!("trial deleted {removal}"),
    ];
    assert_eq!(scene.findings("status commit"), expected);
}

#[test]
fn any_file_that_an_address_reads_can_re_key_a_unit() {
    let scene = two_pools();
    let prefix = r#"${yamldecode(file("space.yaml")).name}/${path_relative_to_include()}"#;
    scene.write("root.hcl", &root_config(prefix));
    scene.write("space.yaml", "name: live\n");
    scene.commit();

    scene.write("space.yaml", "name: v2\n");
    let new_space = scene.commit();
    scene.put("v2/gke/aaa/default.tfstate", &state(&[]));

    scene.write(
        "gke/root.hcl",
        &root_config("v3/${path_relative_to_include()}"),
    );
    let nearer_root = scene.commit();

    let expected = [
        format!("gke/aaa gke/aaa {new_space}"),
        format!("gke/bbb gke/bbb {new_space}"),
        format!("v2/gke/aaa gke/aaa {nearer_root}"),
    ];
    assert_eq!(scene.findings("successor commit"), expected);
}

#[test]
fn stack_units_are_dropped_and_renamed_in_their_stack_file() {
    let scene = two_pools();
    let unit = |path: &str, size: u32| {
        format!(
            r#"
            unit "{path}" {{
              source = "../catalog"
              path   = "{path}"
              values = {{ size = {size} }}
            }}
            "#
        )
    };
    scene.write_unit("catalog", "");
    scene.write("eu/terragrunt.stack.hcl", &(unit("a", 1) + &unit("b", 2)));
    scene.commit();
    scene.deployed(&["eu/.terragrunt-stack/a", "eu/.terragrunt-stack/b"]);

    scene.write("eu/terragrunt.stack.hcl", &unit("c", 2));
    // An earlier `stack generate` has left this folder behind.
    scene.write_unit("eu/.terragrunt-stack/a", "");
    scene.commit();
    let expected = [
        "eu/.terragrunt-stack/a null",
        "eu/.terragrunt-stack/b eu/.terragrunt-stack/c",
    ];
    assert_eq!(scene.findings("successor"), expected);
}

#[test]
fn buckets_that_only_history_names_are_scanned_and_may_be_gone() {
    let scene = two_pools();
    scene.write("solo/terragrunt.hcl", &backend("solo", "x", ""));
    scene.write("lost/terragrunt.hcl", &backend("lost", "x", ""));
    scene.commit();
    scene.delete(&["solo", "lost"]);
    scene.gcs.put("solo", "x/default.tfstate", &state(&["x"]));

    assert_eq!(scene.findings("status"), ["gs://solo/x deleted"]);
    scene
        .run("check")
        .exits(2)
        .says("Only history names gs://lost, and it is gone");
}
