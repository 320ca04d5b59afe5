//! A unit that another branch still deploys, or has brought back, is not deleted.

use super::scene::*;
use crate::support::*;

const HELD_BACK: [&str; 1] = ["queue on-branch none"];
const PLAIN_DELETION: [&str; 1] = ["queue deleted destroy"];

/// `main` has deleted `queue`, and a branch of this name still has it.
fn queue_left_on(branch: &str) -> Scene {
    let scene = web_and_queue();
    scene.git(&format!("branch {branch}"));
    scene.delete(&["queue"]);
    scene
}

#[test]
fn a_branch_with_a_usual_name_keeps_a_unit_until_the_removal_reaches_it() {
    let scene = queue_left_on("production");
    assert_eq!(scene.findings("status action"), HELD_BACK);
    scene.ok("check").says("production still deploys queue");
    scene.refused(&["not-orphan"], "destroy --unit queue --auto-approve");

    scene.git("branch -f production main");
    assert_eq!(scene.findings("status action"), PLAIN_DELETION);
    passes_guards(&scene, "--orphans");
}

#[test]
fn any_other_branch_keeps_a_unit_only_if_the_settings_name_it() {
    let scene = queue_left_on("site/oslo");
    assert_eq!(scene.findings("status action"), PLAIN_DELETION);

    scene.write(".tgorphan.hcl", r#"branches = ["site/*"]"#);
    assert_eq!(scene.findings("status action"), HELD_BACK);
}

#[test]
fn named_branches_take_the_place_of_the_usual_ones() {
    let scene = queue_left_on("develop");
    assert_eq!(scene.findings("status action"), HELD_BACK);

    scene.write(".tgorphan.hcl", r#"branches = ["site/*"]"#);
    scene.commit();
    assert_eq!(scene.findings("status action"), PLAIN_DELETION);
}

#[test]
fn a_stale_branch_keeps_a_unit_only_if_it_has_work_of_its_own() {
    let mut scene = without_engine();
    commit_days_ago(&mut scene, 200);
    scene.units(&["web", "queue"]);
    scene.deployed(&["web", "queue"]);
    scene.git("branch staging");
    commit_days_ago(&mut scene, 0);
    scene.delete(&["queue"]);
    assert_eq!(scene.findings("status action"), PLAIN_DELETION);

    scene.git("switch -q staging");
    commit_days_ago(&mut scene, 190);
    scene.write("HOTFIX.md", "Only staging has this.\n");
    scene.commit();
    scene.git("switch -q main");
    assert_eq!(scene.findings("status action"), HELD_BACK);
}

#[test]
fn a_branch_keeps_a_unit_that_it_brings_back_but_not_one_that_it_edited_earlier() {
    let scene = web_and_queue();
    scene.git("switch -q -c tuning");
    scene.write_unit("queue", "inputs = { retries = 5 }\n");
    scene.commit();
    scene.git("switch -q main");
    let removal = scene.delete(&["queue"]);
    assert_eq!(scene.findings("status action"), PLAIN_DELETION);

    scene.git("switch -q -c second-thoughts");
    scene.git(&format!("revert --no-edit {removal}"));
    scene.git("switch -q main");
    assert_eq!(scene.findings("status action"), HELD_BACK);
    scene.ok("plan").says("second-thoughts brings back queue");
}

#[test]
fn a_local_branch_is_read_from_its_remote() {
    let mut scene = queue_left_on("production");
    scene.clone_with("");
    // The promotion has been made here, and not pushed.
    scene.git("branch production main");
    assert_eq!(scene.findings("status action"), HELD_BACK);
    scene.ok("plan").says("origin/production still deploys");

    // It has been pushed, and the local branch is behind.
    scene.git("push -q origin production");
    scene.git("branch -f production main~1");
    assert_eq!(scene.findings("status action"), PLAIN_DELETION);
}

#[test]
fn a_pull_request_cannot_drop_a_branch_that_the_trunk_names() {
    let mut scene = queue_left_on("site/oslo");
    scene.write(".tgorphan.hcl", r#"branches = ["site/*"]"#);
    scene.commit();
    scene.clone_with("");
    scene.git("switch -q -c loosen");
    scene.write(".tgorphan.hcl", r#"branches = ["main"]"#);
    scene.commit();
    assert_eq!(scene.findings("status action"), HELD_BACK);

    scene.git("update-ref refs/remotes/origin/main HEAD");
    assert_eq!(scene.findings("status action"), PLAIN_DELETION);
}

#[test]
fn the_trunk_of_another_tree_owns_what_its_checkout_lacks() {
    let mut other = Scene::new();
    other.units(&["mail"]);
    other.units(&["queue"]);
    other.clone_with("");
    other.git("reset -q --hard HEAD~1");

    let scene = web_and_queue();
    let settings = format!("other_trees = [{:?}]", other.repo);
    scene.write(".tgorphan.hcl", &settings);
    scene.delete(&["queue"]);
    assert_eq!(scene.findings("status action"), HELD_BACK);

    other.git("update-ref refs/remotes/origin/main HEAD");
    assert_eq!(scene.findings("status action"), PLAIN_DELETION);
}

#[test]
fn a_new_unit_at_the_same_path_does_not_hide_the_deleted_one_that_a_branch_deploys() {
    let scene = web_and_queue();
    scene.rename("queue", "jobs");
    scene.git("branch production");
    scene.delete(&["jobs"]);
    scene.units(&["jobs"]);
    // The state was never moved, and the `jobs` of production is still waiting for it.
    assert_eq!(scene.findings("status action"), HELD_BACK);

    scene.git("branch -f production main");
    assert_eq!(scene.findings("status"), ["queue deleted"]);
}
