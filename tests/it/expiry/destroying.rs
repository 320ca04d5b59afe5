//! Taking expired previews down, with the real engines.

use super::{expire, settle, workspace};
use crate::support::engines::file_at;
use crate::support::*;

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn apply_takes_each_expired_workspace_by_itself_and_only_once_the_block_is_merged() {
    let mut scene = Scene::new().with_engines();
    let module = |unit: &str| file_at("f", &format!("{unit}-${{terraform.workspace}}"), "");
    scene.deploy("db", &module("db"), "");
    scene.deploy("app", &module("app"), &depends_on("../db"));
    for (name, units) in [("pr-1", &["db", "app"][..]), ("pr-2", &["db"])] {
        scene.set("TF_WORKSPACE", name);
        units.iter().for_each(|unit| scene.apply(unit));
    }
    scene.env.remove("TF_WORKSPACE");
    let block = expire(&scene, "live/*/pr-*.tfstate", "1s");
    settle(&scene, "");
    scene.write(".tgorphan.hcl", &block);
    scene.refused(&["unmerged"; 2], "apply --auto-approve");
    scene.refused(
        &["unmerged"],
        "destroy --unit db --workspace pr-2 --auto-approve",
    );
    scene.commit();
    scene.refused(
        &["dependents"],
        "destroy --unit db --workspace pr-1 --auto-approve",
    );

    scene.put("live/db/pr-2.tflock", LOCK);
    scene.run("apply --auto-approve").exits(1).says("locked");
    assert_eq!(scene.files(), ["app-default", "db-default", "db-pr-2"]);
    assert!(!scene.names().contains(&workspace("db", "pr-1")));
    scene.terragrunt("app", "plan -detailed-exitcode").exits(0);
}

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn a_preview_is_destroyed_with_its_own_value_and_leaves_the_units_cache_alone() {
    let mut scene = Scene::new().with_engines();
    scene.write("root.hcl", &staged_root());
    let module = |unit: &str| {
        let file = file_at("f", &format!("{unit}-${{var.stage}}"), "");
        format!("variable \"stage\" {{}}\noutput \"stage\" {{ value = var.stage }}\n{file}")
    };
    let hook = "terraform {\n before_hook \"h\" {\n commands = [\"destroy\"]\n \
        execute = [\"touch\", \"CLOUD/hook-${get_env(\"STAGE\", \"dev\")}\"]\n}\n}\n";
    let from_db = "dependency \"db\" { config_path = \"../db\" }\ninputs = dependency.db.outputs\n";
    scene.set("STAGE", "pr-7");
    scene.deploy(
        "db",
        &module("db"),
        "inputs = { stage = get_env(\"STAGE\", \"dev\") }\n",
    );
    scene.deploy("app", &module("app"), &format!("{from_db}{hook}"));
    scene.env.remove("STAGE");
    scene.git("clean -fdxq");
    scene.apply("db");
    scene.apply("app");
    settle(&scene, &expire(&scene, "pr-*/**", "1s"));

    let db = scene.url("pr-7/db/default.tfstate");
    scene.refused(
        &["dependents"],
        &format!("destroy --unit {db} --auto-approve"),
    );
    scene
        .ok("destroy --orphans --auto-approve")
        .says("app (STAGE=pr-7)");
    assert_eq!(scene.files(), ["app-dev", "db-dev", "hook-pr-7"]);
    assert_eq!(
        scene.names(),
        ["dev/app/default.tfstate", "dev/db/default.tfstate"]
    );
    scene.terragrunt("app", "plan -detailed-exitcode").exits(0);
    scene.assert_nothing_left_behind();
}
