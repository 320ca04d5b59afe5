//! `move --verify` with real Terragrunt.

use crate::support::engines::data;
use crate::support::*;

const VERIFIED_MOVE: &str = "move --unit old --to new --verify --auto-approve";

/// A resource that is replaced whenever the input `name` or the workspace changes.
fn named_resource(more: &str) -> String {
    let trigger = format!("triggers_replace = [var.name, terraform.workspace]\n{more}");
    format!("variable \"name\" {{}}\n{}", data("db", &trigger))
}

fn named(name: &str) -> String {
    format!("inputs = {{ name = {name:?} }}\n")
}

/// Renames a folder as a fresh checkout would have it, with no cache.
fn rename(scene: &Scene, old: &str, new: &str) {
    scene.git("clean -fdxq");
    scene.rename(old, new);
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_replacement_or_a_deletion_refuses_and_the_plan_never_reaches_the_bucket() {
    let scene = Scene::new().with_engines();
    scene.deploy("old", &named_resource(""), &named("one"));
    rename(&scene, "old", "new");
    scene.gcs.heal();
    let protected = named_resource("lifecycle { prevent_destroy = true }");
    for (module, harm) in [
        (named_resource(""), "would replace terraform_data.db"),
        (protected, "what prevent_destroy protects"),
        (data("other", ""), "would delete terraform_data.db"),
    ] {
        scene.write_unit("new", &named("two"));
        scene.write("new/main.tf", &module);
        scene.refused(&["would-destroy"], VERIFIED_MOVE).says(harm);
    }
    let mut writes = scene.gcs.requests();
    writes.retain(|request| request.changes_something() && request.is_from_engine());
    assert!(writes.is_empty(), "{writes:?}");

    scene.commit();
    scene.ok(&format!("{VERIFIED_MOVE} --allow would-destroy"));
    assert_eq!(scene.names(), [key("new")]);
    // The unit's cache must still lead to the real backend.
    scene
        .terragrunt("new", "state list")
        .says("terraform_data.db");
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_renamed_folder_is_planned_in_each_workspace_with_the_outputs_that_move_along() {
    let mut scene = Scene::new().with_engines();
    let reads_network = r#"
        dependency "network" { config_path = "../network" }
        inputs = { name = dependency.network.outputs.name }
    "#;
    scene.set("TF_WORKSPACE", "blue");
    let output = "output \"name\" { value = \"one\" }\n";
    scene.deploy("old/network", &(data("vpc", "") + output), "");
    scene.deploy("old/db", &named_resource(""), reads_network);
    scene.env.remove("TF_WORKSPACE");
    rename(&scene, "old", "new");

    scene
        .ok("move --unit 'old/**' --verify --auto-approve")
        .says("the next apply of new/db (workspace blue) would change no resource");
    let moved = ["live/new/db/blue.tfstate", "live/new/network/blue.tfstate"];
    assert_eq!(scene.names(), moved);
    scene.assert_nothing_left_behind();
}

#[test]
#[ignore = "needs Terragrunt"]
fn a_split_is_refused_if_the_destination_lacks_a_resource_and_fails_if_it_cannot_be_planned() {
    const SPLIT: &str =
        "move --unit shop --only terraform_data.db --to storage --verify --auto-approve";
    let scene = Scene::new().with_engines();
    scene.deploy("shop", &(data("db", "") + &data("web", "")), "");
    scene.write_unit("storage", "");
    scene.write("storage/main.tf", &data("files", ""));
    scene
        .refused(&["would-destroy"], SPLIT)
        .says("delete terraform_data.db");

    let before = scene.everything();
    scene.write("storage/main.tf", &named_resource(""));
    scene.fails(SPLIT, "cannot verify the move to storage");
    assert_eq!(scene.everything(), before);
}
