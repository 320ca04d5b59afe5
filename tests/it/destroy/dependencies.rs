//! The outputs of a deleted unit's dependencies, which may have moved or gone since.

use super::scene::scene;
use crate::support::engines::{data, file};
use crate::support::*;
use std::fs;

/// Deploys `net`, and `app`, whose hook writes the output that it is given to the file `seen`.
fn app_on_net(mocks: &str) -> Scene {
    let scene = scene();
    let output = "output \"names\" { value = { own = [\"real\"] } }\n";
    scene.deploy("net", &(file("net", "") + output), "");
    let config = format!(
        r#"
        dependency "net" {{
          config_path = "../net"
          {mocks}
        }}
        inputs = {{ name = dependency.net.outputs.names.own[0] }}
        terraform {{
          before_hook "tell" {{
            commands = ["plan", "destroy"]
            execute  = ["sh", "-c", "echo $TF_VAR_name >> CLOUD/seen"]
          }}
        }}
        "#
    );
    scene.deploy("app", &(data("x", "") + "variable \"name\" {}\n"), &config);
    scene.delete(&["app"]);
    scene
}

fn seen(scene: &Scene) -> String {
    fs::read_to_string(scene.cloud().join("seen")).unwrap()
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_renamed_dependency_gives_its_outputs_under_its_new_name_and_no_mocks() {
    let scene = app_on_net(r#"mock_outputs = { names = { own = ["mock"] } }"#);
    scene.rename("net", "alpha");
    scene.ok("move --unit net --auto-approve");

    scene
        .ok("destroy --unit app --dry-run")
        .says("net is alpha now");
    assert_eq!(scene.names(), [key("alpha"), key("app")]);

    // By their names alone, the dependency would go first.
    scene.delete(&["alpha"]);
    let record = scene.json("destroy --orphans --auto-approve");
    assert_eq!(column(&record["changes"], "unit"), ["app", "alpha"]);
    assert_eq!(seen(&scene), "real\nreal\nreal\n");
    assert_eq!(scene.names(), NONE);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_dependency_is_followed_through_a_block_where_history_pairs_nothing() {
    let scene = app_on_net("");
    scene.delete(&["net"]);
    scene.units(&["alpha"]);
    scene.write(
        ".tgorphan.hcl",
        "moved {\n  from = \"net\"\n  to = \"alpha\"\n}\n",
    );
    scene.commit();
    scene.ok("move --unit net --to alpha --auto-approve");

    scene
        .ok("destroy --unit app --dry-run")
        .says("net is alpha now");
    assert_eq!(seen(&scene), "real\n");
}

#[test]
#[ignore = "needs Terragrunt"]
fn mocks_that_are_meant_for_destroy_stand_in_for_a_dependency_that_is_gone() {
    let scene = app_on_net(
        r#"
        mock_outputs                            = { names = { own = ["mock", 1, null] } }
        mock_outputs_allowed_terraform_commands = ["destroy"]
        "#,
    );
    scene.delete(&["net"]);
    scene.ok("forget --unit net --auto-approve");

    scene
        .ok("destroy --unit app --auto-approve")
        .says("mocks stand in for these outputs of net: names");
    assert_eq!(seen(&scene), "mock\nmock\n");
    assert_eq!(scene.names(), NONE);
}
