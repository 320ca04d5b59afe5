//! What live units are about to import.

use super::scene::*;
use crate::support::*;
use serde_json::json;

const TO: &str = "google_container_node_pool.r0";
const POOLS: &str = "projects/p/clusters/c/nodePools";

fn import(id: &str, more: &str) -> String {
    format!("import {{\n  to = {TO}\n  id = {id}\n  {more}\n}}\n")
}

/// Asserts whether these files stand against destroying the pool, and then takes them away.
#[track_caller]
fn check(scene: &Scene, is_guarded: bool, files: &[(&str, &str)]) {
    for (path, text) in files {
        scene.write(path, text);
    }
    let expected = Vec::from_iter(is_guarded.then_some("shared-resources"));
    let mut guards = guards_against(scene, "old");
    // An importer may be an heir too, which the tests of verdicts cover.
    guards.retain(|guard| !is_guarded || guard != "renamed");
    assert_eq!(guards, expected, "{files:?}");
    scene.git("clean -fdq");
    scene.git("checkout -q .");
}

/// `app` runs a module in its own folder.
fn with_own_module() -> Scene {
    let scene = deleted_pool();
    scene.write_unit("app", "");
    scene.commit();
    scene
}

#[test]
fn an_id_is_evaluated_as_the_engine_would() {
    let scene = with_own_module();
    let by_variable = import(&format!("\"{POOLS}/${{var.name}}\""), "");
    let declared = format!("variable \"name\" {{ default = \"other\" }}\n{by_variable}");
    let with_input = format!("{INCLUDE}inputs = {{ name = \"pool\" }}\n");
    let module = ("app/main.tf", declared.as_str());
    let unit = ("app/terragrunt.hcl", with_input.as_str());
    check(&scene, false, &[module]);
    check(&scene, true, &[module, unit]);
    check(
        &scene,
        false,
        &[module, unit, ("app/a.auto.tfvars", "name = \"x\"")],
    );

    let looped = import("\"p/c/${each.value}\"", "for_each = local.pools");
    for (pools, is_guarded) in [
        (r#"{ a = "x", b = "pool" }"#, true),
        (r#"["x"]"#, false),
        ("[]", false),
    ] {
        let text = format!("\u{feff}locals {{ pools = {pools} }}\n{looped}").replace('\n', "\r\n");
        check(&scene, is_guarded, &[("app/main.tf", &text)]);
    }

    let staged = format!("{INCLUDE}inputs = {{ name = get_env(\"POOL\", \"x\") }}\n");
    let settings = (
        ".tgorphan.hcl",
        "environment \"prod\" {\nenv = { POOL = \"pool\" }\n}\n",
    );
    check(
        &scene,
        true,
        &[module, ("app/terragrunt.hcl", &staged), settings],
    );
}

#[test]
fn a_block_counts_wherever_the_engine_would_find_it() {
    let scene = with_own_module();
    let block = import(&format!("{POOL_ID:?}"), "");
    let sourced = format!("{INCLUDE}terraform {{ source = \"../modules//pools\" }}\n");
    let module = ("modules/pools/main.tf", block.as_str());
    check(&scene, false, &[module]);
    check(&scene, true, &[module, ("app/terragrunt.hcl", &sourced)]);

    let generated = format!(
        "{INCLUDE}terraform {{ source = \"tfr:///acme/pools/google?version=1.0.0\" }}\n\
         generate \"i\" {{\npath = \"i.tf\"\nif_exists = \"overwrite\"\ncontents = <<EOF\n{block}EOF\n}}\n"
    );
    check(&scene, true, &[("app/terragrunt.hcl", &generated)]);

    let in_json = json!({"import": [{"to": TO, "id": POOL_ID}]}).to_string();
    check(&scene, true, &[("app/main.tf.json", &in_json)]);

    let root = plain_backend(BUCKET, "plain") + "variable \"id\" {}\n" + &import("var.id", "");
    let root = ("plain/main.tf", root.as_str());
    let dev = ("plain/env/dev.tfvars", "id = \"p/c/other\"");
    check(&scene, false, &[root, dev]);
    check(
        &scene,
        true,
        &[root, dev, ("plain/env/prod.tfvars", "id = \"p/c/pool\"")],
    );
}

#[test]
fn an_unknown_id_counts_for_its_own_type_until_it_is_applied() {
    let scene = with_own_module();
    let unknown = import("data.external.it.result.id", "");
    let of_another_type = unknown.replace(TO, "google_storage_bucket.logs");
    let of_another_name = import("\"${data.external.it.result.id}/other\"", "");
    check(&scene, false, &[("app/main.tf", &of_another_type)]);
    check(&scene, false, &[("app/main.tf", &of_another_name)]);
    check(&scene, true, &[("app/main.tf", &unknown)]);

    scene.deployed(&["app"]);
    check(&scene, false, &[("app/main.tf", &unknown)]);
}

#[test]
fn what_holds_an_imported_resource_is_guarded() {
    let scene = with_own_module();
    let cluster = (
        "google_container_cluster",
        json!({"id": "projects/p/clusters/c"}),
    );
    scene.put(&key("old"), &state_of(&[cluster]));
    check(
        &scene,
        true,
        &[("app/main.tf", &import(&format!("{POOL_ID:?}"), ""))],
    );
}
