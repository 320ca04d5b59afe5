//! Changes that move or drop `environment` blocks.

use super::*;

fn blocks_for(stages: &[&str]) -> String {
    let block = |stage| format!("environment {stage:?} {{ env = {{ STAGE = {stage:?} }} }}\n");
    stages.iter().map(block).collect()
}

/// Has `svc/api` deployed in the two environments that its folder lists, and `change` checked out.
fn service_in_two_stages() -> Scene {
    let scene = Scene::new();
    scene.write("root.hcl", &staged_root());
    scene.write("svc/.tgorphan.hcl", &blocks_for(&["dev", "prod"]));
    scene.units(&["dns", "svc/api"]);
    for stage in ["dev", "prod"] {
        let name = format!("{stage}/svc/api/default.tfstate");
        scene.put(&name, &state(&[stage]));
    }
    scene.git("switch -q -c change");
    scene
}

#[test]
fn a_folder_that_is_renamed_with_its_blocks_moves_every_environment() {
    let scene = service_in_two_stages();
    scene.move_folder("svc", "apps");
    scene.ok("declare --base main");
    merge(&scene);
    scene.ok("apply --auto-approve");
    let moved = ["dev", "prod"].map(|stage| format!("{stage}/apps/api/default.tfstate"));
    assert_eq!(scene.names(), moved);
}

#[test]
fn a_folder_that_is_deleted_with_its_blocks_can_be_destroyed_in_every_environment() {
    let scene = service_in_two_stages();
    scene.remove_folder("svc");
    scene.ok("declare --base main --deleted destroy");
    scene.commit();
    scene.ok("check --base main").says("destroy 2 resources");
}

#[test]
fn the_change_that_drops_a_block_answers_for_that_environments_states() {
    let scene = service_in_two_stages();
    scene.write("svc/.tgorphan.hcl", &blocks_for(&["dev"]));
    scene.run("check --base main").exits(2);
    scene.commit();
    scene.run("check --base main").exits(2);
    scene.run("declare --base main --check").exits(2);
    scene.fails("declare --base main", "no longer listed");

    let forget = removed(&format!("gs://{BUCKET}/prod/svc/api"), false);
    scene.write(FILE, &with(&forget, r#"allow = ["no-history"]"#));
    scene.ok("declare --base main --check");
    scene
        .ok("check --base main")
        .says("leave 1 resource running");

    // To the next change, they are older orphans.
    scene.write(FILE, "");
    merge(&scene);
    scene.ok("check --base main").says("1 older orphan");
}
