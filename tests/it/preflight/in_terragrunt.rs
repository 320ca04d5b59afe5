//! The manual's hook, as real Terragrunt runs it.

use super::*;
use crate::support::engines::data;

const BY_PATH: &str = "live/${path_relative_to_include()}";

fn with_hook(prefix: &str) -> String {
    root_config(prefix) + &read_project_file("docs/workflows/snippets/hook.hcl")
}

/// A scene whose `root.hcl` has the hook.
fn hooked() -> Scene {
    let mut scene = Scene::new().with_engines();
    scene.put_binary_on_path();
    scene.write("root.hcl", &with_hook(BY_PATH));
    scene
}

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn run_all_applies_the_other_units_and_stops_at_the_renamed_one() {
    let scene = hooked();
    for unit in ["old", "kept"] {
        scene.deploy(unit, &data(unit, ""), "");
    }
    scene.rename("old", "new");
    scene.write_unit("fresh", "");
    scene.write("fresh/main.tf", &data("fresh", ""));

    let ran = scene.terragrunt(".", "run --all apply");
    assert_ne!(ran.code, Some(0), "{ran}");
    ran.says("new has no state");
    let is_applied = |unit: &str| scene.objects()[&key(unit)].contains("terraform_data");
    assert_eq!(["fresh", "new"].map(is_applied), [true, false]);
}

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn it_finds_the_unit_and_the_selected_workspace_from_the_cache_with_no_flag() {
    let mut scene = hooked();
    let root = with_hook(BY_PATH);
    let flag = r#", "--working-dir", get_terragrunt_dir()"#;
    assert!(root.contains(flag));
    scene.write("root.hcl", &root.replace(flag, ""));
    scene.write("module/main.tf", &data("x", ""));
    scene.write_unit("old", "terraform {\n  source = \"../module\"\n}\n");
    scene.commit();
    scene.put("live/old/blue.tfstate", &state(&["old"]));
    scene.rename("old", "new");

    scene.set("TG_WORKING_DIR", "new");
    scene.terragrunt(".", "run -- workspace new blue").exits(0);
    let ran = scene.terragrunt(".", "apply -auto-approve").exits(3);
    ran.says("new (workspace blue) has no state")
        .says("TGORPHAN_PREFLIGHT_ALLOW=unmoved");
}

#[test]
#[ignore = "needs Terragrunt and an engine"]
fn it_follows_a_unit_that_a_stack_renames_and_stops_the_folder_that_is_left_over() {
    let scene = hooked();
    let by_value = with_hook("live/${values.name}");
    scene.write("catalog/pool/terragrunt.hcl", &by_value);
    scene.write("catalog/pool/main.tf", &data("x", ""));
    let declare = |name: &str| {
        let values = format!("values = {{ name = \"{name}\" }}");
        let block = format!("source = \"../catalog/pool\"\n  path = \"{name}\"\n  {values}");
        let stack = format!("unit \"pool\" {{\n  {block}\n}}\n");
        scene.write("prod/terragrunt.stack.hcl", &stack);
        scene.commit();
        scene.terragrunt("prod", "stack generate").exits(0);
    };
    let (old, new) = ("prod/.terragrunt-stack/old", "prod/.terragrunt-stack/new");
    declare("old");
    scene.apply(old);
    declare("new");

    let refusal = scene.terragrunt(new, "apply -auto-approve").exits(3);
    refusal.says("Its state is still at");
    scene.ok("move --orphans --auto-approve");
    passes(&scene, new).says("has its state");
    refuses(&scene, old).says("This folder is left over.");
}
