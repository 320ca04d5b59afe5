//! Blocks that need Terragrunt and an engine.

use super::scene::*;
use crate::support::engines::{data, file, on_destroy};
use crate::support::*;
use serde_json::json;

const READS_NET: &str = r#"
dependency "net" {
  config_path = "../net"
}
inputs = { name = dependency.net.outputs.name }
"#;

#[test]
#[ignore = "needs Terragrunt"]
fn dependents_go_first_across_blocks_and_each_block_keeps_and_lifts_its_own() {
    let scene = Scene::new().with_engines();
    scene.units(&["other"]);
    let logged = |name: &str| data("it", &on_destroy(&format!("echo {name} >> CLOUD/log")));
    scene.deploy("net", "output \"name\" {\n  value = \"n\"\n}\n", "");
    scene.deploy(
        "db",
        &(logged("db") + &file("disk", "")),
        "prevent_destroy = true\n",
    );
    scene.deploy("app", &logged("app"), &(depends_on("../db") + READS_NET));
    scene.deploy("shop", &(file("kept", "") + &file("gone", "")), "");
    scene.deploy("vault", &file("vault", ""), "prevent_destroy = true\n");
    publish(&scene);
    scene.delete(&["app", "db", "net", "shop", "vault"]);
    let blocks = [
        forgotten("net", ""),
        destroyed("db", r#"allow = ["prevent-destroy"]"#),
        destroyed("app", ""),
        destroyed("shop", r#"keep = ["local_file.kept"]"#),
        destroyed("vault", ""),
    ];
    declare(&scene, &blocks);
    merge(&scene);

    let report = scene.run(&format!("{APPLY} --format json")).exits(1).json();
    let done = "destroy done";
    let expected = [
        "destroy refused prevent-destroy",
        done,
        done,
        done,
        "forget done",
    ];
    assert_eq!(outcomes(&report), expected);
    assert_eq!(scene.files(), ["kept", "log", "vault"]);
    assert_eq!(
        std::fs::read_to_string(scene.cloud().join("log")).unwrap(),
        "app\ndb\n"
    );
    assert_states(&scene, &["vault"]);
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_saved_plan_splits_states_and_then_moves_or_destroys_the_rest() {
    let scene = Scene::new().with_engines();
    scene.deploy("shop", &(file("db", "") + &file("web", "")), "");
    scene.deploy("old", &(file("cache", "") + &file("queue", "")), "");
    publish(&scene);
    scene.remove_folder("shop");
    scene.remove_folder("old");
    for (unit, module) in [
        ("data", file("db", "") + &file("cache", "")),
        ("new", file("queue", "")),
    ] {
        scene.write_unit(unit, "");
        scene.write_module(&format!("{unit}/main.tf"), &module);
    }
    let blocks = [
        destroyed("shop", ""),
        moved("old", "new", ""),
        moved("shop", "data", r#"only = ["local_file.db"]"#),
        moved("old", "data", r#"only = ["local_file.cache"]"#),
    ];
    declare(&scene, &blocks);
    scene.ok("plan --out ../plan.json");
    merge(&scene);

    let before = scene.everything();
    scene.ok("apply --dry-run").says("4 blocks planned");
    assert_eq!(scene.everything(), before);
    scene.ok("apply ../plan.json").says("4 blocks done");
    assert_eq!(scene.files(), ["cache", "db", "queue"]);
    assert_eq!(
        scene.tracked("data"),
        json!(["local_file.cache", "local_file.db"])
    );
    assert_states(&scene, &["data", "new"]);
    scene.ok("apply").says("Nothing to apply.");
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_destroy_that_fails_holds_up_no_other_and_is_finished_by_the_next_run() {
    let scene = Scene::new().with_engines();
    scene.units(&["other"]);
    let hook = r#"terraform {
      before_hook "ready" {
        commands = ["plan"]
        execute  = ["test", "!", "-e", "CLOUD/broken"]
      }
    }"#;
    scene.deploy("shop/db", &(file("db", "") + &file("cache", "")), "");
    scene.deploy(
        "shop/web",
        &data("it", &on_destroy("test ! -e CLOUD/broken")),
        "",
    );
    scene.deploy("hooked", &file("hooked", ""), hook);
    scene.delete(&["hooked", "shop"]);
    declare(
        &scene,
        &[
            destroyed("hooked", ""),
            destroyed("shop", r#"keep = ["local_file.db"]"#),
        ],
    );

    let broken = scene.cloud().join("broken");
    std::fs::write(&broken, "").unwrap();
    assert_eq!(outcomes_of(&scene, APPLY, 1), ["destroy failed"; 2]);
    assert_states(&scene, &["hooked", "shop/web"]);

    // No state that is left has what `keep` names, and yet it is no slip of the pen.
    std::fs::remove_file(broken).unwrap();
    scene.ok(APPLY);
    assert_eq!(scene.files(), ["db"]);
    assert_states(&scene, &[]);
}
