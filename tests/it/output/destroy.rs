//! What `destroy` and `forget --only` print. The engine's own lines are left out of the snapshots.

use crate::support::engines::{data, file, on_destroy};
use crate::support::transcript::Transcript;
use crate::support::*;

fn scene() -> Scene {
    let scene = Scene::new().frozen().with_engines();
    scene.units(&["dns"]);
    scene
}

#[test]
#[ignore = "needs Terragrunt"]
fn whole_units() {
    let scene = scene();
    scene.deploy("net", &data("net", ""), "");
    scene.deploy("app", &data("vm", "count = 2"), &depends_on("../net"));
    scene.delete(&["app", "net"]);
    let deployed = scene.everything();

    let mut transcript = Transcript::default();
    transcript.run(&scene, "destroy --unit app --dry-run");
    transcript.run(
        &scene,
        "destroy --unit app --from state --dry-run --format json",
    );
    transcript.run(&scene, "destroy --orphans --auto-approve");
    scene.put_all(&deployed);
    let command = "destroy --orphans --from state --auto-approve --format json";
    transcript.run(&scene, command);
    transcript.assert_matches("destroy_whole_units");
}

#[test]
#[ignore = "needs Terragrunt"]
fn some_resources() {
    let scene = scene();
    let module = data("net", "")
        + &data("db", "depends_on = [terraform_data.net]")
        + &data("vm", "count = 2")
        + &data("role", "depends_on = [terraform_data.vm]");
    scene.deploy("shop", &module, "");
    let deployed = scene.everything();
    let commands = [
        "destroy --unit shop --only 'terraform_data.vm[1]' --allow live --auto-approve",
        "destroy --unit shop --keep terraform_data.db --allow live --auto-approve",
        "forget --unit shop --only terraform_data.db --auto-approve",
    ];

    let mut transcript = Transcript::default();
    for command in commands {
        for format in ["", " --format json"] {
            scene.put_all(&deployed);
            transcript.run(&scene, &format!("{command}{format}"));
        }
    }
    transcript.assert_matches("destroy_some_resources");
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_failure_halfway() {
    let scene = scene();
    scene.deploy("net", &data("net", ""), "");
    let module =
        data("base", &on_destroy("false")) + &data("top", "depends_on = [terraform_data.base]");
    scene.deploy("app", &module, &depends_on("../net"));
    scene.delete(&["app", "net"]);

    let mut transcript = Transcript::default();
    transcript.run(&scene, "destroy --orphans --auto-approve");
    transcript.run(&scene, "destroy --orphans --auto-approve --format json");
    transcript.assert_matches("destroy_failure");
}

#[test]
#[ignore = "needs Terragrunt"]
fn guards_that_need_a_plan() {
    let scene = scene();
    let narrowed = r#"
        terraform {
          extra_arguments "x" {
            commands  = ["plan"]
            arguments = ["-target=a.b"]
          }
        }
    "#;
    scene.deploy("sly", &data("sly", ""), narrowed);
    scene.deploy("vanished", &file("f", ""), "");
    std::fs::remove_file(scene.cloud().join("f")).unwrap();

    let mut transcript = Transcript::default();
    transcript.note("plan-mismatch");
    transcript.run(&scene, "destroy --unit sly --allow live --auto-approve");
    transcript.note("already-gone");
    transcript.run(
        &scene,
        "destroy --unit vanished --allow live --auto-approve",
    );
    transcript.assert_matches("refusals_of_a_plan");
}
