//! A checkout shows one version of the tree, and the team may be deploying others.

use super::scene::*;
use crate::support::*;

#[test]
fn a_removal_on_another_deployed_branch_is_no_pull_request() {
    let mut scene = web_and_queue();
    scene.clone_with("");
    scene.git("switch -q -c develop");
    scene.delete(&["queue"]);
    assert_eq!(scene.findings("action"), ["queue review"]);
    guarded_by(&scene, "unmerged", "queue").says("origin/main still deploys queue");
    scene.ok("check --base develop");
}

#[test]
fn a_base_that_is_a_commit_of_a_deployed_branch_makes_that_the_trunk() {
    let mut scene = web_and_queue();
    scene.clone_with("");
    scene.git("switch -q -c develop");
    let base = scene.units(&["cache"]);
    scene.deployed(&["cache"]);
    scene.git("switch -q -c proposal");
    scene.delete(&["cache"]);
    scene.run(&format!("check --base {base}")).exits(2);
}

#[test]
fn a_unit_that_the_trunk_has_renamed_meanwhile_is_not_deleted() {
    let mut scene = web_and_queue();
    scene.clone_with("");
    scene.rename("queue", "jobs");
    scene.git("update-ref refs/remotes/origin/main HEAD");
    scene.git("switch -q -c proposal HEAD~");
    scene.delete(&["queue"]);
    guarded_by(&scene, "unmerged", "queue").says("origin/main has queue as jobs");
}

#[test]
fn a_branch_that_has_a_unit_under_its_later_name_keeps_its_first_state() {
    let scene = web_and_queue();
    scene.rename("queue", "jobs");
    scene.git("branch production");
    scene.delete(&["jobs"]);
    assert_eq!(scene.findings("status"), ["queue on-branch"]);

    scene.git("branch -f production main");
    assert_eq!(scene.findings("action"), ["queue destroy"]);
}

#[test]
fn a_named_branch_that_the_clone_lacks_is_a_doubt() {
    let scene = web_and_queue();
    scene.write(".tgorphan.hcl", r#"branches = ["production", "site/*"]"#);
    scene.delete(&["queue"]);
    guarded_by(&scene, "unmerged", "queue").says("names production, which this clone lacks");

    scene.git("branch production");
    passes_guards(&scene, "--orphans");
}

#[test]
fn pointing_the_checkout_at_another_environment_does_not_doom_the_first() {
    let scene = without_engine();
    scene.units(&["web"]);
    scene.deployed(&["web"]);
    scene.put("dev/web/default.tfstate", &state(&["dev-web"]));
    scene.write(
        "root.hcl",
        &root_config("dev/${path_relative_to_include()}"),
    );
    assert_eq!(scene.findings("action"), ["web review"]);
    scene
        .ok("plan")
        .says("another address only in this checkout");
}

#[test]
fn a_tree_that_moved_into_a_folder_tells_of_the_orphans_that_it_left_outside() {
    let scene = web_and_queue();
    scene.delete(&["queue"]);
    scene.move_folder("web", "infra/web");
    scene.move_folder("root.hcl", "infra/root.hcl");
    scene.commit();
    let ran = scene.ok("plan --working-dir infra");
    ran.says("Deleted units outside this folder have left 1 state.");
}

#[test]
fn a_clone_of_one_branch_says_so_until_the_settings_name_the_deployed_ones() {
    let mut scene = web_and_queue();
    scene.delete(&["queue"]);
    scene.clone_with("--single-branch");
    let is_noted = |scene: &Scene| {
        scene
            .json("plan")
            .to_string()
            .contains("only some branches")
    };
    assert!(is_noted(&scene));

    scene.write(".tgorphan.hcl", r#"branches = ["main"]"#);
    assert!(!is_noted(&scene));
}
